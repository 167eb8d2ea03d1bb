// Paints links and the critical path.

/** @import { Row } from "./rows.js" */
/** @import { Scene } from "./scene.js" */
/** @import { Mark } from "./trace.js" */
import { css } from "./colors.js";
import { clamp } from "./format.js";
import { LINE_HEIGHT } from "./rows.js";
import { firstWhere, marksWithin } from "./trace.js";

/** @typedef {Mark & {x0: number, y0: number, x1: number, y1: number}} Arrow */

/** More than these would hide the states, and be slow. */
const MOST_ARROWS = 1200;
const MOST_HEADS = 400;

/**
 * The middle of the innermost state that a container is in at a time, or of its first line.
 * @param {Scene} scene
 * @param {number} container
 * @param {number} time
 */
function anchor({ rows, view }, container, time) {
  const row = rows.of(container);
  const lanes = row.lanes.filter(({ track }) => track.table.kind === "states");
  for (const { track, offset, height } of lanes.slice(1).reverse()) {
    const [first, last] = marksWithin(track, time, time);
    if (first < last) return view.y(row.top + offset + height / 2);
  }
  return view.y(row.top + LINE_HEIGHT / 2);
}

/**
 * @param {Scene} scene
 * @param {Mark} mark
 * @returns {Arrow}
 */
export function arrowOf(scene, { track, index }) {
  const [start, end] = [track.table.starts[index], track.table.ends[index]];
  const [y0, y1] = [anchor(scene, track.container, start), anchor(scene, track.target, end)];
  return { track, index, x0: scene.view.x(start), y0, x1: scene.view.x(end), y1 };
}

/**
 * The arrows to draw: all that are in view, or else a sample. The same ones are chosen from frame
 * to frame, and as far as there is room every pair of containers keeps one.
 * @param {Scene} scene
 * @param {Uint32Array} found Room for the index of every link.
 */
export function chooseArrows(scene, found) {
  const { tracks, offsets } = findArrows(scene, found);
  const count = offsets[tracks.length];
  const stride = 2 ** Math.max(0, Math.ceil(Math.log2(count / MOST_ARROWS)));
  const arrows = [];
  for (let at = 0; at < tracks.length; at++) {
    const before = arrows.length;
    for (let place = offsets[at]; place < offsets[at + 1]; place++) {
      // A hash, because every nth message of a loop is always the same one.
      const isChosen = (Math.imul(found[place], 0x9e3779b1) >>> 0) * stride < 2 ** 32;
      if (isChosen) arrows.push(arrowOf(scene, { track: tracks[at], index: found[place] }));
    }
    if (arrows.length === before && tracks.length < MOST_ARROWS / 2) {
      arrows.push(arrowOf(scene, { track: tracks[at], index: found[offsets[at]] }));
    }
  }
  return { arrows, count };
}

/**
 * Lists the links in view in `found`. Returns their tracks, and where each begins and ends there.
 * @param {Scene} scene
 * @param {Uint32Array} found
 */
function findArrows({ trace, view, rows, hidden, highlight }, found) {
  const { values, starts, ends } = trace.links;
  const { start, end, top } = view;
  const bottom = view.depthAt(view.height);
  const isSeen = (/** @type {Row} */ row) => row.top < bottom && row.top + row.height > top;
  const tracks = [];
  const offsets = [0];
  let count = 0;
  for (const track of trace.links.tracks) {
    const from = rows.of(track.container);
    const to = rows.of(track.target);
    // An arrow that only passes through the rows on the screen says nothing about them.
    if (hidden[values[track.first]] || !(isSeen(from) || isSeen(to))) continue;
    if (from === to && track.container !== track.target) continue;
    const [first, last] = marksWithin(track, start, end);
    for (let index = first; index < last; index++) {
      if (starts[index] < start && ends[index] < start) continue;
      if (starts[index] > end && ends[index] > end) continue;
      if (highlight === null || highlight.has(track, index)) found[count++] = index;
    }
    if (count === offsets[tracks.length]) continue;
    tracks.push(track);
    offsets.push(count);
  }
  return { tracks, offsets };
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Scene} scene
 * @param {Arrow[]} arrows
 */
export function paintArrows(context, { colors, view }, arrows) {
  const hasHeads = arrows.length <= MOST_HEADS && view.scale > 0.4;
  context.save();
  context.globalAlpha = clamp(9 / Math.sqrt(arrows.length), 0.22, 0.85);
  // Lines of one pixel are far quicker to draw than wider ones.
  context.lineWidth = hasHeads ? 1 : 1 / devicePixelRatio;
  let current = -1;
  for (const arrow of arrows) {
    const value = arrow.track.table.values[arrow.index];
    if (value !== current) context.strokeStyle = context.fillStyle = css(colors[(current = value)]);
    paintArrow(context, arrow, view.width, hasHeads ? 6 : 0);
  }
  context.restore();
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Arrow} arrow
 * @param {number} width Of the plot.
 * @param {number} head Its length.
 */
export function paintArrow(context, { x0, y0, x1, y1 }, width, head) {
  context.beginPath();
  // A canvas loses its precision far from the screen, so the line is cut near the edges.
  for (const [x, y] of [
    [x0, y0],
    [x1, y1],
  ]) {
    const near = clamp(x, -width, 2 * width);
    context.lineTo(near, near === x ? y : y0 + ((near - x0) / (x1 - x0)) * (y1 - y0));
  }
  context.stroke();
  if (head === 0) return;
  const angle = Math.atan2(y1 - y0, x1 - x0);
  context.beginPath();
  context.moveTo(x1, y1);
  for (const side of [angle - 0.42, angle + 0.42]) {
    context.lineTo(x1 - head * Math.cos(side), y1 - head * Math.sin(side));
  }
  context.fill();
}

/**
 * Underlines the rows where the critical path runs, and joins the pieces while they are few.
 * @param {CanvasRenderingContext2D} context
 * @param {Scene} scene
 */
export function paintCriticalPath(context, { trace, rows, view, theme }) {
  const path = trace.criticalPath;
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
