// The wheel, the pointer, the keyboard and the toolbar.

/** @import { Timeline } from "./timeline.js" */
import { byId, showDetails } from "./dom.js";
import { AXIS_HEIGHT } from "./paint-text.js";
import { describeContainer, describeMark, markAt, rowAt } from "./pick.js";
import { placeOf } from "./trace.js";

/** Pixels in a wheel's pixel, line and page. */
const WHEEL_UNITS = [1, 32, 600];
const ZOOM_STEP = 1.5;

/** @type {(timeline: Timeline, event: MouseEvent) => [number, number]} */
function inPlot({ context, left }, { clientX, clientY }) {
  const box = context.canvas.getBoundingClientRect();
  return [clientX - box.left - left, clientY - box.top - AXIS_HEIGHT];
}

/** @param {Timeline} timeline */
export function followWheel(timeline) {
  const { scene } = timeline;
  const onWheel = (/** @type {WheelEvent} */ event) => {
    event.preventDefault();
    const [x, y] = inPlot(timeline, event);
    const [right, down] = [event.deltaX, event.deltaY].map((n) => n * WHEEL_UNITS[event.deltaMode]);
    // A pinch on a touchpad comes as small steps of the wheel, with Ctrl.
    const factor = 2 ** (-down / (event.ctrlKey && Math.abs(down) < 50 ? 60 : 240));
    if (event.altKey) scene.view.zoomRows(factor, y);
    else if (event.shiftKey || x < 0) scene.view.pan(0, down || right);
    else if (Math.abs(right) > Math.abs(down)) scene.view.pan(right, 0);
    else scene.view.zoom(factor, x);
    showDetails(null);
    scene.changed();
  };
  timeline.context.canvas.addEventListener("wheel", onWheel, { passive: false });
}

/** @param {Timeline} timeline */
export function followPointer(timeline) {
  const { scene } = timeline;
  const { view } = scene;
  const { canvas } = timeline.context;
  /** @type {{x: number, y: number, measures: boolean, hasMoved: boolean} | null} */
  let drag = null;
  /** @type {(x: number, y: number) => import("./trace.js").Mark | null} */
  const pick = (x, y) => (x < 0 || y < 0 ? null : markAt(scene, timeline.arrows, x, y));

  const hover = (/** @type {PointerEvent} */ event) => {
    const [x, y] = inPlot(timeline, event);
    const [mark, row] = [pick(x, y), rowAt(scene, y)];
    if (mark) showDetails(describeMark(scene.trace, mark), event);
    else if (row && x < 0) showDetails(describeContainer(scene, row.container), event);
    else showDetails(null);
    canvas.style.cursor = y < 0 ? "col-resize" : x < 0 && row?.isParent ? "pointer" : "";
  };

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || !event.isPrimary) return;
    const [x, y] = inPlot(timeline, event);
    drag = { x, y, measures: event.shiftKey || y < 0, hasMoved: false };
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!event.isPrimary) return;
    if (!drag) return hover(event);
    const [x, y] = inPlot(timeline, event);
    if (!drag.hasMoved && Math.hypot(x - drag.x, y - drag.y) < 4) return;
    drag.hasMoved = true;
    if (drag.measures) {
      scene.ruler = [view.timeAt(drag.x), view.timeAt(x)];
    } else {
      view.pan(drag.x - x, drag.y - y);
      Object.assign(drag, { x, y });
    }
    showDetails(null);
    scene.changed();
  });
  canvas.addEventListener("pointerup", (event) => {
    if (scene.ruler) view.show(Math.min(...scene.ruler), Math.max(...scene.ruler));
    if (!drag || drag.hasMoved) return;
    const [mark, row] = [pick(drag.x, drag.y), rowAt(scene, drag.y)];
    if (row && drag.x < 0) scene.rows.toggle(row);
    else scene.focus = mark && { ...placeOf(mark), mark };
    hover(event);
  });
  canvas.addEventListener("lostpointercapture", () => {
    drag = scene.ruler = null;
    scene.changed();
  });
  canvas.addEventListener("pointerleave", (event) => {
    if (event.pointerType !== "touch") showDetails(null);
  });
  canvas.addEventListener("dblclick", (event) => {
    const mark = pick(...inPlot(timeline, event));
    if (mark) scene.goTo(placeOf(mark), mark);
  });
}

function togglePanels() {
  byId("show-panels").ariaPressed = String(!byId("panels").toggleAttribute("hidden"));
}

/** @param {Timeline} timeline */
export function followKeys({ scene }) {
  const { view } = scene;
  /** @type {[string[], string | null, () => void][]} Keys, button and action. */
  const commands = [
    [["+", "=", "w"], "zoom-in", () => view.zoom(ZOOM_STEP)],
    [["-", "s"], "zoom-out", () => view.zoom(1 / ZOOM_STEP)],
    [["0", "Home"], "zoom-all", () => view.showAll()],
    [["f"], "fit", () => view.toggleFit()],
    [["ArrowLeft", "a"], null, () => view.pan(-view.width / 8, 0)],
    [["ArrowRight", "d"], null, () => view.pan(view.width / 8, 0)],
    [["ArrowUp"], null, () => view.pan(0, -60)],
    [["ArrowDown"], null, () => view.pan(0, 60)],
    [["PageUp"], null, () => view.pan(0, -view.height * 0.9)],
    [["PageDown"], null, () => view.pan(0, view.height * 0.9)],
    [["]"], null, () => view.zoomRows(ZOOM_STEP)],
    [["["], null, () => view.zoomRows(1 / ZOOM_STEP)],
    [["p"], "show-panels", togglePanels],
    [["/"], null, () => byId("search").focus()],
  ];
  for (const [keys, button, action] of commands) {
    const run = () => {
      action();
      showDetails(null);
      scene.changed();
    };
    if (button) byId(button).addEventListener("click", run);
    addEventListener("keydown", (event) => {
      const isShortcut =
        (event.ctrlKey || event.metaKey || event.altKey) && !/[[\]]/.test(event.key);
      if (!keys.includes(event.key) || isShortcut || event.target === byId("search")) return;
      event.preventDefault();
      run();
    });
  }
}
