// Paints the lanes of the rows into the raster.

/** @import { Track } from "../data/marks.js" */
/** @import { Rgb } from "../data/trace.js" */
/** @import { Row } from "../scene/rows.js" */
/** @import { Scene } from "../scene/scene.js" */
/** @import { Raster } from "./raster.js" */
import { aggregatesIn, stackAggregate } from "../data/aggregates.js";
import { marksWithin } from "../data/marks.js";
import { THIN_ROW, hasPauses } from "../scene/rows.js";
import { paintMembers } from "./members.js";
import { hatchPauses, paintWaitStrip } from "./pauses.js";
import { pixelOf } from "./raster.js";
import { SharePainter } from "./shares.js";
import { paintCurve, paintShades } from "./variables.js";

/**
 * A mark with room for a caption, in CSS pixels.
 * @typedef {object} Roomy
 * @property {Track} track
 * @property {number} index
 * @property {Rgb} color
 * @property {number} left
 * @property {number} right
 * @property {number} top
 * @property {number} bottom
 */

/** @typedef {Parameters<Raster["box"]>} Box */

/** States to a pixel. */
const CROWDED = 3;
const CAPTION_WIDTH = 26;
const CAPTION_HEIGHT = 11;
/** A match outweighs the rest of its pixel by this much. */
const MATCH_WEIGHT = 200;

/** Paints one frame. Its coordinates are the screen's own pixels. */
export class LanePainter {
  /**
   * @param {Scene} scene
   * @param {Raster} raster
   */
  constructor(scene, raster) {
    this.scene = scene;
    this.raster = raster;
    this.shares = new SharePainter(scene, raster);
    this.ratio = devicePixelRatio;
    this.perSecond = raster.width / scene.view.span;
    /** @type {Roomy[]} */
    this.roomy = [];
    /** How many marks are narrower than a pixel. */
    this.blended = 0;
    /** How many states in view are known only as aggregates. */
    this.merged = 0;
    this.blendsRows = false;
    /** The lines that the raster is summing, and for how many lanes. */
    this.band = { top: 0, bottom: 0, lanes: 0 };
    /** @type {Box[]} The parts of aggregates, which are drawn over the band. */
    this.boxes = [];
    /** @type {Box[]} Those that match the search are drawn last. */
    this.matchBoxes = [];
  }

  /** @param {Row[]} rows */
  paint(rows) {
    const { view } = this.scene;
    const line = (/** @type {number} */ depth) => Math.round(view.y(depth) * this.ratio);
    for (const row of rows) {
      // Gaps between thin rows would only make stripes.
      const isThin = row.height * view.scale < THIN_ROW && !row.summary;
      const lanes = isThin ? row.markLanes : row.lanes;
      for (const lane of lanes) {
        const isStretched = isThin && lane === lanes[lanes.length - 1];
        const top = line(row.top + lane.offset);
        const bottom = line(row.top + (isStretched ? row.height : lane.offset + lane.height));
        if (bottom < 0 || top >= this.raster.height) continue;
        this.lane(lane.track, top, bottom - top > 8 ? bottom - 1 : Math.max(bottom, top + 1));
      }
      if (isThin) continue;
      if (row.summary || hasPauses(row)) this.flush();
      if (row.summary) {
        const [top, bottom] = [row.summary.offset, row.summary.offset + row.summary.height];
        paintMembers(this.scene, this.raster, row, line(row.top + top), line(row.top + bottom));
      }
      hatchPauses(this.scene, this.raster, row, line(row.top), line(row.top + row.statesHeight));
    }
    this.flush();
  }

  flush() {
    const { top, bottom, lanes } = this.band;
    if (lanes > 0) this.raster.flush(top, bottom, lanes);
    this.band.lanes = 0;
    for (const box of [...this.boxes.splice(0), ...this.matchBoxes.splice(0)])
      this.raster.box(...box);
  }

  /**
   * @param {Track} track
   * @param {number} top
   * @param {number} bottom
   */
  lane(track, top, bottom) {
    const { kind, values } = track.table;
    if (kind === "variables" && this.scene.hidden[values[track.first]]) return;
    if (top !== this.band.top) this.flush();
    if (kind === "waits") return paintWaitStrip(this.scene, this.raster, track, top, bottom);
    if (kind === "variables" && bottom - top >= 6) return paintCurve(this, track, top, bottom);
    const [first, last] = marksWithin(track, this.scene.view.start, this.scene.view.end);
    if (kind === "states" && bottom - top >= 8 && last - first > CROWDED * this.raster.width) {
      this.blended += this.shares.paint(track, top, bottom);
      return;
    }
    this.blendsRows ||= this.band.lanes > 0;
    this.band = { top, bottom, lanes: this.band.lanes + 1 };
    if (kind === "variables") paintShades(this, track);
    else this.bars(track, top, bottom);
  }

  /**
   * @param {Track} track
   * @param {number} top
   * @param {number} bottom
   */
  bars(track, top, bottom) {
    const { raster, perSecond, ratio } = this;
    const { view, hidden, highlight, colors, dimColors } = this.scene;
    const { starts, ends, values, merged, kind } = track.table;
    const [first, last] = marksWithin(track, view.start, view.end);
    const isRough = kind === "states" && !this.scene.trace.isExact;
    if (isRough) this.aggregates(track, top, bottom);
    const origin = view.start;
    const isTall = bottom - top >= CAPTION_HEIGHT * ratio;
    const hasCaptions = isTall && (kind === "states" || last - first < view.width / 4);
    const isEvent = kind === "events";
    let blended = 0;
    for (let index = first; index < last; index++) {
      const value = values[index];
      if (hidden[value] || (isRough && merged[index])) continue;
      const left = (starts[index] - origin) * perSecond;
      const right = (ends[index] - origin) * perSecond;
      const isMatch = highlight !== null && highlight.has(track, index);
      const color = highlight === null || isMatch ? colors[value] : dimColors[value];
      const weight = isMatch ? MATCH_WEIGHT : 1;
      if (isEvent) {
        if (!hasCaptions) raster.add(left - ratio / 2, left + ratio / 2, color, weight);
        else
          this.caption(
            track,
            index,
            color,
            index + 1 < last ? starts[index + 1] : view.end,
            top,
            bottom,
          );
        if (index > first && (starts[index] - starts[index - 1]) * perSecond < 1) blended++;
      } else if (right - left < 4 * ratio) {
        if (right - left < 1 && right > left) blended++;
        raster.add(left, isMatch ? Math.max(right, left + ratio) : right, color, weight);
      } else {
        // Sharp edges, and a seam that parts neighbours of one colour.
        raster.add(Math.round(left), Math.round(right) - (isTall ? 1 : 0), color, weight);
        if (hasCaptions && right - left >= CAPTION_WIDTH * ratio) {
          this.caption(track, index, color, ends[index], top, bottom);
        }
      }
    }
    this.blended += blended;
  }

  /**
   * The states of an aggregate have no order, so each value is drawn over all of its time. In a tall
   * lane it has its share of the height, and in a thin one, of the colour.
   * @param {Track} track
   * @param {number} top
   * @param {number} bottom
   */
  aggregates(track, top, bottom) {
    const { raster, perSecond } = this;
    const { view, hidden, highlight, colors, dimColors } = this.scene;
    const { starts, ends, values, repeats } = track.table;
    for (const { first, last, start, end } of aggregatesIn(track, view.start, view.end)) {
      const [left, right] = [(start - view.start) * perSecond, (end - view.start) * perSecond];
      const isStacked = bottom - top >= 8 && right - left >= 2;
      const slots = isStacked ? stackAggregate(track, first, last) : null;
      for (let index = first; index < last; index++) {
        if (hidden[values[index]]) continue;
        this.merged += repeats[index] + 1;
        const isMatch = highlight !== null && highlight.has(track, index);
        const color = (highlight === null || isMatch ? colors : dimColors)[values[index]];
        if (slots) {
          const [upper, lower] = slots[index - first].map((it) =>
            Math.round(top + it * (bottom - top)),
          );
          // A match is thick enough to be seen.
          const from = isMatch ? Math.min(upper, bottom - 3) : upper;
          const to = isMatch ? Math.max(lower, from + 3) : lower;
          const boxes = isMatch ? this.matchBoxes : this.boxes;
          boxes.push([Math.round(left), Math.round(right), from, to, pixelOf(color)]);
        } else {
          const share = (ends[index] - starts[index]) / (end - start) || 1e-3;
          raster.add(left, right, color, isMatch ? MATCH_WEIGHT : share);
        }
      }
    }
  }

  /**
   * @param {Track} track
   * @param {number} index
   * @param {Rgb} color
   * @param {number} end The time at which its room ends.
   * @param {number} top
   * @param {number} bottom
   */
  caption(track, index, color, end, top, bottom) {
    const { view } = this.scene;
    const left = Math.max(0, view.x(track.table.starts[index]));
    const right = Math.min(view.width, view.x(end));
    const { ratio } = this;
    this.roomy.push({ track, index, color, left, right, top: top / ratio, bottom: bottom / ratio });
  }
}
