// The marks that a search finds, and their order.

/** @import { Mark, Track } from "../data/marks.js" */
/** @import { Query } from "../data/query.js" */
/** @import { Scene } from "../scene/scene.js" */
import { extentOf } from "../data/aggregates.js";
import { firstWhere } from "../data/marks.js";

/**
 * Visits the marks that are shown, with how many each stands for. A variable counts once.
 * @param {Track[]} tracks
 * @param {Uint8Array} hidden
 * @param {(track: Track, index: number, count: number) => void} visit
 */
function forEachShown(tracks, hidden, visit) {
  for (const track of tracks.filter(({ table }) => table.kind !== "waits")) {
    const { kind, values, repeats } = track.table;
    const last = kind === "variables" ? Math.min(track.first + 1, track.last) : track.last;
    for (let index = track.first; index < last; index++) {
      if (!hidden[values[index]])
        visit(track, index, kind === "variables" ? 1 : 1 + repeats[index]);
    }
  }
}

export class Matches {
  /**
   * @param {Scene} scene
   * @param {Query | null} query
   */
  constructor({ trace, hidden, remote }, query) {
    /** @type {Track[]} */
    this.tracks = [];
    /** @type {number[]} */
    this.indices = [];
    /** @type {number[]} */
    this.starts = [];
    /** @type {number[]} How many calls, links and so on each stands for. */
    this.counts = [];
    this.total = 0;
    /** How many of the total were found by name. Other searches can't look into aggregates. */
    this.named = 0;
    /** @type {{order: number[], before: number[]} | null} */
    this.sorted = null;
    if (!query) return;
    const tracks = [trace.states, trace.links, trace.events, trace.variables].flatMap(
      (it) => it.tracks,
    );
    forEachShown(tracks, hidden, (track, index, count) => {
      if (!query.isMatch(track, index)) return;
      const { starts, merged } = track.table;
      this.tracks.push(track);
      this.indices.push(index);
      this.starts.push(merged[index] ? extentOf({ track, index }).start : starts[index]);
      this.counts.push(count);
      if (!query.isNamed(track, index)) this.total += count;
    });
    // Fetched marks cut aggregates in parts whose counts are estimates.
    forEachShown(remote?.ranges ?? tracks, hidden, (track, index, count) => {
      if (query.isNamed(track, index)) this.named += count;
    });
    this.total += this.named;
  }

  /** Their places in time order, and how many come before each. Sorting waits until it is needed. */
  get inOrder() {
    if (!this.sorted) {
      const order = [...this.starts.keys()].sort((a, b) => this.starts[a] - this.starts[b]);
      const before = [0];
      for (const at of order) before.push(before[before.length - 1] + this.counts[at]);
      this.sorted = { order, before };
    }
    return this.sorted;
  }

  /**
   * How many come before a time. Of those at that time, the ones before a mark count too.
   * @param {number} time
   * @param {Mark | null} mark
   */
  rankOf(time, mark) {
    const { order } = this.inOrder;
    return firstWhere(0, order.length, (rank) => {
      const at = order[rank];
      const tie = mark
        ? this.tracks[at].order - mark.track.order || this.indices[at] - mark.index
        : 0;
      return (this.starts[at] - time || tie) >= 0;
    });
  }

  /** @param {number} rank */
  markAt(rank) {
    const at = this.inOrder.order[rank];
    return { track: this.tracks[at], index: this.indices[at] };
  }
}
