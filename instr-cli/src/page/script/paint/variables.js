// Paints variables into the raster.

/** @import { Track } from "../data/marks.js" */
/** @import { Rgb } from "../data/trace.js" */
/** @import { LanePainter } from "./lanes.js" */
import { mix } from "../colors.js";
import { shareOf } from "../data/capacity.js";
import { marksWithin } from "../data/marks.js";
import { pixelOf } from "./raster.js";

const LEVEL_CAPTION_WIDTH = 52;

/** @type {(scene: LanePainter["scene"], track: Track) => Rgb} */
function variableColor({ highlight, colors, dimColors }, track) {
  const isDim = highlight && !highlight.has(track, track.first);
  return (isDim ? dimColors : colors)[track.table.values[track.first]];
}

/**
 * A variable in a lane too thin for a curve: the higher, the stronger its colour.
 * @param {LanePainter} painter
 * @param {Track} track
 */
export function paintShades(painter, track) {
  const { view, theme } = painter.scene;
  const { starts, ends, levels } = track.table;
  const color = variableColor(painter.scene, track);
  const shades = [0.1, 0.3, 0.5, 0.75, 1].map((share) => mix(theme.paper, color, share));
  const [first, last] = marksWithin(track, view.start, view.end);
  for (let index = first; index < last; index++) {
    const shade = shades[Math.round(4 * shareOf(track, levels[index]))];
    const left = (starts[index] - view.start) * painter.perSecond;
    if (shade) painter.raster.add(left, (ends[index] - view.start) * painter.perSecond, shade, 1);
  }
}

/**
 * A variable's steps. Each column is solid from its least level to its greatest, so no peak is lost.
 * @param {LanePainter} painter
 * @param {Track} track
 * @param {number} top
 * @param {number} bottom
 */
export function paintCurve(painter, track, top, bottom) {
  const { raster, perSecond } = painter;
  const { view, theme } = painter.scene;
  const { starts, ends, levels } = track.table;
  const color = variableColor(painter.scene, track);
  const thickness = Math.round(1.4 * painter.ratio);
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
    if (right - left < 1 && right > left) painter.blended++;
    else if (right - left > LEVEL_CAPTION_WIDTH * painter.ratio && room > 12 * painter.ratio) {
      painter.caption(track, index, color, ends[index], top, bottom);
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
