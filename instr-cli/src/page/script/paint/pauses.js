// Paints the times in which a container doesn't run.

/** @import { Track } from "../data/marks.js" */
/** @import { Rgb } from "../data/trace.js" */
/** @import { Row } from "../scene/rows.js" */
/** @import { Scene } from "../scene/scene.js" */
/** @import { Raster } from "./raster.js" */
import { ROLE_COLORS, mix } from "../colors.js";
import { forEachSpread } from "../data/aggregates.js";
import { marksWithin } from "../data/marks.js";
import { hasPauses } from "../scene/rows.js";
import { pixelOf } from "./raster.js";

/** In pixels. Stripes on less would only be noise. */
const LEAST_HATCHED = 4;

/**
 * Stripes a row's states where they don't run. Thin ones fade instead.
 * @param {Scene} scene
 * @param {Raster} raster
 * @param {Row} row
 * @param {number} top
 * @param {number} bottom
 */
export function hatchPauses({ view, showsWaits }, raster, row, top, bottom) {
  if (!showsWaits || !hasPauses(row)) return;
  const perSecond = raster.width / view.span;
  const isPaused = new Uint8Array(raster.width + 1);
  isPaused.fill(
    1,
    Math.max(0, Math.round((row.stuckSince - view.start) * perSecond)),
    raster.width,
  );
  for (const track of row.pauses) {
    const { starts, ends, merged } = track.table;
    const [first, last] = marksWithin(track, view.start, view.end);
    for (let index = first; index < last; index++) {
      if ((ends[index] - starts[index]) * perSecond < LEAST_HATCHED || merged[index]) continue;
      const [left, right] = [starts, ends].map((it) => (it[index] - view.start) * perSecond);
      isPaused.fill(1, Math.max(0, Math.round(left)), Math.min(raster.width, Math.round(right)));
    }
  }
  for (let left = isPaused.indexOf(1); left >= 0;) {
    const right = isPaused.indexOf(0, left);
    raster.fade(left, right, top, bottom, view.scale >= 0.5);
    left = isPaused.indexOf(1, right);
  }
}

/**
 * A thin lane that is as full as the container waits for another.
 * @param {Scene} scene
 * @param {Raster} raster
 * @param {Track} track
 * @param {number} top
 * @param {number} bottom
 */
export function paintWaitStrip({ view, theme, highlight, showsWaits }, raster, track, top, bottom) {
  if (!showsWaits) return;
  const { width } = raster;
  const perSecond = width / view.span;
  const shares = new Float32Array(width);
  forEachSpread(track, view.start, view.end, (_, start, end, share) => {
    const left = Math.max(0, (start - view.start) * perSecond);
    const right = Math.min(width, (end - view.start) * perSecond);
    for (let x = left | 0; x < right; x++) {
      shares[x] += share * (Math.min(right, x + 1) - Math.max(left, x));
    }
  });
  const waiting = /** @type {Rgb} */ (ROLE_COLORS.waiting);
  const color = pixelOf(highlight ? mix(waiting, theme.paper, 0.75) : waiting);
  for (let x = 0; x < width; x++) {
    raster.column(x, top, top + Math.round(Math.min(1, shares[x]) * (bottom - top)), color);
  }
}
