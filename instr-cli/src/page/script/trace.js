// The trace as `document.rs` wrote it, and the typed arrays that it is unpacked into.

/** @typedef {"states" | "links" | "events" | "variables"} Kind */

/**
 * What the legend lists: a value of a state, link or event type, or a variable.
 * @typedef {object} Value
 * @property {Kind} kind
 * @property {string} name
 * @property {string} type
 * @property {Rgb | null} color Null if the trace gives it none.
 * @property {number} count
 * @property {number} seconds
 */

/** @typedef {[number, number, number]} Rgb From 0 to 255. */

/**
 * Containers come parents first, in the order of the rows. The first is the root.
 * @typedef {{name: string, type: string, parent: number, start: number, end: number}} Container
 */

/** @typedef {{container: number, start: number, end: number}} Place */
/** @typedef {{text: string, place: Place | null}} Finding */
/** @typedef {{from: number, to: number, messages: number, bytes: number | null}} Traffic */

/**
 * @typedef {object} About
 * @property {string} name
 * @property {number} start
 * @property {number} end
 * @property {number} ticksPerSecond
 * @property {string[]} notices
 * @property {Container[]} containers
 * @property {Value[]} values
 * @property {string[]} extras Names and values in turn, with NULs between. The first is empty.
 * @property {Finding[]} findings
 * @property {Traffic[]} traffic
 * @property {Place[]} criticalPath In time order.
 */

/**
 * @typedef {object} PackedTable
 * @property {[number, number, number][]} tracks Container, target and number of marks.
 * @property {number[]} steps Ticks from the previous mark's start.
 * @property {number[]} lengths
 * @property {number[]} values
 * @property {number[]} extras
 * @property {number[]} merged
 * @property {(number | null)[]} levels
 */

/**
 * All marks of one kind, track after track.
 * @typedef {object} Table
 * @property {Kind} kind
 * @property {Track[]} tracks
 * @property {Float64Array} starts
 * @property {Float64Array} ends
 * @property {Uint32Array} values
 * @property {Uint32Array} extras
 * @property {Float64Array} merged How many marks this one stands for, or 0 if it is exact.
 * @property {Float64Array} levels What a variable is.
 */

/**
 * Marks `first` to `last - 1` of a table, by start. Only links overlap.
 * @typedef {object} Track
 * @property {Table} table
 * @property {number} container
 * @property {number} target Where links lead.
 * @property {number} first
 * @property {number} last
 * @property {number} longest
 * @property {number} low The least of 0 and a variable's levels.
 * @property {number} high
 */

/** @typedef {{track: Track, index: number}} Mark */
/** @typedef {About & Record<Kind, Table>} Trace */

/**
 * @param {string} base64
 * @returns {Promise<Trace>}
 */
export async function loadTrace(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  const inflated = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  /** @type {About & Record<Kind, PackedTable>} */
  const packed = await new Response(inflated).json();
  const table = (/** @type {Kind} */ kind) => unpack(kind, packed[kind], packed.ticksPerSecond);
  return {
    ...packed,
    states: table("states"),
    links: table("links"),
    events: table("events"),
    variables: table("variables"),
  };
}

/**
 * @param {Kind} kind
 * @param {PackedTable} packed
 * @param {number} ticksPerSecond
 */
function unpack(kind, packed, ticksPerSecond) {
  /** @type {Table} */
  const table = {
    kind,
    tracks: [],
    starts: new Float64Array(packed.steps.length),
    ends: new Float64Array(packed.steps.length),
    values: new Uint32Array(packed.values),
    extras: new Uint32Array(packed.extras),
    merged: new Float64Array(packed.merged),
    levels: new Float64Array(packed.levels.map((level) => level ?? NaN)),
  };
  let index = 0;
  let ticks = 0;
  for (const [container, target, size] of packed.tracks) {
    const last = index + size;
    const track = { table, container, target, first: index, last, longest: 0, low: 0, high: 0 };
    for (; index < last; index++) {
      ticks += packed.steps[index];
      table.starts[index] = ticks / ticksPerSecond;
      table.ends[index] = (ticks + packed.lengths[index]) / ticksPerSecond;
      track.longest = Math.max(track.longest, Math.abs(table.ends[index] - table.starts[index]));
      if (kind !== "variables") continue;
      if (table.levels[index] < track.low) track.low = table.levels[index];
      if (table.levels[index] > track.high) track.high = table.levels[index];
    }
    table.tracks.push(track);
  }
  return table;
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
 * @param {Mark} mark
 * @returns {Place}
 */
export function placeOf({ track, index }) {
  const [start, end] = [track.table.starts[index], track.table.ends[index]];
  return { container: track.container, start: Math.min(start, end), end: Math.max(start, end) };
}

/**
 * How high a level is in its variable's lane, from 0 to 1.
 * @type {(track: Track, level: number) => number}
 */
export const shareOf = ({ low, high }, level) => (level - low) / (high - low || 1);
