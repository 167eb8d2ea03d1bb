// Paints the words: captions on marks, the names of rows, and the time axis.

/** @import { Track } from "../data/marks.js" */
/** @import { Trace } from "../data/trace.js" */
/** @import { Row } from "../scene/rows.js" */
/** @import { Scene } from "../scene/scene.js" */
/** @import { Roomy } from "./lanes.js" */
import { css, inkOn, mix } from "../colors.js";
import { capacityAt, shareOf } from "../data/capacity.js";
import { firstValue } from "../data/trace.js";
import { clamp, formatDuration, formatLevel, formatShare, formatTime, plural } from "../format.js";
import { LINE_HEIGHT, ROW_GAP, hasPauses } from "../scene/rows.js";

export const AXIS_HEIGHT = 26;
export const FONT = "12px system-ui, sans-serif";
export const SMALL_FONT = "11px system-ui, sans-serif";
const INDENT = 12;
const DEEPEST_INDENT = 8;

/** @type {Map<string, number>} */
const textWidths = new Map();

/** @type {(context: CanvasRenderingContext2D, text: string) => number} */
function widthOf(context, text) {
  if (textWidths.size > 10000) textWidths.clear();
  const key = context.font + text;
  const width = textWidths.get(key) ?? context.measureText(text).width;
  textWidths.set(key, width);
  return width;
}

/**
 * Writes as much of `text` as fits.
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {number} room
 * @param {number} tail The share of what fits that is taken from the text's end.
 * @returns {void}
 */
export function writeWithin(context, text, x, y, room, tail = 0) {
  const width = widthOf(context, text);
  if (width <= room) return context.fillText(text, x, y);
  // A cut name that starts so would show nothing else.
  if (/^P?MPI_./.test(text)) return writeWithin(context, text.replace(/^P?MPI_/, ""), x, y, room);
  const letters = [...text.slice(0, 1000)];
  const kept = Math.floor((room / width) * text.length - 1.5);
  const last = Math.floor(kept * tail);
  const parts = [letters.slice(0, kept - last), letters.slice(letters.length - last)];
  if (kept >= 2) context.fillText(parts.map((part) => part.join("")).join("…"), x, y, room);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Scene} scene
 * @param {Roomy[]} marks
 */
export function paintCaptions(context, { trace, theme, colors, rows, showsWaits }, marks) {
  context.font = SMALL_FONT;
  for (const { track, index, color, left, right, top, bottom } of marks) {
    const { kind, values, levels } = track.table;
    const { name } = trace.values[values[index]];
    const isDim = color !== colors[values[index]];
    const middle = (top + bottom) / 2;
    if (kind === "events") {
      context.fillStyle = css(color);
      context.fill(new Path2D(`M${left} ${middle - 6}l5 6l-5 6l-5 -6z`));
    }
    const row = rows.all[track.container];
    const mayBeStriped = showsWaits && hasPauses(row) && !row.pauses.includes(track);
    if (kind === "states" && mayBeStriped && right - left > 34) {
      // A name is hard to read on stripes.
      context.fillStyle = css(color);
      const width = Math.min(widthOf(context, name) + 3, right - left - 5);
      context.fillRect(Math.round(left) + 2, Math.round(middle) - 6, Math.round(width), 12);
    }
    context.fillStyle = isDim
      ? css(theme.faint)
      : kind === "states"
        ? inkOn(color)
        : css(theme.ink);
    if (kind === "states") writeWithin(context, name, left + 4, middle + 0.5, right - left - 7);
    else if (kind === "events") writeWithin(context, name, left + 8, middle, right - left - 16);
    else {
      // Beside the line, on the side that has more room.
      const share = shareOf(track, levels[index]);
      const beside = bottom - share * (bottom - top - 3) + (share > 0.5 ? 9 : -9);
      const y = clamp(beside, top + 8, bottom - 7);
      // What is left of adding and subtracting is not worth a caption.
      const isZero = Math.abs(levels[index]) <= (track.high - track.low) * 1e-12;
      const capacity = capacityAt({ track, index });
      const text = capacity ? formatShare(levels[index] / capacity) : formatLevel(levels[index]);
      if (!isZero) writeWithin(context, text, left + 4, y, right - left - 7);
    }
  }
}

/**
 * Rules between the rows, and for those without lanes their lifetime. Also their constants.
 * @param {CanvasRenderingContext2D} context
 * @param {Scene} scene
 * @param {Row[]} rows
 */
export function paintRowLines(context, { trace, theme, view, hidden, highlight }, rows) {
  context.font = SMALL_FONT;
  let painted = -Infinity;
  for (const row of rows) {
    const bottom = view.y(row.top + row.height - ROW_GAP);
    const height = LINE_HEIGHT * view.scale;
    if (row.height * view.scale >= 12) {
      context.fillStyle = css(theme.rule);
      context.fillRect(0, Math.floor(bottom + (ROW_GAP * view.scale) / 2 - 0.5), view.width, 1);
    }
    const { start, end } = trace.containers[row.container];
    const [left, right] = [start, end].map((time) => clamp(view.x(time), -1, view.width + 1));
    if (row.lanes.length === 0 && !row.summary && bottom >= painted + 1) {
      painted = bottom;
      context.fillStyle = css(mix(theme.paper, theme.rule, 0.45));
      context.fillRect(left, bottom - height, Math.max(1, right - left), Math.max(1, height - 1));
    }
    if (height < 11) continue;
    context.fillStyle = css(theme.faint);
    if (trace.runs.length > 1 && row.depth === 0 && row.height === LINE_HEIGHT + ROW_GAP) {
      writeWithin(
        context,
        formatDuration(end - start),
        left + 5,
        bottom - height / 2,
        right - left,
      );
    }
    if (row.constants.length === 0) continue;
    const middle = view.y(row.top + row.ownHeight - LINE_HEIGHT / 2);
    const shown = row.constants.filter(({ table, first }) => !hidden[table.values[first]]);
    const words = shown.map(
      ({ table, first }) =>
        `${trace.values[table.values[first]].name} = ${formatLevel(table.levels[first])}`,
    );
    const isMatch = shown.some((track) => highlight?.has(track, track.first));
    context.fillStyle = css(isMatch ? theme.accent : theme.faint);
    writeWithin(context, words.join("     "), left + 5, middle, right - left - 8);
  }
}

/** @type {(row: Row) => number} */
const indentOf = (row) => 18 + INDENT * Math.min(row.depth, DEEPEST_INDENT);

/** @type {(trace: Trace, track: Track) => string} A variable's name, and its lane's scale. */
const labelOf = (trace, track) =>
  track.capacity.length > 0
    ? firstValue(trace, track).name
    : `${firstValue(trace, track).name} ${formatLevel(track.low)}–${formatLevel(track.high)}`;

/**
 * The width that the names of the rows would like.
 * @param {Scene} scene
 */
export function namesWidth({ rows, trace }) {
  let widest = 0;
  for (const row of rows.shown) {
    const variables = row.lanes.filter(({ track }) => track.table.kind === "variables");
    const names = variables.map(({ track }) => labelOf(trace, track));
    for (const name of [trace.containers[row.container].name, ...names]) {
      widest = Math.max(widest, indentOf(row) + name.length * 7 + 14);
    }
  }
  return widest;
}

/**
 * Names the rows, left of the plot. Of thin rows, only as many as can be read, and parents first.
 * @param {CanvasRenderingContext2D} context
 * @param {Scene} scene
 * @param {Row[]} rows
 * @param {number} width
 */
export function paintNames(context, { trace, theme, view, highlight, selection }, rows, width) {
  /** The lines of pixels that have text, from 20 above the plot. */
  const used = new Uint8Array(Math.ceil(view.height) + 40);
  const claim = (/** @type {number} */ y) => {
    const [top, bottom] = [Math.round(y) + 14, Math.round(y) + 25];
    return used[top] === 0 && used[bottom] === 0 && Boolean(used.fill(1, top, bottom + 1));
  };
  for (const row of [...rows].sort((a, b) => a.depth - b.depth)) {
    // The name of a tall row stays in sight while the row does.
    const line = Math.min(LINE_HEIGHT * view.scale, 33);
    const lowest = view.y(row.top + row.height) - line / 2;
    const y = Math.max(view.y(row.top) + line / 2, Math.min(7, line < 11 ? 7 : lowest));
    if (!claim(y)) continue;
    const x = indentOf(row) - width;
    const isMatch =
      highlight?.containers.has(row.container) || selection?.container === row.container;
    context.font = isMatch ? `bold ${FONT}` : FONT;
    context.fillStyle = css(isMatch ? theme.accent : theme.ink);
    writeWithin(context, trace.containers[row.container].name, x, y, -x - 6, 0.5);
    context.fillStyle = css(theme.faint);
    if (row.isParent) {
      const shape = row.isFolded ? "m-10 -4l5 4l-5 4z" : "m-12 -3l4 5l4 -5z";
      context.fill(new Path2D(`M${x} ${y}${shape}`));
    }
    context.font = SMALL_FONT;
    if (row.summary && row.height * view.scale > 32 && claim(y + 14)) {
      writeWithin(context, plural(row.members.length, "row"), x, y + 14, -x - 6);
    }
    for (const { track, offset, height } of row.lanes) {
      const at = view.y(row.top + offset + height) - 8;
      if (track.table.kind !== "variables" || height * view.scale < 12 || !claim(at)) continue;
      writeWithin(context, labelOf(trace, track), x + 8, at, -x - 12);
    }
  }
}

/**
 * The axis, above the plot. Where times would be long, they count from one written in the corner.
 * @param {CanvasRenderingContext2D} context
 * @param {Scene} scene
 * @param {number} cornerWidth
 */
export function paintAxis(context, { theme, view, stretch }, cornerWidth) {
  if (stretch) {
    const [left, right] = stretch.map((time) => clamp(view.x(time), 0, view.width));
    context.fillStyle = css(mix(theme.paper, theme.accent, 0.2));
    context.fillRect(left, -AXIS_HEIGHT, right - left, AXIS_HEIGHT);
    context.fillStyle = css(theme.accent);
    context.fillRect(left, -3, right - left, 3);
  }
  const { step, times } = view.ticks();
  const round = 10 ** Math.ceil(Math.log10(view.span) + 1);
  const isLong = Math.abs(view.start) / step > 1e5;
  const base = isLong ? Math.floor(view.start / round) * round : 0;
  const farthest = Math.max(Math.abs(view.start - base), Math.abs(view.end - base));
  context.font = SMALL_FONT;
  context.fillStyle = css(theme.faint);
  if (isLong) writeWithin(context, formatTime(base, round), 6 - cornerWidth, -13, cornerWidth - 10);
  for (const time of times) {
    const x = Math.round(view.x(time));
    const label = formatTime(time - base, step, farthest);
    context.fillRect(x, -8, 1, 8);
    if (x + context.measureText(label).width + 4 > view.width) continue;
    context.fillText(isLong ? `+${label}` : label, x + 4, -13);
  }
  context.fillStyle = css(theme.rule);
  context.fillRect(-cornerWidth, -1, cornerWidth + view.width, 1);
  context.fillRect(-1, -AXIS_HEIGHT, 1, AXIS_HEIGHT + view.height);
}
