// Paints the words: captions on marks, the names of rows, and the time axis.

/** @import { Roomy } from "./paint-lanes.js" */
/** @import { Row } from "./rows.js" */
/** @import { Scene } from "./scene.js" */
/** @import { Trace, Track } from "./trace.js" */
import { css, inkOn, mix } from "./colors.js";
import { clamp, formatLevel, formatTime } from "./format.js";
import { LINE_HEIGHT, ROW_GAP } from "./rows.js";
import { shareOf } from "./trace.js";

export const AXIS_HEIGHT = 26;
export const FONT = "12px system-ui, sans-serif";
const SMALL_FONT = "11px system-ui, sans-serif";
const INDENT = 12;
const DEEPEST_INDENT = 8;

/** @type {Map<string, number>} */
const textWidths = new Map();

/**
 * Writes as much of `text` as fits.
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {number} room
 * @returns {void}
 */
export function writeWithin(context, text, x, y, room) {
  if (textWidths.size > 10000) textWidths.clear();
  const key = context.font + text;
  const width = textWidths.get(key) ?? context.measureText(text).width;
  textWidths.set(key, width);
  if (width <= room) return context.fillText(text, x, y);
  // A cut name that starts so would show nothing else.
  if (/^P?MPI_./.test(text)) return writeWithin(context, text.replace(/^P?MPI_/, ""), x, y, room);
  const letters = [...text.slice(0, 1000)];
  const kept = Math.floor((room / width) * text.length - 1.5);
  if (kept >= 2) context.fillText(`${letters.slice(0, kept).join("")}…`, x, y, room);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Scene} scene
 * @param {Roomy[]} marks
 */
export function paintCaptions(context, { trace, theme, colors }, marks) {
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
      const y = bottom - share * (bottom - top - 3) + (share > 0.5 ? 9 : -9);
      // What is left of adding and subtracting is not worth a caption.
      const isZero = Math.abs(levels[index]) <= (track.high - track.low) * 1e-12;
      if (!isZero) writeWithin(context, formatLevel(levels[index]), left + 4, y, right - left - 7);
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
    if (row.lanes.length === 0 && bottom >= painted + 1) {
      painted = bottom;
      context.fillStyle = css(mix(theme.paper, theme.rule, 0.45));
      context.fillRect(left, bottom - height, Math.max(1, right - left), Math.max(1, height - 1));
    }
    if (height < 11 || row.constants.length === 0) continue;
    const shown = row.constants.filter(({ table, first }) => !hidden[table.values[first]]);
    const words = shown.map(
      ({ table, first }) =>
        `${trace.values[table.values[first]].name} = ${formatLevel(table.levels[first])}`,
    );
    const isMatch = shown.some((track) => highlight?.has(track, track.first));
    context.fillStyle = css(isMatch ? theme.accent : theme.faint);
    writeWithin(context, words.join("     "), left + 5, bottom - height / 2, right - left - 8);
  }
}

/** @type {(row: Row) => number} */
const indentOf = (row) => 18 + INDENT * Math.min(row.depth, DEEPEST_INDENT);

/** @type {(trace: Trace, track: Track) => string} A variable's name, and its lane's scale. */
const labelOf = ({ values }, { table, first, low, high }) =>
  `${values[table.values[first]].name} ${formatLevel(low)}–${formatLevel(high)}`;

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
 * Names the rows, left of the plot. Of thin rows, only as many as can be read.
 * @param {CanvasRenderingContext2D} context
 * @param {Scene} scene
 * @param {Row[]} rows
 * @param {number} width
 */
export function paintNames(context, { trace, theme, view, highlight }, rows, width) {
  let free = -Infinity;
  for (const row of rows) {
    // The name of a tall row stays in sight while the row does.
    const line = Math.min(LINE_HEIGHT * view.scale, 33);
    const lowest = view.y(row.top + row.height) - line / 2;
    const y = Math.max(view.y(row.top) + line / 2, Math.min(7, line < 11 ? 7 : lowest));
    if (y < free) continue;
    free = y + 13;
    const x = indentOf(row) - width;
    const isMatch = highlight?.containers.has(row.container);
    context.font = isMatch ? `bold ${FONT}` : FONT;
    context.fillStyle = css(isMatch ? theme.accent : theme.ink);
    writeWithin(context, trace.containers[row.container].name, x, y, -x - 6);
    context.fillStyle = css(theme.faint);
    if (row.isParent) {
      const shape = row.isFolded ? "m-10 -4l5 4l-5 4z" : "m-12 -3l4 5l4 -5z";
      context.fill(new Path2D(`M${x} ${y}${shape}`));
    }
    context.font = SMALL_FONT;
    for (const { track, offset, height } of row.lanes) {
      const at = view.y(row.top + offset + height) - 8;
      if (track.table.kind !== "variables" || at < free - 2 || at > view.height + 8) continue;
      free = at + 12;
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
export function paintAxis(context, { theme, view }, cornerWidth) {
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
