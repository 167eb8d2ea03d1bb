// The flame graph: each state under its caller, as wide as its total time.

/** @import { CallPath } from "../data/trace.js" */
/** @import { Scope } from "./scope.js" */
import { css, inkOn } from "../colors.js";
import { button, element, refill, showTooltip } from "../dom.js";
import { formatCount, formatDuration, formatShare } from "../format.js";

/** @typedef {CallPath & {parent: Flame | null, children: Flame[], offset: number}} Flame */

const FRAME_HEIGHT = 21;
/** A smaller share of the width is not drawn. */
const NARROWEST_FRAME = 0.001;
const MOST_FRAMES = 3000;

/** @param {Scope} scope */
export function flameTab(scope) {
  const root = growFlames(scope.profile().callTree);
  if (root.total_seconds <= 0) return [element("p", "faint", "There are no states in this time.")];
  const graph = element("div", "flames");
  Object.assign(graph, { role: "group", ariaLabel: "Flame graph", tabIndex: -1 });
  graph.addEventListener("pointerleave", () => showTooltip(null));
  const zoomTo = (/** @type {Flame} */ chosen) => {
    const frames = new Map(shownFlames(chosen).map((it) => [it, frameOf(scope, it, chosen, root)]));
    for (const [flame, frame] of frames) {
      frame.tabIndex = flame === chosen ? 0 : -1;
      frame.addEventListener("click", () => {
        showTooltip(null);
        zoomTo(flame).get(flame)?.focus();
      });
      frame.addEventListener("keydown", (event) => {
        const next = neighbour(flame, event.key, [...frames.keys()]);
        if (event.key.startsWith("Arrow") && !event.altKey) event.preventDefault();
        if (next) frames.get(next)?.focus();
      });
    }
    const deepest = Math.max(...[...frames.keys()].map((flame) => flame.depth));
    graph.style.height = `${(deepest + 2) * FRAME_HEIGHT}px`;
    refill(graph, ...frames.values());
    return frames;
  };
  zoomTo(root);
  const hint = "Each state is under its caller, and as wide as its total time. Choose one to zoom.";
  return [...scope.warnings(), element("p", "faint", hint), graph];
}

/** @param {CallPath[]} paths */
function growFlames(paths) {
  /** @type {Flame} */
  // prettier-ignore
  const root = {
    state: "All states", type: "", depth: -1, calls: 0, total_seconds: 0, self_seconds: 0,
    parent: null, children: [], offset: 0,
  };
  const open = [root];
  for (const path of paths) {
    open.length = path.depth + 1;
    const parent = open[path.depth];
    const before = parent.children.at(-1);
    const offset = before ? before.offset + before.total_seconds : parent.offset;
    const flame = { ...path, parent, children: [], offset };
    parent.children.push(flame);
    open.push(flame);
    if (parent === root) root.total_seconds += path.total_seconds;
  }
  return root;
}

/**
 * A flame with those above it, and those below it that are wide enough.
 * @param {Flame} chosen
 */
function shownFlames(chosen) {
  const shown = [chosen];
  for (let at = 0; at < shown.length && shown.length < MOST_FRAMES; at++) {
    const least = NARROWEST_FRAME * chosen.total_seconds;
    shown.push(...shown[at].children.filter((child) => child.total_seconds >= least));
  }
  for (let above = chosen.parent; above; above = above.parent) shown.unshift(above);
  return shown;
}

/**
 * @param {Flame} flame
 * @param {string} key
 * @param {Flame[]} shown
 */
function neighbour(flame, key, shown) {
  const level = shown.filter(({ depth }) => depth === flame.depth);
  return {
    ArrowUp: flame.parent,
    ArrowDown: shown.find(({ parent }) => parent === flame),
    ArrowLeft: level[level.indexOf(flame) - 1],
    ArrowRight: level[level.indexOf(flame) + 1],
  }[key];
}

/**
 * @param {Scope} scope
 * @param {Flame} flame
 * @param {Flame} chosen The one that fills the width.
 * @param {Flame} root
 */
function frameOf(scope, flame, chosen, root) {
  const total = formatDuration(flame.total_seconds);
  const frame = button("frame", () => {}, `${flame.state} · ${total}`);
  const isAbove = flame.depth < chosen.depth;
  const [left, width] = [flame.offset - chosen.offset, flame.total_seconds].map(
    (seconds) => (100 * seconds) / chosen.total_seconds,
  );
  const color = scope.colorOf(flame);
  Object.assign(frame.style, {
    top: `${(flame.depth + 1) * FRAME_HEIGHT}px`,
    left: `${isAbove ? 0 : left}%`,
    width: `${isAbove ? 100 : Math.max(0, Math.min(width, 100 - left))}%`,
    background: css(color),
    color: inkOn(color),
  });
  /** @type {[string, string][]} */
  const facts = [["Total", `${total}, ${formatShare(flame.total_seconds / root.total_seconds)}`]];
  if (flame !== root) {
    facts.push(["Self", formatDuration(flame.self_seconds)]);
    facts.push(["Calls", formatCount(Math.round(flame.calls))]);
  }
  const caller = flame.parent && flame.parent !== root ? `, under ${flame.parent.state}` : "";
  frame.ariaLabel = `${flame.state}${caller}: ${facts.map((fact) => fact.join(" ")).join(", ")}`;
  const details = { title: flame.state, facts };
  frame.addEventListener("pointermove", (event) => showTooltip(details, event));
  frame.addEventListener("blur", () => showTooltip(null));
  frame.addEventListener("focus", () => {
    const { left: clientX, bottom: clientY } = frame.getBoundingClientRect();
    if (frame.matches(":focus-visible")) showTooltip(details, { clientX, clientY });
  });
  return frame;
}
