// Puts marks that were fetched for a part of the trace in the place of those that the page had there.

/** @import { Kind, Marks, Table, Track } from "./marks.js" */
import { aggregateAround, aggregatesWithin } from "./aggregates.js";
import { KINDS, PLAIN_COLUMNS, blankTable, firstWhere, marksWithin } from "./marks.js";

/** @typedef {{start: number, end: number, rows: Set<number>}} Part Some containers during a time. */

/**
 * Marks `first` to `last - 1` of a table. With `into`, they are an aggregate that shrinks to those times.
 * @typedef {{table: Table, first: number, last: number, into?: [number, number]}} Piece
 */

const COLUMNS = /** @type {const} */ (["starts", "ends", "levels", ...PLAIN_COLUMNS]);

/** @type {(track: Track) => string} */
const identityOf = ({ container, target, type, depth }) =>
  `${container} ${target} ${type} ${depth}`;

/**
 * The tracks stay the same objects, but get new tables, so earlier indices mean nothing afterwards.
 * @param {Marks} marks
 * @param {Marks} fetched
 * @param {Part} part
 */
export function spliceMarks(marks, fetched, part) {
  for (const kind of KINDS) {
    const { extras, sites } = fetched[kind];
    for (let index = 0; index < extras.length; index++) {
      if (extras[index]) extras[index] += marks.extras.length;
      if (sites[index]) sites[index] += marks.sites.length;
    }
    const others = new Map(fetched[kind].tracks.map((track) => [identityOf(track), track]));
    const pieces = marks[kind].tracks.map((track) => {
      if (!part.rows.has(track.container) && !part.rows.has(track.target)) return [{ ...track }];
      const other = others.get(identityOf(track));
      track.longest = Math.max(track.longest, other?.longest ?? 0);
      const split = kind === "states" || kind === "waits" ? splitSpans : splitPoints;
      return split(track, other, part);
    });
    marks[kind] = joinPieces(kind, marks[kind].tracks, pieces);
  }
  marks.extras = marks.extras.concat(fetched.extras);
  marks.sites = marks.sites.concat(fetched.sites);
  marks.ticksPerSecond = Math.max(marks.ticksPerSecond, fetched.ticksPerSecond);
}

/**
 * The states or waits that touch the part are replaced. Aggregates keep what lies beside the new ones.
 * @param {Track} own
 * @param {Track | undefined} other
 * @param {Part} part
 * @returns {Piece[]}
 */
function splitSpans(own, other, { start, end }) {
  /** @type {Piece[]} */
  const middle = [];
  let [left, right] = [start, end];
  const [from, to] = other ? aggregatesWithin(other, start, end) : [0, 0];
  if (other && from < to) {
    middle.push({ table: other.table, first: from, last: to });
    left = Math.min(left, other.table.starts[from]);
    right = Math.max(right, other.table.ends[to - 1]);
  }
  const { table } = own;
  let [first, last] = aggregatesWithin(own, left, right);
  // A neighbour that only touches the new marks stays.
  while (first < last && !table.merged[first] && table.ends[first] < start) first++;
  while (first < last && !table.merged[last - 1] && table.starts[last - 1] > end) last--;
  if (first < last && table.merged[first] && table.starts[first] < left) {
    const [, after] = aggregateAround(own, first);
    middle.unshift({ table, first, last: after, into: [table.starts[first], left] });
  }
  if (first < last && table.merged[last - 1] && table.ends[last - 1] > right) {
    const [before] = aggregateAround(own, last - 1);
    middle.push({ table, first: before, last, into: [right, table.ends[last - 1]] });
  }
  return [
    { table, first: own.first, last: first },
    ...middle,
    { table, first: last, last: own.last },
  ];
}

/**
 * The links, events or levels that start in the part are replaced. So is the level that holds at its start.
 * @param {Track} own
 * @param {Track | undefined} other
 * @param {Part} part
 * @returns {Piece[]}
 */
function splitPoints(own, other, { start, end }) {
  const { table } = own;
  const isLevel = table.kind === "variables";
  if (isLevel && !other) return [{ ...own }];
  const left =
    isLevel && other
      ? Math.min(start, other.table.starts[marksWithin(other, start, end)[0]])
      : start;
  /** @type {(track: Track) => {table: Table, first: number, last: number}} */
  const within = ({ table, first, last }) => ({
    table,
    first: firstWhere(first, last, (index) => table.starts[index] >= left),
    last: firstWhere(first, last, (index) => table.starts[index] > end),
  });
  const { first, last } = within(own);
  const middle = other ? [within(other)] : [];
  return [
    { table, first: own.first, last: first },
    ...middle,
    { table, first: last, last: own.last },
  ];
}

/**
 * @param {Kind} kind
 * @param {Track[]} tracks
 * @param {Piece[][]} pieces Those of each track.
 */
function joinPieces(kind, tracks, pieces) {
  const size = pieces.flat().reduce((sum, { first, last }) => sum + last - first, 0);
  const table = { ...blankTable(kind, size), tracks };
  /** @type {(Piece & {at: number})[]} Neighbours are copied at once. */
  const copies = [];
  let at = 0;
  const ends = tracks.map((track) => track.table.ends[track.last - 1]);
  for (const [number, track] of tracks.entries()) {
    const start = at;
    for (const { table: source, first, last, into } of pieces[number]) {
      const previous = copies.at(-1);
      if (previous?.table === source && previous.last === first && !into && !previous.into) {
        previous.last = last;
      } else copies.push({ table: source, first, last, into, at });
      at += last - first;
    }
    Object.assign(track, { table, first: start, last: at });
  }
  for (const copy of copies) copyPiece(copy, table);
  for (const [number, { first, last }] of kind === "variables" ? tracks.entries() : []) {
    table.ends.set(table.starts.subarray(first + 1, last), first);
    table.ends[last - 1] = ends[number];
  }
  return table;
}

/**
 * @param {Piece & {at: number}} piece
 * @param {Table} target
 */
function copyPiece({ table, first, last, into, at }, target) {
  for (const column of COLUMNS) {
    if (table[column].length > 0) target[column].set(table[column].subarray(first, last), at);
  }
  if (!into) return;
  const start = table.starts[first];
  const share = (into[1] - into[0]) / (table.ends[last - 1] - start);
  for (let index = at; index < at + last - first; index++) {
    for (const times of [target.starts, target.ends]) {
      times[index] = Math.min(into[1], into[0] + (times[index] - start) * share);
    }
    target.repeats[index] = (target.repeats[index] + 1) * share - 1;
  }
}
