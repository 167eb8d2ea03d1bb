// The durations of one state's calls.

/** @import { Place, Track } from "./marks.js" */
/** @import { Trace } from "./trace.js" */
import { marksWithin } from "./marks.js";

/** @typedef {Place & {track: Track | null, extra: string, seconds: number}} Call */
/** @typedef {{seconds: number, count: number}} Sample Some calls of one duration. */
/** @typedef {{from: number, to: number, count: number}} Bin */

const BINS = 48;
/** Durations that differ by more than this factor get a logarithmic axis. */
const LOGARITHMIC_FROM = 8;

/**
 * The calls of a value that touch a stretch, with their whole durations. Aggregates only give
 * samples, at their mean duration.
 * @param {Trace} trace
 * @param {number[]} containers
 * @param {number} value
 * @param {[number, number]} times
 */
export function callsOfValue(trace, containers, value, times) {
  const { starts, ends, values, repeats, merged, extras } = trace.states;
  /** @type {(Call & Sample)[]} */
  const calls = [];
  /** @type {Sample[]} */
  const aggregates = [];
  for (const track of containers.flatMap((it) => trace.containers[it].tracks.states)) {
    const [first, last] = marksWithin(track, ...times);
    for (let index = first; index < last; index++) {
      if (values[index] !== value) continue;
      const [start, end, count] = [starts[index], ends[index], repeats[index] + 1];
      if (end > start && (end === times[0] || start === times[1])) continue;
      const seconds =
        Math.round((end - start) * trace.ticksPerSecond) / trace.ticksPerSecond / count;
      const [{ container }, extra] = [track, trace.extras[extras[index]]];
      if (merged[index]) aggregates.push({ seconds, count });
      else calls.push({ container, start, end, track, extra, seconds, count });
    }
  }
  return { calls, aggregates };
}

/**
 * The histogram that the command has made of all calls.
 * @param {Trace} trace
 * @param {number} value
 * @param {number} run
 * @returns {Sample[]}
 */
export function samplesOfRun({ values, binsPerDecade }, value, run) {
  const bins = Object.entries(values[value].totals[run].histogram);
  return bins.map(([bin, count]) => ({ seconds: 10 ** (Number(bin) / binsPerDecade), count }));
}

/** Samples in the order of their durations, and in bins. */
export class Distribution {
  /** @param {Sample[]} samples There must be one. */
  constructor(samples) {
    this.samples = [...samples].sort((a, b) => a.seconds - b.seconds);
    this.count = samples.reduce((sum, { count }) => sum + count, 0);
    this.most = this.samples[samples.length - 1].seconds;
    const positive = this.samples.find(({ seconds }) => seconds > 1e-30)?.seconds ?? 0;
    this.isLogarithmic = this.most > LOGARITHMIC_FROM * positive;
    this.least = this.isLogarithmic ? positive : this.samples[0].seconds;
    const length = this.most > this.least ? BINS : 1;
    /** @type {Bin[]} */
    this.bins = Array.from({ length }, (_, at) => {
      return { from: this.secondsAt(at / length), to: this.secondsAt((at + 1) / length), count: 0 };
    });
    this.bins[0].from = this.samples[0].seconds;
    for (const { seconds, count } of samples) this.binOf(seconds).count += count;
  }

  /** @param {number} share Of the axis. */
  secondsAt(share) {
    const { least, most } = this;
    return this.isLogarithmic ? least * (most / least) ** share : least + (most - least) * share;
  }

  /** @param {number} seconds */
  binOf(seconds) {
    const { least, most, bins } = this;
    const share = this.isLogarithmic
      ? Math.log(seconds / least) / Math.log(most / least)
      : (seconds - least) / (most - least);
    return bins[Math.max(0, Math.min(bins.length - 1, Math.floor(share * bins.length) || 0))];
  }

  /** @param {number} share The least duration that this share of the calls don't exceed. */
  percentile(share) {
    let seen = 0;
    return this.samples.find(({ count }) => (seen += count) >= share * this.count)?.seconds ?? 0;
  }
}
