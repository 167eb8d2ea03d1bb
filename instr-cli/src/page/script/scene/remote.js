// Fetches from `instr view --serve` what the page has only as aggregates. It sends `marks` when some
// have come, and `change` whenever it has something new to say.

/** @import { Marks, PackedMarks, Place } from "../data/marks.js" */
/** @import { Part } from "../data/splice.js" */
/** @import { Trace } from "../data/trace.js" */
import { aggregatesWithin } from "../data/aggregates.js";
import { KINDS, unpackMarks } from "../data/marks.js";
import { spliceMarks } from "../data/splice.js";

/** The server sends this many marks without aggregating them. */
const MOST_EXACT = 300_000;
/** More would take it too long to read. */
const MOST_READ = 4_000_000;
/** Once this many have been fetched, the page lets go of them and starts anew. */
const MOST_KEPT = 2_000_000;

/**
 * The containers of some places, from the first start to the last end.
 * @param {Place[]} places
 * @returns {Part}
 */
export const partAround = (places) => ({
  start: places.reduce((least, { start }) => Math.min(least, start), Infinity),
  end: places.reduce((most, { end }) => Math.max(most, end), -Infinity),
  rows: new Set(places.map(({ container }) => container)),
});

/** @type {(outer: Part, inner: Part) => boolean} */
const holdsPart = (outer, inner) =>
  outer.start <= inner.start &&
  outer.end >= inner.end &&
  [...inner.rows].every((it) => outer.rows.has(it));

export class Remote extends EventTarget {
  /** @param {Trace} trace */
  constructor(trace) {
    super();
    this.trace = trace;
    /** @type {Marks} The marks that came with the page. */
    this.overview = { ...trace };
    this.ranges = KINDS.flatMap((kind) => trace[kind].tracks.map((it) => ({ ...it })));
    /** @type {Part[]} Those of which the page has every mark. */
    this.exactParts = [];
    /** @type {Part | null} The last one that came aggregated. */
    this.coarsePart = null;
    this.kept = 0;
    this.pending = 0;
    this.failure = "";
    /** Requests go out one at a time. */
    this.queue = Promise.resolve(false);
  }

  /** @param {Part} part Whether the page has every mark of it. */
  has(part) {
    return this.trace.isExact || this.exactParts.some((exact) => holdsPart(exact, part));
  }

  /** @param {Part} part About how many states it has. Waits and links are seldom more. */
  sizeOf({ start, end, rows }) {
    const { containers, start: first, end: last } = this.trace;
    let size = 0;
    for (const container of rows) {
      const { states, events, variables } = containers[container].tracks;
      for (const track of states) {
        const { starts, ends, repeats } = track.table;
        const [from, to] = aggregatesWithin(track, start, end);
        const length = ends[to - 1] - starts[from];
        const share = length > end - start ? (end - start) / length : 1;
        for (let index = from; index < to; index++)
          size += (track.table.merged[index] ? repeats[index] + 1 : 1) * share;
      }
      for (const { table, first: from, last: to } of [...events, ...variables]) {
        const count = table.repeats.subarray(from, to).reduce((sum, it) => sum + it + 1, 0);
        size += count * Math.min(1, (end - start) / (last - first));
      }
    }
    return size;
  }

  /**
   * Fetches every mark of a part, unless they are too many. Resolves to whether any have come.
   * @param {Part} part
   */
  load(part) {
    return this.enqueue(() => {
      const wouldBeCoarse = this.coarsePart !== null && holdsPart(part, this.coarsePart);
      return this.has(part) || wouldBeCoarse || this.sizeOf(part) > MOST_EXACT ? null : part;
    });
  }

  /**
   * Fetches what is in view, with a margin if that is cheap, and aggregated if it is much.
   * @param {() => [Part, Part]} partsInView Without the margin, and with it.
   */
  follow(partsInView) {
    return this.enqueue(() => {
      const [seen, wider] = partsInView();
      if (this.has(seen)) return null;
      if (this.sizeOf(wider) <= MOST_EXACT / 2) return wider;
      const { coarsePart: coarse } = this;
      const isCloser =
        !coarse ||
        !holdsPart(coarse, seen) ||
        coarse.end - coarse.start > 2 * (seen.end - seen.start) ||
        coarse.rows.size > 2 * seen.rows.size;
      const size = this.sizeOf(seen);
      // The page came with a finer picture of a large share of the trace than the server would send.
      const all = this.trace.values.reduce((sum, { count }) => sum + count, 0);
      const isFiner =
        size <= MOST_EXACT || (size / all) * this.overview.states.starts.length < MOST_EXACT / 4;
      return isCloser && isFiner && size <= MOST_READ ? seen : null;
    });
  }

  /** @param {() => Part | null} choose It is asked when the request's turn has come. */
  enqueue(choose) {
    return (this.queue = this.queue.then(async () => {
      const part = choose();
      if (!part || part.rows.size === 0 || part.start > part.end) return false;
      this.report(1, "");
      try {
        this.add(part, await fetchPart(part));
        this.report(-1, "");
        return true;
      } catch (error) {
        this.report(-1, error instanceof TypeError ? "The server doesn't answer." : `${error}`);
        return false;
      }
    }));
  }

  /**
   * @param {number} requests
   * @param {string} failure
   */
  report(requests, failure) {
    this.pending += requests;
    this.failure = failure;
    this.dispatchEvent(new Event("change"));
  }

  /**
   * @param {Part} part
   * @param {Marks} fetched
   */
  add(part, fetched) {
    const { trace } = this;
    if (this.kept > MOST_KEPT) {
      Object.assign(trace, this.overview);
      const tracks = KINDS.flatMap((kind) => trace[kind].tracks);
      tracks.forEach((track, order) => Object.assign(track, this.ranges[order]));
      Object.assign(this, { kept: 0, exactParts: [], coarsePart: null });
    }
    spliceMarks(trace, fetched, part);
    this.kept += KINDS.reduce((sum, kind) => sum + fetched[kind].starts.length, 0);
    if (fetched.isExact) this.exactParts.push(part);
    else {
      this.coarsePart = part;
      this.exactParts = this.exactParts.filter((it) => it.end < part.start || it.start > part.end);
    }
    this.dispatchEvent(new Event("marks"));
  }
}

/** @param {Part} part */
async function fetchPart({ start, end, rows }) {
  const firsts = [...rows].filter((row) => !rows.has(row - 1));
  const ranges = firsts.map((first) => {
    let last = first;
    while (rows.has(last + 1)) last++;
    return `${first}-${last}`;
  });
  // The page's times are rounded, so it asks for a little more than it takes.
  const slack = Math.max(1e-9, Math.abs(end) * 1e-15);
  const response = await fetch(`marks?from=${start - slack}&to=${end + slack}&rows=${ranges}`);
  if (!response.ok) throw new Error(await response.text());
  return unpackMarks(/** @type {PackedMarks} */ (await response.json()));
}
