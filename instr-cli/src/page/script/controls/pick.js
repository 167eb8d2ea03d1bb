// Finds what is under the pointer.

/** @import { Mark } from "../data/marks.js" */
/** @import { Arrow } from "../paint/arrows.js" */
/** @import { Scene } from "../scene/scene.js" */
import { best, marksIn } from "../data/marks.js";
import { clamp } from "../format.js";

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
  const track = row?.lanes.find(({ offset, height }) => depth < offset + height)?.track;
  if (!track || (track.table.kind === "waits" && !showsWaits)) return null;
  const { starts, ends, values } = track.table;
  return best(marksIn([track], view.timeAt(x - REACH), view.timeAt(x + REACH)), ({ index }) => {
    const miss = Math.max(view.x(starts[index]) - x, x - view.x(ends[index]), 0);
    return hidden[values[index]] ? NaN : (highlight?.has(track, index) ? 2 * REACH : 0) - miss;
  });
}
