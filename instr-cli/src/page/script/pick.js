// Finds what is under the pointer, and describes it.

/** @import { Details } from "./dom.js" */
/** @import { Arrow } from "./paint-arrows.js" */
/** @import { Scene } from "./scene.js" */
/** @import { Mark, Trace } from "./trace.js" */
import { clamp, formatBytes, formatCount, formatDuration, formatTime } from "./format.js";
import { firstWhere } from "./trace.js";

/** How many pixels the pointer may miss by. */
const REACH = 4;

/**
 * @param {Scene} scene
 * @param {number} y
 */
export function rowAt({ rows, view }, y) {
  return y < 0 ? undefined : rows.between(view.depthAt(y), view.depthAt(y)).at(0);
}

/**
 * @param {Scene} scene
 * @param {Arrow[]} arrows
 * @param {number} x
 * @param {number} y
 * @returns {Mark | null}
 */
export function markAt(scene, arrows, x, y) {
  const inLane = laneMarkAt(scene, x, y);
  // Where arrows are everywhere, the states under them must stay within reach.
  let nearest = !inLane ? REACH : arrows.length > 400 ? 0.5 : 2;
  let found = inLane;
  for (const arrow of arrows) {
    const { x0, y0, x1, y1 } = arrow;
    const [across, down] = [x1 - x0, y1 - y0];
    const along = clamp(
      ((x - x0) * across + (y - y0) * down) / (across ** 2 + down ** 2 || 1),
      0,
      1,
    );
    const miss = Math.hypot(x0 + along * across - x, y0 + along * down - y);
    if (miss < nearest) [nearest, found] = [miss, arrow];
  }
  return found;
}

/**
 * @param {Scene} scene
 * @param {number} x
 * @param {number} y
 * @returns {Mark | null}
 */
function laneMarkAt(scene, x, y) {
  const { view, hidden } = scene;
  const row = rowAt(scene, y);
  const depth = view.depthAt(y) - (row?.top ?? 0);
  const track = row?.lanes.find(({ offset, height }) => depth < offset + height)?.track;
  if (!track) return null;
  const { starts, ends, values } = track.table;
  const time = view.timeAt(x);
  const after = firstWhere(track.first, track.last, (index) => starts[index] > time);
  const miss = (/** @type {number} */ index) =>
    Math.max(view.x(starts[index]) - x, x - view.x(ends[index]), 0);
  const [index] = [after - 1, after]
    .filter((index) => index >= track.first && index < track.last && !hidden[values[index]])
    .sort((a, b) => miss(a) - miss(b));
  return index !== undefined && miss(index) <= REACH ? { track, index } : null;
}

/**
 * @param {Trace} trace
 * @param {Mark} mark
 * @returns {Details}
 */
export function describeMark(trace, { track, index }) {
  const { kind, starts, ends, values, extras, merged, levels } = track.table;
  const { name, type } = trace.values[values[index]];
  const container = trace.containers[track.container].name;
  /** @type {Details["facts"]} */
  const facts = [];
  if (kind === "variables")
    facts.push(["Value", String(levels[index])], ["Scale", `${track.low} to ${track.high}`]);
  else facts.push(["Type", type]);
  if (kind === "links")
    facts.push(["From", container], ["To", trace.containers[track.target].name]);
  else facts.push(["Container", container]);
  if (kind === "events") facts.push(["Time", exactTime(trace, starts[index])]);
  else facts.push(...interval(trace, starts[index], ends[index]));
  if (merged[index] > 0) {
    facts.push(["Aggregated", `stands for ${formatCount(merged[index])} near this time`]);
  }
  const fields = trace.extras[extras[index]].split("\0");
  for (let at = 0; at + 1 < fields.length; at += 2) {
    // SimGrid gives sizes in bytes on links, but in elements on states.
    const [field, text] = [fields[at], fields[at + 1]];
    const isBytes = kind === "links" && field === "Size" && Number(text) >= 1000;
    facts.push([field, isBytes ? `${text} (${formatBytes(Number(text))})` : text]);
  }
  return { title: name, facts };
}

/**
 * @param {Scene} scene
 * @param {number} container
 * @returns {Details}
 */
export function describeContainer({ trace, rows }, container) {
  const { name, type, parent, start, end } = trace.containers[container];
  /** @type {Details["facts"]} */
  const facts = [["Type", type]];
  if (parent !== 0) facts.push(["In", trace.containers[parent].name]);
  facts.push(...interval(trace, start, end));
  for (const { table, first } of rows.all[container].constants) {
    facts.push([trace.values[table.values[first]].name, String(table.levels[first])]);
  }
  return { title: name, facts };
}

/** @type {(trace: Trace, time: number) => string} */
const exactTime = (trace, time) => formatTime(time, 1 / trace.ticksPerSecond);

/** @type {(trace: Trace, start: number, end: number) => Details["facts"]} */
const interval = (trace, start, end) => [
  ["Start", exactTime(trace, start)],
  ["End", exactTime(trace, end)],
  [
    "Duration",
    formatDuration(Math.round((end - start) * trace.ticksPerSecond) / trace.ticksPerSecond),
  ],
];
