// The plot's pixels. Marks are summed into a line at a cost that doesn't depend on their width, and
// a pixel gets the mean of the colours in it, weighted by the time that each covers.

/** @import { Rgb } from "../data/trace.js" */
import { mix } from "../colors.js";

/** The width that an instant counts for. Sums that are well below it are rounding errors. */
const THINNEST = 1e-5;
/** However little of a pixel is covered, it shows this much. */
const LEAST_OPACITY = 0.5;

/** @type {(red: number, green: number, blue: number) => number} */
const pixel = (red, green, blue) => (255 << 24) | (blue << 16) | (green << 8) | red;

/** @type {(color: Rgb) => number} */
export const pixelOf = (color) => pixel(color[0], color[1], color[2]);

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
    /** Red, green, blue and weight of each column, as the change from the column before. */
    this.changes = new Float64Array((width + 2) * 4);
  }

  /**
   * @param {import("../colors.js").Theme} theme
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
    const column = left | 0;
    // Where marks are many, most lie within one column.
    if (left >= 0 && left < this.width && right + THINNEST < column + 1) {
      const share = (right + THINNEST - left) * weight;
      this.deposit(column * 4, color, share);
      this.deposit(column * 4 + 4, color, -share);
      return;
    }
    this.step(left, color, weight);
    this.step(right + THINNEST, color, -weight);
  }

  /**
   * Adds a colour to all that lies right of `x`.
   * @param {number} x
   * @param {Rgb} color
   * @param {number} weight
   */
  step(x, color, weight) {
    const { width } = this;
    const within = x < 0 ? 0 : x > width ? width : x;
    const column = within | 0;
    const next = (within - column) * weight;
    this.deposit(column * 4, color, weight - next);
    this.deposit(column * 4 + 4, color, next);
  }

  /**
   * @param {number} at
   * @param {Rgb} color
   * @param {number} weight
   */
  deposit(at, color, weight) {
    const { changes } = this;
    changes[at] += color[0] * weight;
    changes[at + 1] += color[1] * weight;
    changes[at + 2] += color[2] * weight;
    changes[at + 3] += weight;
  }

  /**
   * Paints what was added on the lines from `top` to `bottom`, and starts anew.
   * @param {number} top
   * @param {number} bottom
   * @param {number} full The weight of a column that is all covered.
   */
  flush(top, bottom, full) {
    const { width, pixels, changes } = this;
    const [paperRed, paperGreen, paperBlue] = this.paper;
    const start = Math.max(0, top) * width;
    const end = Math.min(this.height, bottom) * width;
    let [red, green, blue, weight] = [0, 0, 0, 0];
    for (let x = 0, at = 0; start < end && x < width; x++, at += 4) {
      red += changes[at];
      green += changes[at + 1];
      blue += changes[at + 2];
      weight += changes[at + 3];
      if (weight < THINNEST / 2) continue;
      const opacity = weight >= full ? 1 : LEAST_OPACITY + ((1 - LEAST_OPACITY) * weight) / full;
      const share = opacity / weight;
      pixels[start + x] = pixel(
        red * share + paperRed * (1 - opacity) + 0.5,
        green * share + paperGreen * (1 - opacity) + 0.5,
        blue * share + paperBlue * (1 - opacity) + 0.5,
      );
    }
    for (let at = start + width; at < end; at += width) pixels.copyWithin(at, start, start + width);
    changes.fill(0);
  }

  /**
   * @param {number} left
   * @param {number} right
   * @param {number} top
   * @param {number} bottom
   * @param {number} color
   */
  box(left, right, top, bottom, color) {
    const { width } = this;
    const [from, to] = [Math.max(0, left), Math.min(width, Math.max(0, right))];
    for (let y = Math.max(0, top); y < Math.min(this.height, bottom); y++) {
      this.pixels.fill(color, y * width + from, y * width + to);
    }
  }

  /**
   * Fades what is painted in a box, in diagonal stripes or all over.
   * @param {number} left
   * @param {number} right
   * @param {number} top
   * @param {number} bottom
   * @param {boolean} isStriped
   */
  fade(left, right, top, bottom, isStriped) {
    const { width, pixels } = this;
    const period = Math.round(7 * devicePixelRatio);
    const thickness = isStriped ? Math.round(period * 0.4) : period;
    // Pixel and paper are mixed half and half, in all channels at once.
    const paper = (255 << 24) | (((pixelOf(this.paper) >> 1) & 0x7f7f7f) + 0x010101);
    for (let y = Math.max(0, top); y < Math.min(this.height, bottom); y++) {
      for (let stripe = left - ((left + y) % period); stripe < right; stripe += period) {
        const end = y * width + Math.min(right, stripe + thickness);
        for (let at = y * width + Math.max(left, stripe); at < end; at++) {
          pixels[at] = ((pixels[at] >> 1) & 0x7f7f7f) + paper;
        }
      }
    }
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
