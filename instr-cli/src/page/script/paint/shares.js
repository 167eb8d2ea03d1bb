// Paints a lane that has many states in each pixel. A blend of their colours would be grey, so each
// column is shared out among the values by their time in it.

/** @import { Raster } from "./raster.js" */
/** @import { Scene } from "../scene/scene.js" */
/** @import { Track } from "../data/marks.js" */
import { pixelOf } from "./raster.js";
import { marksWithin } from "../data/marks.js";

/** However short a match is, it gets this much of its column. */
const LEAST_MATCH = 0.3;

export class SharePainter {
  /**
   * @param {Scene} scene
   * @param {Raster} raster
   */
  constructor(scene, raster) {
    this.scene = scene;
    this.raster = raster;
    /** Of the current column, by slot: the values, and after them the same values dimmed. */
    this.shares = new Float64Array(2 * scene.colors.length);
    /** @type {number[]} The slots that have a share. */
    this.slots = [];
  }

  /**
   * Returns how many states are narrower than a pixel.
   * @param {Track} track
   * @param {number} top
   * @param {number} bottom
   */
  paint(track, top, bottom) {
    const { shares, slots } = this;
    const { view, hidden, highlight, colors } = this.scene;
    const { starts, ends, values } = track.table;
    const { width } = this.raster;
    const [first, last] = marksWithin(track, view.start, view.end);
    const origin = view.start;
    const perSecond = width / view.span;
    const dimmed = colors.length;
    let column = 0;
    let narrow = 0;
    for (let index = first; index < last; index++) {
      const value = values[index];
      if (hidden[value] !== 0) continue;
      const slot = highlight === null || highlight.has(track, index) ? value : value + dimmed;
      const left = (starts[index] - origin) * perSecond;
      const right = (ends[index] - origin) * perSecond;
      if (right - left < 1) narrow++;
      // Nearly all lie within the column of the one before.
      if (left >= column && right < column + 1 && shares[slot] > 0) {
        shares[slot] += right - left;
        continue;
      }
      for (let x = left > 0 ? left | 0 : 0; x <= right && x < width; x++) {
        if (x !== column) this.flush(column, top, bottom);
        column = x;
        if (shares[slot] === 0) slots.push(slot);
        shares[slot] += (right < x + 1 ? right : x + 1) - (left > x ? left : x) + 1e-9;
      }
    }
    this.flush(column, top, bottom);
    return narrow;
  }

  /**
   * @param {number} x
   * @param {number} top
   * @param {number} bottom
   */
  flush(x, top, bottom) {
    const { shares, slots } = this;
    const { colors, dimColors, highlight } = this.scene;
    let total = 0;
    for (const slot of slots.sort((a, b) => a - b)) {
      if (highlight && slot < colors.length) shares[slot] = Math.max(shares[slot], LEAST_MATCH);
      total += shares[slot];
    }
    // A column with anything in it has at least a pixel.
    const lines = Math.max((bottom - top) / Math.max(total, 1), 1 / total);
    let y = top;
    for (const slot of slots) {
      const end = y + shares[slot] * lines;
      const color = slot < colors.length ? colors[slot] : dimColors[slot - colors.length];
      this.raster.column(x, Math.round(y), Math.round(end), pixelOf(color));
      y = end;
      shares[slot] = 0;
    }
    slots.length = 0;
  }
}
