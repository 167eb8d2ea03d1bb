// Paints states, events and variables into the raster.

/** @import { Track } from "../data/marks.js" */
/** @import { Rgb } from "../data/trace.js" */
/** @import { Row } from "../scene/rows.js" */
/** @import { Scene } from "../scene/scene.js" */
/** @import { Raster } from "./raster.js" */
import { mix } from "../colors.js";
import { shareOf } from "../data/capacity.js";
import { marksWithin } from "../data/marks.js";
import { paintMembers } from "./members.js";
import { hatchPauses, paintWaitStrip } from "./pauses.js";
import { pixelOf } from "./raster.js";
import { SharePainter } from "./shares.js";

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
    this.blendsRows = false;
    /** The lines that the raster is summing, and for how many lanes. */
    this.band = { top: 0, bottom: 0, lanes: 0 };
  }

  /** @param {Row[]} rows */
  paint(rows) {
    const { view } = this.scene;
    const line = (/** @type {number} */ depth) => Math.round(view.y(depth) * this.ratio);
    for (const row of rows) {
      // Gaps between thin rows would only make stripes.
      const isThin = row.height * view.scale < 8 && !row.summary;
      const lanes = isThin ? row.markLanes : row.lanes;
      for (const lane of lanes) {
        const isStretched = isThin && lane === lanes[lanes.length - 1];
        const top = line(row.top + lane.offset);
        const bottom = line(row.top + (isStretched ? row.height : lane.offset + lane.height));
        if (bottom < 0 || top >= this.raster.height) continue;
        this.lane(lane.track, top, bottom - top > 8 ? bottom - 1 : Math.max(bottom, top + 1));
      }
      if (isThin) continue;
      if (row.summary || row.pauses.length > 0) this.flush();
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
    if (kind === "variables" && bottom - top >= 6) return this.curve(track, top, bottom);
    const [first, last] = marksWithin(track, this.scene.view.start, this.scene.view.end);
    if (kind === "states" && bottom - top >= 8 && last - first > CROWDED * this.raster.width) {
      this.blended += this.shares.paint(track, top, bottom);
      return;
    }
    this.blendsRows ||= this.band.lanes > 0;
    this.band = { top, bottom, lanes: this.band.lanes + 1 };
    if (kind === "variables") this.shades(track);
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
    const { starts, ends, values, kind } = track.table;
    const [first, last] = marksWithin(track, view.start, view.end);
    const origin = view.start;
    const isTall = bottom - top >= CAPTION_HEIGHT * ratio;
    const hasCaptions = isTall && (kind === "states" || last - first < view.width / 4);
    const isEvent = kind === "events";
    let blended = 0;
    for (let index = first; index < last; index++) {
      const value = values[index];
      if (hidden[value]) continue;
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

  /** @param {Track} track */
  variableColor(track) {
    const { highlight, colors, dimColors } = this.scene;
    const isDim = highlight && !highlight.has(track, track.first);
    return (isDim ? dimColors : colors)[track.table.values[track.first]];
  }

  /**
   * A variable in a lane too thin for a curve: the higher, the stronger its colour.
   * @param {Track} track
   */
  shades(track) {
    const { view, theme } = this.scene;
    const { starts, ends, levels } = track.table;
    const color = this.variableColor(track);
    const shades = [0.1, 0.3, 0.5, 0.75, 1].map((share) => mix(theme.paper, color, share));
    const [first, last] = marksWithin(track, view.start, view.end);
    for (let index = first; index < last; index++) {
      const shade = shades[Math.round(4 * shareOf(track, levels[index]))];
      const left = (starts[index] - view.start) * this.perSecond;
      if (shade) this.raster.add(left, (ends[index] - view.start) * this.perSecond, shade, 1);
    }
  }

  /**
   * A variable's steps. Each column is solid from its least level to its greatest, so no peak is lost.
   * @param {Track} track
   * @param {number} top
   * @param {number} bottom
   */
  curve(track, top, bottom) {
    const { raster, perSecond } = this;
    const { view, theme } = this.scene;
    const { starts, ends, levels } = track.table;
    const color = this.variableColor(track);
    const thickness = Math.round(1.4 * this.ratio);
    const room = bottom - top - thickness - 2;
    const lineOf = (/** @type {number} */ level) =>
      top + 2 + Math.round((1 - shareOf(track, level)) * room);
    const highest = new Float64Array(raster.width).fill(-Infinity);
    const lowest = new Float64Array(raster.width).fill(Infinity);
    const [first, last] = marksWithin(track, view.start, view.end);
    for (let index = first; index < last; index++) {
      const left = (starts[index] - view.start) * perSecond;
      const right = Math.min((ends[index] - view.start) * perSecond, raster.width - 1);
      for (let x = Math.max(0, Math.floor(left)); x <= right; x++) {
        if (levels[index] > highest[x]) highest[x] = levels[index];
        if (levels[index] < lowest[x]) lowest[x] = levels[index];
      }
      if (right - left < 1 && right > left) this.blended++;
      else if (right - left > 2 * CAPTION_WIDTH * this.ratio && room > 12 * this.ratio) {
        this.caption(track, index, color, ends[index], top, bottom);
      }
    }
    const strength = track.capacity.length > 0 ? 0.65 : 0.3;
    const [stroke, fill] = [pixelOf(color), pixelOf(mix(theme.paper, color, strength))];
    const zero = lineOf(0);
    const unused = pixelOf(mix(theme.paper, theme.rule, 0.4));
    for (let x = 0; x < raster.width; x++) {
      if (track.capacity.length > 0) raster.column(x, top + 2, zero + thickness, unused);
      if (lowest[x] > highest[x]) continue;
      const [upper, lower] = [lineOf(highest[x]), lineOf(lowest[x])];
      raster.column(x, Math.min(upper, zero), Math.max(lower, zero) + thickness, fill);
      raster.column(x, upper, lower + thickness, stroke);
    }
  }
}
