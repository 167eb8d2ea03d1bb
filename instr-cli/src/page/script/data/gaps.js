// A rank's work between two calls of a real MPI, which the summary names like a state.

/** @import { Track } from "./marks.js" */
/** @import { Trace } from "./trace.js" */
import { firstWhere } from "./marks.js";
import { sourceOf } from "./trace.js";

/**
 * The summary's name for the time between two calls of a real MPI, or null.
 * @param {Trace} trace
 * @param {number} before
 * @param {number} after
 */
export function nameOfGap({ sites, values, states }, before, after) {
  const isCall = (/** @type {number} */ index) => sites[states.sites[index]].isCaller;
  if (before < 0 || !isCall(before) || !isCall(after)) return null;
  if (states.ends[before] >= states.starts[after]) return null;
  const [from, to] = [before, after].map((index) => {
    const [site, { name }] = [sites[states.sites[index]], values[states.values[index]]];
    if (site.file) return sourceOf(site).replace(/^.*\//, "");
    if (name.endsWith(` in ${site.function}`)) return name;
    return `${name} in ${site.function.split("(")[0] || site.function}`;
  });
  return `work from ${from} to ${to}`;
}

/** @type {(trace: Trace, track: Track, index: number) => string | null} */
export const nameOfGapBefore = (trace, track, index) =>
  track.table === trace.states && track.depth === 0 && index > track.first
    ? nameOfGap(trace, index - 1, index)
    : null;

/**
 * The gap that a container is in at a time, or null.
 * @param {Trace} trace
 * @param {number} container
 * @param {number} time
 */
export function gapAt(trace, container, time) {
  const { starts, ends } = trace.states;
  for (const track of trace.containers[container].tracks.states) {
    const index = firstWhere(track.first, track.last, (at) => starts[at] > time);
    const name =
      index < track.last && ends[index - 1] < time && nameOfGapBefore(trace, track, index);
    if (name) return { name, container, start: ends[index - 1], end: starts[index] };
  }
  return null;
}
