// An aggregate stands for the states or the waits of a lane in one stretch of time. It has a mark for
// each value, as long as that value's time. Their order within it means nothing.

/** @import { Mark, Place, Track } from "./marks.js" */
import { marksWithin, placeOf } from "./marks.js";

const CONTINUES = 2;

/**
 * The range of the aggregate that a mark is part of, or of that mark alone.
 * @param {Track} track
 * @param {number} index
 * @returns {[number, number]}
 */
export function aggregateAround({ table: { merged }, first, last }, index) {
  let [from, to] = [index, index + 1];
  while (from > first && merged[from] === CONTINUES) from--;
  while (to < last && merged[to] === CONTINUES) to++;
  return [from, to];
}

/**
 * Like `marksWithin`, but with the whole of each aggregate that touches the window.
 * @param {Track} track
 * @param {number} start
 * @param {number} end
 * @returns {[number, number]}
 */
export function aggregatesWithin(track, start, end) {
  const { merged } = track.table;
  let [first, last] = marksWithin(track, start, end);
  while (first < track.last && merged[first] === CONTINUES) first--;
  while (last < track.last && merged[last] === CONTINUES) last++;
  return [first, last];
}

/**
 * Where a mark is known to lie: in its own place, or somewhere in that of its aggregate.
 * @param {Mark} mark
 * @returns {Place}
 */
export function extentOf(mark) {
  const { track, index } = mark;
  if (!track.table.merged[index]) return placeOf(mark);
  const [first, last] = aggregateAround(track, index);
  const { end } = placeOf({ track, index: last - 1 });
  return { ...placeOf({ track, index: first }), end };
}

/**
 * The aggregates of a track that touch a time window.
 * @param {Track} track
 * @param {number} start
 * @param {number} end
 */
export function* aggregatesIn(track, start, end) {
  const { starts, ends, merged } = track.table;
  const [first, last] = aggregatesWithin(track, start, end);
  for (let index = first; index < last; index++) {
    if (!merged[index]) continue;
    const [from, to] = aggregateAround(track, index);
    yield { first: from, last: to, start: starts[from], end: ends[to - 1] };
    index = to - 1;
  }
}

/** @type {(trace: import("./trace.js").Trace, place: Place) => boolean} */
export function hasAggregates({ containers }, { container, start, end }) {
  const { states, waits } = containers[container].tracks;
  const all = [...states, ...waits].flatMap((track) => [...aggregatesIn(track, start, end)]);
  return all.some((aggregate) => aggregate.start < end && aggregate.end > start);
}

/**
 * Stacks the marks of an aggregate by their values. Returns where each begins and ends, from 0 to 1.
 * @param {Track} track
 * @param {number} first
 * @param {number} last
 */
export function stackAggregate({ table: { starts, ends, values } }, first, last) {
  const indices = Array.from({ length: last - first }, (_, at) => first + at);
  const whole = ends[last - 1] - starts[first] || 1;
  const slots = indices.map(() => [0, 0]);
  let level = 0;
  for (const index of indices.sort((a, b) => values[a] - values[b])) {
    slots[index - first] = [level, (level += (ends[index] - starts[index]) / whole)];
  }
  return slots;
}

/**
 * Visits the marks in a window, each with the time that it is spread over and its share of that.
 * @param {Track} track
 * @param {number} start
 * @param {number} end
 * @param {(index: number, start: number, end: number, share: number) => void} visit
 */
export function forEachSpread(track, start, end, visit) {
  const { starts, ends, merged } = track.table;
  const [first, last] = aggregatesWithin(track, start, end);
  for (let index = first, from = 0, to = 0; index < last; index++) {
    if (merged[index] !== CONTINUES) {
      from = starts[index];
      to = ends[merged[index] ? aggregateAround(track, index)[1] - 1 : index];
    }
    visit(index, from, to, (ends[index] - starts[index]) / (to - from || 1));
  }
}
