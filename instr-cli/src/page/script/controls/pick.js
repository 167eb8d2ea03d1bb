// Finds what is under the pointer.

/** @import { Mark } from "../data/marks.js" */
/** @import { Arrow } from "../paint/arrows.js" */
/** @import { Scene } from "../scene/scene.js" */
import { aggregateAround, aggregatesWithin, extentOf, stackAggregate } from "../data/aggregates.js";
import { best, valueOf } from "../data/marks.js";
import { clamp } from "../format.js";
import { THIN_ROW } from "../scene/rows.js";

/** How many pixels the pointer may miss by. */
const REACH = 4;

/**
 * @param {Scene} scene
 * @param {number} y
 */
export function rowAt({ rows, view }, y) {
  return y < 0 ? undefined : rows.between(view.depthAt(y), view.depthAt(y)).at(0);
}

/**
 * @param {Scene} scene
 * @param {Arrow[]} arrows
 * @param {number} x
 * @param {number} y
 * @returns {Mark | null}
 */
export function markAt(scene, arrows, x, y) {
  if (x < 0 || y < 0) return null;
  const inLane = laneMarkAt(scene, x, y);
  // Where arrows are everywhere, the states under them must stay within reach.
  let nearest = !inLane ? REACH : arrows.length > 400 ? 0.5 : 2;
  let found = inLane;
  for (const arrow of arrows) {
    const { x0, y0, x1, y1 } = arrow;
    const [across, down] = [x1 - x0, y1 - y0];
    const along = ((x - x0) * across + (y - y0) * down) / (across ** 2 + down ** 2 || 1);
    const share = clamp(along, 0, 1);
    const miss = Math.hypot(x0 + share * across - x, y0 + share * down - y);
    if (miss < nearest) [nearest, found] = [miss, arrow];
  }
  return found;
}

/**
 * The nearest mark within reach. A match of the search is drawn over its neighbours, and so comes first.
 * @param {Scene} scene
 * @param {number} x
 * @param {number} y
 */
function laneMarkAt(scene, x, y) {
  const { view, hidden, highlight, showsWaits } = scene;
  const row = rowAt(scene, y);
  const depth = view.depthAt(y) - (row?.top ?? 0);
  // In a thin row, the last lane is drawn down to the next row.
  const last = row && row.height * view.scale < THIN_ROW ? row.markLanes.at(-1) : undefined;
  const lane = row?.lanes.find(({ offset, height }) => depth < offset + height) ?? last;
  if (!lane || (lane.track.table.kind === "waits" && !showsWaits)) return null;
  const { track } = lane;
  const [first, after] = aggregatesWithin(track, view.timeAt(x - REACH), view.timeAt(x + REACH));
  const marks = Array.from({ length: after - first }, (_, at) => ({ track, index: first + at }));
  return best(marks, (mark) => {
    const { start, end } = extentOf(mark);
    const miss = Math.max(view.x(start) - x, x - view.x(end), 0);
    const bonus = highlight?.has(track, mark.index) ? 2 * REACH : 0;
    const off = missInAggregate(mark, (depth - lane.offset) / lane.height);
    return hidden[valueOf(mark)] ? NaN : bonus - miss - off;
  });
}

/**
 * How far a share of a lane's height is from where a mark of an aggregate is drawn.
 * @param {Mark} mark
 * @param {number} share
 */
function missInAggregate({ track, index }, share) {
  if (!track.table.merged[index]) return 0;
  const [first, last] = aggregateAround(track, index);
  const [top, bottom] = stackAggregate(track, first, last)[index - first];
  return Math.max(top - share, share - bottom, 0);
}
