// Paints links.

/** @import { Mark } from "../data/marks.js" */
/** @import { Row } from "../scene/rows.js" */
/** @import { Scene } from "../scene/scene.js" */
import { css } from "../colors.js";
import { firstWhere, marksWithin } from "../data/marks.js";
import { clamp } from "../format.js";
import { LINE_HEIGHT } from "../scene/rows.js";

/** @typedef {Mark & {x0: number, y0: number, x1: number, y1: number}} Arrow */

/** More than these would hide the states, and be slow. */
const MOST_ARROWS = 1200;
const MOST_HEADS = 400;
/** In pixels, at both ends together. */
const LEAST_GAP = 6;

/**
 * The middle of the innermost state that a container is in at a time, or of its first line.
 * @param {Scene} scene
 * @param {number} container
 * @param {number} time
 * @param {boolean} isWakeup Whether the lane of pauses counts too.
 */
export function anchor({ rows, view }, container, time, isWakeup = false) {
  const row = rows.of(container);
  for (let at = row.stateLanes.length - 1; at > 0; at--) {
    const { track, offset, height } = row.stateLanes[at];
    if (offset >= row.statesHeight && !isWakeup) continue;
    const { starts, ends } = track.table;
    const index = firstWhere(track.first, track.last, (index) => ends[index] >= time);
    if (index < track.last && starts[index] <= time) return view.y(row.top + offset + height / 2);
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
  const isWakeup = scene.trace.values[track.table.values[index]].role === "wakeup";
  const y0 = anchor(scene, track.container, start);
  const y1 = anchor(scene, track.target, end, isWakeup);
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
  context.globalAlpha = clamp(9 / Math.sqrt(arrows.length), 0.22, hasHeads ? 0.85 : 0.45);
  // Lines of one pixel are far quicker to draw than wider ones.
  context.lineWidth = hasHeads ? 1 : 1 / devicePixelRatio;
  let current = -1;
  let previous = arrows[0];
  for (const arrow of arrows) {
    // Arrows on top of each other would only blacken what is under them.
    const gap = Math.abs(arrow.x0 - previous.x0) + Math.abs(arrow.x1 - previous.x1);
    if (arrow !== previous && arrow.track === previous.track && gap < LEAST_GAP) continue;
    previous = arrow;
    const value = arrow.track.table.values[arrow.index];
    if (value !== current) context.strokeStyle = context.fillStyle = css(colors[(current = value)]);
    paintArrow(context, arrow, view.width, hasHeads ? 6 : 0);
  }
  context.restore();
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Omit<Arrow, keyof Mark>} arrow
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
  context.closePath();
  context.fill();
  if (context.lineWidth > 1) context.stroke();
}
