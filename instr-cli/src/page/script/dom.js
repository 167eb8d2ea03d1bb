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

/**
 * @param {string} className
 * @param {(event: MouseEvent) => void} action
 * @param {(Node | string)[]} children
 */
export function button(className, action, ...children) {
  const made = element("button", className, ...children);
  made.addEventListener("click", action);
  return made;
}

/** @param {[string, string][]} facts */
export function factList(facts) {
  const items = facts.flatMap(([name, text]) => [element("dt", "", name), element("dd", "", text)]);
  return element("dl", "", ...items);
}

/** Has a screen reader say something. @param {string} text */
export function announce(text) {
  byId("announcement").textContent = text;
}

/**
 * Makes a group of controls one stop of the Tab key, within which the arrow keys move.
 * @param {HTMLElement[]} controls
 * @param {number} current
 * @param {number} perLine How many controls the up and down keys pass.
 */
export function moveByArrows(controls, current = 0, perLine = 1) {
  /** @type {Record<string, number | undefined>} */
  const steps = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -perLine, ArrowDown: perLine };
  controls.forEach((control, index) => {
    control.tabIndex = index === current ? 0 : -1;
    control.onfocus = () => controls.forEach((it) => (it.tabIndex = it === control ? 0 : -1));
    control.onkeydown = (event) => {
      const ends = { Home: 0, End: controls.length - 1 }[event.key];
      const next = ends ?? index + (steps[event.key] ?? NaN);
      if (isNaN(next) || event.altKey) return;
      event.preventDefault();
      controls[next]?.focus();
    };
  });
}

/**
 * Replaces an element's contents. If they had the focus, it goes to the new control of the same
 * `name`, or else to the element.
 * @param {HTMLElement} parent
 * @param {(Node | string)[]} children
 */
export function refill(parent, ...children) {
  const hadFocus = parent.contains(document.activeElement);
  const name = document.activeElement?.getAttribute("name");
  parent.replaceChildren(...children);
  if (!hadFocus) return;
  const controls = [...parent.querySelectorAll("button, select")];
  const same = controls.find((control) => name && control.getAttribute("name") === name);
  /** @type {HTMLElement} */ (same ?? parent).focus();
}

/**
 * Shows a tooltip beside the pointer, or with null, hides it.
 * @param {{title: string, facts: [string, string][]} | null} details
 * @param {{clientX: number, clientY: number}} pointer
 */
export function showTooltip(details, { clientX, clientY } = { clientX: 0, clientY: 0 }) {
  const box = byId("tooltip");
  box.hidden = !details;
  if (!details) return;
  box.replaceChildren(element("strong", "", details.title), factList(details.facts));
  /** @type {(at: number, size: number, room: number) => number} */
  const beside = (at, size, room) => Math.max(0, at + 16 + size < room ? at + 16 : at - 12 - size);
  const left = beside(clientX, box.offsetWidth, innerWidth);
  box.style.translate = `${left}px ${beside(clientY, box.offsetHeight, innerHeight)}px`;
}
