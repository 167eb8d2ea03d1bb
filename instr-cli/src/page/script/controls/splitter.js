// The handle that shares the window out between the timeline and the panels.

import { byId } from "../dom.js";
import { clamp } from "../format.js";

export function followSplitter() {
  const [splitter, lower] = [byId("splitter"), byId("lower")];
  const resize = (/** @type {number} */ height) => {
    const share = clamp(height / innerHeight, 0.15, 0.75);
    lower.style.setProperty("--height", `${share * 100}vh`);
    splitter.ariaValueNow = String(Math.round(share * 100));
  };
  splitter.addEventListener("pointerdown", (event) => splitter.setPointerCapture(event.pointerId));
  splitter.addEventListener("pointermove", (event) => {
    if (splitter.hasPointerCapture(event.pointerId)) resize(innerHeight - event.clientY);
  });
  splitter.addEventListener("keydown", (event) => {
    const step = { ArrowUp: 40, ArrowDown: -40 }[event.key];
    if (step) resize(lower.offsetHeight + step);
  });
}
