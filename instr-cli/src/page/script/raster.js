// The plot's pixels. Marks are summed into a line at a cost that doesn't depend on their width, and
// a pixel gets the mean of the colours in it, weighted by the time that each covers.

/** @import { Rgb } from "./trace.js" */
import { mix } from "./colors.js";

/** The width that an instant counts for. Sums that are well below it are rounding errors. */
const THINNEST = 1e-5;
/** However little of a pixel is covered, it shows this much. */
const LEAST_OPACITY = 0.5;

/** @type {(red: number, green: number, blue: number) => number} */
const pixel = (red, green, blue) => (255 << 24) | (blue << 16) | (green << 8) | red;

/** @type {(color: Rgb) => number} */
export const pixelOf = (color) => pixel(...color);

/** @type {(sums: Float64Array, column: number, color: Rgb, weight: number) => void} */
function deposit(sums, column, color, weight) {
  const at = column * 4;
  sums[at] += color[0] * weight;
  sums[at + 1] += color[1] * weight;
  sums[at + 2] += color[2] * weight;
  sums[at + 3] += weight;
}

export class Raster {
  /**
   * @param {number} width In the screen's own pixels, as is everything here.
   * @param {number} height
   */
  constructor(width, height) {
    this.width = width;
    this.height = height;
    this.image = new ImageData(width, height);
    this.pixels = new Int32Array(this.image.data.buffer);
    this.backdrop = new Int32Array(width);
    /** @type {Rgb} */
    this.paper = [0, 0, 0];
    /** Red, green, blue and weight of what covers a part of each column. */
    this.parts = new Float64Array((width + 1) * 4);
    /** The same for what covers whole columns, as the change from the column before. */
    this.changes = new Float64Array((width + 1) * 4);
  }

  /**
   * @param {import("./colors.js").Theme} theme
   * @param {number[]} gridColumns
   */
  clear({ paper, rule }, gridColumns) {
    this.paper = paper;
    this.backdrop.fill(pixelOf(paper));
    for (const x of gridColumns) this.backdrop[Math.round(x)] = pixelOf(mix(paper, rule, 0.6));
    for (let y = 0; y < this.height; y++) this.pixels.set(this.backdrop, y * this.width);
  }

  /**
   * @param {number} left
   * @param {number} right
   * @param {Rgb} color
   * @param {number} weight
   */
  add(left, right, color, weight) {
    if (left < 0) left = 0;
    if (right > this.width) right = this.width;
    if (left > right) return;
    const first = left | 0;
    const last = right | 0;
    if (first === last) {
      deposit(this.parts, first, color, (right - left + THINNEST) * weight);
      return;
    }
    deposit(this.parts, first, color, (first + 1 - left) * weight);
    deposit(this.parts, last, color, (right - last) * weight);
    deposit(this.changes, first + 1, color, weight);
    deposit(this.changes, last, color, -weight);
  }

  /**
   * Paints what was added on the lines from `top` to `bottom`, and starts anew.
   * @param {number} top
   * @param {number} bottom
   * @param {number} full The weight of a column that is all covered.
   */
  flush(top, bottom, full) {
    const { width, pixels, parts, changes } = this;
    const [paperRed, paperGreen, paperBlue] = this.paper;
    const start = Math.max(0, top) * width;
    const end = Math.min(this.height, bottom) * width;
    let [red, green, blue, weight] = [0, 0, 0, 0];
    for (let x = 0, at = 0; start < end && x < width; x++, at += 4) {
      red += changes[at];
      green += changes[at + 1];
      blue += changes[at + 2];
      weight += changes[at + 3];
      const total = weight + parts[at + 3];
      if (total < THINNEST / 2) continue;
      const opacity = total >= full ? 1 : LEAST_OPACITY + ((1 - LEAST_OPACITY) * total) / full;
      const share = opacity / total;
      pixels[start + x] = pixel(
        (red + parts[at]) * share + paperRed * (1 - opacity) + 0.5,
        (green + parts[at + 1]) * share + paperGreen * (1 - opacity) + 0.5,
        (blue + parts[at + 2]) * share + paperBlue * (1 - opacity) + 0.5,
      );
    }
    for (let at = start + width; at < end; at += width) pixels.copyWithin(at, start, start + width);
    parts.fill(0);
    changes.fill(0);
  }

  /**
   * @param {number} x
   * @param {number} top
   * @param {number} bottom
   * @param {number} color
   */
  column(x, top, bottom, color) {
    const end = Math.min(this.height, bottom) * this.width;
    for (let at = Math.max(0, top) * this.width + x; at < end; at += this.width) {
      this.pixels[at] = color;
    }
  }
}
