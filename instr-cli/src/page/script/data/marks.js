// The marks as `packing.rs` wrote them, and the typed arrays that they are unpacked into.

/** @typedef {"states" | "waits" | "links" | "events" | "variables"} Kind */

/** @type {Kind[]} */
export const KINDS = ["states", "waits", "links", "events", "variables"];

/** @typedef {{function: string, file: string, line: number, isCaller: boolean}} Site */

/**
 * A column that is missing is all zeros.
 * @typedef {object} PackedTable
 * @property {{container: number, target: number, kind: number, depth: number, size: number}[]} tracks
 * @property {number[]} steps Ticks from the previous mark's start.
 * @property {number[]} lengths
 * @property {number[]} values
 * @property {number[]} [extras]
 * @property {number[]} [repeats]
 * @property {number[]} [merged]
 * @property {number[]} [sites]
 * @property {number[]} [waitKinds]
 * @property {number[]} [causes]
 * @property {(number | null)[]} levels
 */

/**
 * What the marks refer to by number. The first of each list is empty.
 * @typedef {object} Referents
 * @property {number} ticksPerSecond
 * @property {boolean} isExact Whether nothing is aggregated.
 * @property {string[]} extras Names and values in turn, with NULs between.
 * @property {Site[]} sites
 */

/** @typedef {Referents & Record<Kind, PackedTable>} PackedMarks */
/** @typedef {Referents & Record<Kind, Table>} Marks */

/**
 * All marks of one kind, track after track.
 * @typedef {object} Table
 * @property {Kind} kind
 * @property {Track[]} tracks
 * @property {Float64Array} starts
 * @property {Float64Array} ends
 * @property {Uint32Array} values A wait has that of its call.
 * @property {Uint32Array} extras
 * @property {Float64Array} repeats One less than how many marks or calls this one stands for.
 * @property {Uint8Array} merged 0 if it is as the trace has it. 1 begins an aggregate, and 2 continues one.
 * @property {Uint32Array} sites
 * @property {Uint8Array} waitKinds Counted from 1. 0 is a wait whose cause was lost in merging.
 * @property {Uint32Array} causes The containers that are waited for.
 * @property {Float64Array} levels What a variable is.
 */

/**
 * Marks `first` to `last - 1` of a table, by start. Only links overlap.
 * @typedef {object} Track
 * @property {Table} table
 * @property {number} order Its place among the tracks of all kinds.
 * @property {number} container
 * @property {number} target Where links lead.
 * @property {number} type A number for the type of a lane, or for the value of links.
 * @property {number} depth
 * @property {number} first
 * @property {number} last
 * @property {number} longest
 * @property {number} low The least of 0 and a variable's levels.
 * @property {number} high
 * @property {Track[]} capacity The variables whose product is the most that this one can be.
 */

/** @typedef {{track: Track, index: number}} Mark */
/** @typedef {{container: number, start: number, end: number}} Place */

/**
 * @param {PackedMarks} packed
 * @returns {Marks}
 */
export function unpackMarks(packed) {
  const { ticksPerSecond, isExact, extras, sites } = packed;
  const tables = KINDS.map((kind) => unpackTable(kind, packed[kind], ticksPerSecond));
  tables.flatMap((table) => table.tracks).forEach((track, order) => (track.order = order));
  const [states, waits, links, events, variables] = tables;
  const marks = { ticksPerSecond, isExact, extras, sites, states, waits, links, events, variables };
  addWrittenSites(marks);
  return marks;
}

/**
 * @param {Kind} kind
 * @param {number} size
 * @returns {Table}
 */
export function blankTable(kind, size) {
  const sizeIn = (/** @type {Kind} */ owner) => (kind === owner ? size : 0);
  return {
    kind,
    tracks: [],
    starts: new Float64Array(size),
    ends: new Float64Array(size),
    values: new Uint32Array(size),
    extras: new Uint32Array(size),
    repeats: new Float64Array(size),
    merged: new Uint8Array(size),
    sites: new Uint32Array(size),
    waitKinds: new Uint8Array(sizeIn("waits")),
    causes: new Uint32Array(sizeIn("waits")),
    levels: new Float64Array(sizeIn("variables")),
  };
}

/** The columns that are packed as they are. */
export const PLAIN_COLUMNS = /** @type {const} */ ([
  "values",
  "extras",
  "repeats",
  "merged",
  "sites",
  "waitKinds",
  "causes",
]);

/**
 * @param {Kind} kind
 * @param {PackedTable} packed
 * @param {number} ticksPerSecond
 */
function unpackTable(kind, packed, ticksPerSecond) {
  const table = blankTable(kind, packed.steps.length);
  for (const column of PLAIN_COLUMNS) table[column].set(packed[column] ?? []);
  table.levels.set(packed.levels.map((level) => level ?? NaN));
  let index = 0;
  let ticks = 0;
  for (const { container, target, kind: type, depth, size } of packed.tracks) {
    const [first, last] = [index, index + size];
    let [longest, low, high] = [0, 0, 0];
    for (; index < last; index++) {
      ticks += packed.steps[index];
      table.starts[index] = ticks / ticksPerSecond;
      table.ends[index] = (ticks + packed.lengths[index]) / ticksPerSecond;
      longest = Math.max(longest, Math.abs(table.ends[index] - table.starts[index]));
      if (kind !== "variables") continue;
      if (table.levels[index] < low) low = table.levels[index];
      if (table.levels[index] > high) high = table.levels[index];
    }
    // prettier-ignore
    table.tracks.push({
      table, order: 0, container, target, type, depth, first, last, longest, low, high, capacity: [],
    });
  }
  return table;
}

/**
 * Gives a site to each state whose extra data has a file and a line, as `call-location` writes them.
 * @param {Marks} marks
 */
function addWrittenSites({ extras, sites, states }) {
  /** @type {Map<string, number>} */
  const numbers = new Map();
  const siteOfExtra = extras.map((extra) => {
    const match = /(?:^|\0)(Fname\0([^\0]+)\0Lnumber\0(\d+)\0)/.exec(extra);
    if (!match) return 0;
    const [, key, file, line] = match;
    if (!numbers.has(key)) {
      numbers.set(key, sites.push({ function: "", file, line: Number(line), isCaller: false }) - 1);
    }
    return numbers.get(key) ?? 0;
  });
  if (numbers.size === 0) return;
  states.extras.forEach((extra, index) => (states.sites[index] ||= siteOfExtra[extra]));
}

/**
 * The first index from `low` on that passes, or `high`. All that follow one that passes must pass.
 * @param {number} low
 * @param {number} high
 * @param {(index: number) => boolean} passes
 */
export function firstWhere(low, high, passes) {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * The range of a track's marks that touch a time window. For links it may hold a few more.
 * @param {Track} track
 * @param {number} start
 * @param {number} end
 * @returns {[number, number]}
 */
export function marksWithin({ table, first, last, longest }, start, end) {
  const { starts, ends } = table;
  if (table.kind === "links") {
    const from = firstWhere(first, last, (index) => starts[index] >= start - longest);
    return [from, firstWhere(from, last, (index) => starts[index] > end + longest)];
  }
  const from = firstWhere(first, last, (index) => ends[index] >= start);
  return [from, firstWhere(from, last, (index) => starts[index] > end)];
}

/**
 * The marks of some tracks that touch a time window.
 * @param {Track[]} tracks
 * @param {number} start
 * @param {number} end
 * @returns {Generator<Mark>}
 */
export function* marksIn(tracks, start, end) {
  for (const track of tracks) {
    const [first, last] = marksWithin(track, start, end);
    for (let index = first; index < last; index++) yield { track, index };
  }
}

/**
 * @param {Mark} mark
 * @returns {Place}
 */
export function placeOf({ track, index }) {
  const [start, end] = [track.table.starts[index], track.table.ends[index]];
  return { container: track.container, start: Math.min(start, end), end: Math.max(start, end) };
}

/** @type {(mark: Mark) => number} */
export const valueOf = ({ track, index }) => track.table.values[index];

/** @type {(mark: Mark, start: number, end: number) => number} Negative if they don't touch. */
export const overlapOf = ({ track: { table }, index }, start, end) =>
  Math.min(end, table.ends[index]) - Math.max(start, table.starts[index]);

/**
 * The first of the items with the greatest score.
 * @template T
 * @param {Iterable<T>} items
 * @param {(item: T) => number} scoreOf Return NaN to pass an item over.
 */
export function best(items, scoreOf) {
  /** @type {T | null} */
  let found = null;
  let most = -Infinity;
  for (const item of items) {
    const score = scoreOf(item);
    if (score > most) [found, most] = [item, score];
  }
  return found;
}
