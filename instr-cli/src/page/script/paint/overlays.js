// Paints what lies on top of the marks: the critical path, stuck calls, the selection and the ruler.

/** @import { Place } from "../data/marks.js" */
/** @import { Rgb } from "../data/trace.js" */
/** @import { Scene } from "../scene/scene.js" */
import { css, inkOn } from "../colors.js";
import { firstWhere, placeOf, valueOf } from "../data/marks.js";
import { isPause } from "../data/trace.js";
import { causeOf } from "../data/waits.js";
import { clamp, formatDuration } from "../format.js";
import { LINE_HEIGHT } from "../scene/rows.js";
import { anchor, arrowOf, paintArrow } from "./arrows.js";
import { FONT, SMALL_FONT } from "./text.js";

/** More arrows between stuck calls would say nothing. */
const MOST_STUCK_ARROWS = 24;

/**
 * Underlines the rows where the critical path runs, and joins the pieces while they are few.
 * @param {CanvasRenderingContext2D} context
 * @param {Scene} scene
 * @param {Place[]} path
 */
export function paintCriticalPath(context, { rows, view, theme }, path) {
  const first = firstWhere(0, path.length, (index) => path[index].end >= view.start);
  const last = firstWhere(first, path.length, (index) => path[index].start > view.end);
  const isJoined = last - first < view.width / 4;
  /** @type {Map<number, number>} How far each line is painted. */
  const painted = new Map();
  /** @type {[number, number, number, number][]} */
  const boxes = [];
  let previous = null;
  for (const { container, start, end } of path.slice(Math.max(0, first - 1), last + 1)) {
    const y = Math.round(view.y(rows.of(container).top + LINE_HEIGHT)) - 3;
    const [left, right] = [start, end].map((time) => clamp(view.x(time), -9, view.width + 9));
    if (isJoined && previous !== null) {
      boxes.push([left - 1, Math.min(y, previous), 2, Math.abs(y - previous) + 3]);
    }
    previous = y;
    if (right <= (painted.get(y) ?? -Infinity)) continue;
    painted.set(y, Math.ceil(right));
    boxes.push([left, y, Math.max(1, right - left), 3]);
  }
  context.fillStyle = css(theme.paper);
  for (const [x, y, width, height] of isJoined ? boxes : []) {
    context.fillRect(x - 1, y - 1, width + 2, height + 2);
  }
  context.fillStyle = css(theme.path);
  for (const box of boxes) context.fillRect(...box);
}

/**
 * Draws twice, the second time thinner. A colour on paper shows on any other.
 * @param {CanvasRenderingContext2D} context
 * @param {Rgb} paper
 * @param {Rgb} ink
 * @param {() => void} draw
 */
function withHalo(context, paper, ink, draw) {
  context.lineJoin = "round";
  for (const color of [paper, ink]) {
    context.strokeStyle = context.fillStyle = css(color);
    context.lineWidth = color === ink ? 2 : 5;
    draw();
  }
}

/**
 * The box of a place on the screen, as left, top, width and height.
 * @param {Scene} scene
 * @param {Place & {track?: import("../data/marks.js").Track | null}} place
 * @returns {[number, number, number, number]}
 */
export function boxOf({ rows, view }, { container, start, end, track }) {
  const [top, bottom] = rows.depthsOf(container, track).map((depth) => view.y(depth));
  const [left, right] = [start, end].map((time) => clamp(view.x(time), -9, view.width + 9));
  return [left - 1, top - 1, right - left + 2, bottom - top + 1];
}

/**
 * Outlines the selection. If it waits, an arrow leads from its cause to the end of the wait.
 * @param {CanvasRenderingContext2D} context
 * @param {Scene} scene
 */
export function paintSelection(context, scene) {
  const { selection, view, theme } = scene;
  if (!selection) return;
  const { mark, wait } = selection;
  withHalo(context, theme.paper, theme.ink, () => {
    if (mark?.track.table.kind === "links")
      paintArrow(context, arrowOf(scene, mark), view.width, 11);
    else context.strokeRect(...boxOf(scene, selection));
  });
  if (!wait) return;
  const { container, end } = placeOf(wait);
  const isWakeup = isPause(scene.trace.values[valueOf(wait)].role);
  const [y0, y1] = [anchor(scene, causeOf(wait), end), anchor(scene, container, end, isWakeup)];
  const arrow = { x0: view.x(end), y0, x1: view.x(end), y1 };
  withHalo(context, theme.paper, theme.alarm, () => paintArrow(context, arrow, view.width, 8));
}

/**
 * Outlines the calls that never returned, with arrows to those that they wait for.
 * @param {CanvasRenderingContext2D} context
 * @param {Scene} scene
 */
export function paintStuckCalls(context, scene) {
  const { trace, view, theme } = scene;
  const calls = trace.runs.flatMap((run) => run.stuck).filter((it) => it.place.start < view.end);
  const boxes = calls.map(({ place }) => boxOf(scene, place));
  const seen = [...calls.keys()].filter((at) => boxes[at][1] < view.height && boxes[at][1] > -99);
  context.font = `bold ${SMALL_FONT}`;
  for (const at of seen) {
    const [left, top, width, height] = boxes[at];
    context.fillStyle = css(theme.alarm);
    context.fillRect(left + width - 3, top, 5, Math.max(1, height));
    if (height < 12) continue;
    withHalo(context, theme.paper, theme.alarm, () => context.strokeRect(...boxes[at]));
    const peers = calls[at].waitsFor.map((peer) => trace.containers[peer].label);
    const whom = peers.length > 2 ? `${peers.length} others` : peers.join(" and ");
    const labels = [whom ? `stuck, waits for ${whom}` : "stuck", "stuck"];
    const label = labels.find((it) => context.measureText(it).width < width - 90) ?? "stuck";
    const room = context.measureText(label).width + 10;
    const right = Math.min(view.width, left + width);
    context.fillRect(right - room, top, room, Math.min(height, 17));
    context.fillStyle = inkOn(theme.alarm);
    context.fillText(label, right - room + 5, top + Math.min(height, 17) / 2 + 0.5);
  }
  const needs = seen.flatMap((at) => calls[at].waitsFor.map((peer) => [at, peer]));
  for (const [number, [at, peer]] of needs.length <= MOST_STUCK_ARROWS ? needs.entries() : []) {
    const [left, , width] = boxes[at];
    const x = left + width * (0.3 + (0.3 * number) / needs.length);
    const [y0, y1] = [calls[at].place.container, peer].map((it) =>
      anchor(scene, it, view.timeAt(x)),
    );
    const arrow = { x0: x, y0, x1: x, y1 };
    withHalo(context, theme.paper, theme.ink, () => paintArrow(context, arrow, view.width, 8));
  }
}

/**
 * Shades the time that is being dragged over, and says how long it is.
 * @param {CanvasRenderingContext2D} context
 * @param {Scene} scene
 */
export function paintRuler(context, { ruler, view, theme }) {
  if (!ruler) return;
  const [left, right] = ruler.map((time) => view.x(time));
  context.font = FONT;
  context.textAlign = "center";
  context.fillStyle = css(theme.accent);
  context.fillRect((left + right) / 2 - 40, 2, 80, 20);
  context.globalAlpha = 0.25;
  context.fillRect(left, 0, right - left, view.height);
  context.globalAlpha = 1;
  context.fillStyle = inkOn(theme.accent);
  context.fillText(formatDuration(Math.abs(ruler[1] - ruler[0])), (left + right) / 2, 12);
}
