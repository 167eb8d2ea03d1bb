// Paints what a folded row hides. Each column is shared out among the innermost states of the rows
// inside it, or among the uses of their hosts and links.

/** @import { Row } from "../scene/rows.js" */
/** @import { Scene } from "../scene/scene.js" */
/** @import { Raster } from "./raster.js" */
import { forEachSpread } from "../data/aggregates.js";
import { shareOf } from "../data/capacity.js";
import { backwards } from "../data/trace.js";
import { pixelOf } from "./raster.js";

/**
 * @param {Scene} scene
 * @param {Raster} raster
 * @param {Row} row
 * @param {number} top
 * @param {number} bottom
 */
export function paintMembers(scene, raster, row, top, bottom) {
  const { colors, dimColors } = scene;
  const levels = new Float64Array(raster.width).fill(bottom);
  const shares = [...sharesOfMembers(scene, raster.width, row.members)];
  for (const [slot, columns] of shares.sort((a, b) => a[0] - b[0])) {
    const color = pixelOf(colors[slot] ?? dimColors[slot - colors.length]);
    for (let x = 0; x < raster.width; x++) {
      const upper = levels[x] - (columns[x] / row.members.length) * (bottom - top);
      raster.column(x, Math.round(upper), Math.round(levels[x]), color);
      levels[x] = upper;
    }
  }
}

/**
 * How many members are in each value at each column. Dimmed values come after the others.
 * @param {Scene} scene
 * @param {number} width
 * @param {number[]} members
 */
function sharesOfMembers({ trace, rows, view, hidden, highlight }, width, members) {
  /** @type {Map<number, Float64Array>} */
  const shares = new Map();
  const perSecond = width / view.span;
  /** What the inner lanes of the current member have left of each column. */
  const free = new Float64Array(width);
  for (const member of members) {
    free.fill(1);
    for (const track of backwards(rows.summarised(member))) {
      const { values, levels, kind } = track.table;
      forEachSpread(track, view.start, view.end, (index, start, end, share) => {
        const weight = kind === "variables" ? shareOf(track, levels[index]) : share;
        if (hidden[values[index]] || !(weight > 0)) return;
        const isDim = highlight !== null && !highlight.has(track, index);
        const slot = values[index] + (isDim ? trace.values.length : 0);
        let columns = shares.get(slot);
        if (!columns) shares.set(slot, (columns = new Float64Array(width)));
        const left = Math.max(0, (start - view.start) * perSecond);
        const right = Math.min(width, (end - view.start) * perSecond);
        for (let x = Math.floor(left); x < right; x++) {
          const taken = Math.min(free[x], weight * (Math.min(right, x + 1) - Math.max(left, x)));
          columns[x] += taken;
          free[x] -= taken;
        }
      });
    }
  }
  return shares;
}
