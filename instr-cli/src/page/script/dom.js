// Builds elements. Strings become text nodes, so nothing in a trace is ever read as markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
export function canvasById(id) {
  const canvas = /** @type {HTMLCanvasElement} */ (byId(id));
  return /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
}

/**
 * Gives a canvas one pixel for each of the screen's, and lets it be drawn on in CSS pixels.
 * @param {CanvasRenderingContext2D} context
 */
export function sharpen(context) {
  const { canvas } = context;
  const width = Math.round(canvas.clientWidth * devicePixelRatio);
  const height = Math.round(canvas.clientHeight * devicePixelRatio);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
}

/** @typedef {{title: string, facts: [string, string][]}} Details */

/**
 * @param {Details | null} details
 * @param {{clientX: number, clientY: number}} pointer
 */
export function showDetails(details, { clientX, clientY } = { clientX: 0, clientY: 0 }) {
  const box = byId("details");
  box.hidden = !details;
  if (!details) return;
  const facts = details.facts.flatMap(([name, text]) => [
    element("dt", "", name),
    element("dd", "", text),
  ]);
  box.replaceChildren(element("strong", "", details.title), element("dl", "", ...facts));
  /** @type {(at: number, size: number, room: number) => number} */
  const beside = (at, size, room) => Math.max(0, at + 16 + size < room ? at + 16 : at - 12 - size);
  const left = beside(clientX, box.offsetWidth, innerWidth);
  box.style.translate = `${left}px ${beside(clientY, box.offsetHeight, innerHeight)}px`;
}
