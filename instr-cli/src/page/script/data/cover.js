// Says quickly how much of any stretch of time some marks take up.

/** @import { Track } from "./marks.js" */
import { firstWhere, marksWithin } from "./marks.js";

export class Cover {
  /**
   * @param {Track[]} tracks
   * @param {number} start Only marks from here to `end` count.
   * @param {number} end
   * @param {(value: number) => boolean} counts
   */
  constructor(tracks, start, end, counts) {
    this.parts = tracks.flatMap((track) => {
      const { starts, ends, values } = track.table;
      const [first, last] = marksWithin(track, start, end);
      /** The time of the marks before each one. */
      const sums = new Float64Array(last - first + 1);
      for (let index = first; index < last; index++) {
        const length = counts(values[index]) ? ends[index] - starts[index] : 0;
        sums[index - first + 1] = sums[index - first] + length;
      }
      return sums[last - first] > 0 ? [{ starts, first, last, sums }] : [];
    });
  }

  /** @param {number} time */
  before(time) {
    let seconds = 0;
    for (const { starts, first, last, sums } of this.parts) {
      const begun = firstWhere(first, last, (index) => starts[index] >= time) - first;
      if (begun === 0) continue;
      seconds += Math.min(sums[begun], sums[begun - 1] + (time - starts[first + begun - 1]));
    }
    return seconds;
  }

  /**
   * @param {number} start
   * @param {number} end
   */
  within(start, end) {
    return this.parts.length > 0 ? this.before(end) - this.before(start) : 0;
  }
}
