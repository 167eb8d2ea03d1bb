// Which call a wait belongs to, and how much of a time a container spends not running.

/** @import { Mark, Place } from "./marks.js" */
/** @import { Pause, Trace } from "./trace.js" */
import { best, firstWhere, marksIn, overlapOf, placeOf, valueOf } from "./marks.js";
import { holdsPauses, isPause } from "./trace.js";

/** @type {(wait: Mark) => boolean} Merged waits have lost their causes. */
export const hasCause = ({ track, index }) => track.table.waitKinds[index] > 0;

/** @type {(wait: Mark) => number} */
export const causeOf = ({ track, index }) => track.table.causes[index];

/** @type {(trace: Trace, wait: Mark) => [string, string]} Its name, and what is yet to be done. */
export const kindOf = ({ waitKinds }, { track, index }) =>
  waitKinds[track.table.waitKinds[index] - 1];

/**
 * The call that a wait ends in. A loop of polls begins its wait before that call.
 * @param {Trace} trace
 * @param {Mark} wait
 */
export function callOf(trace, wait) {
  const { container, end } = placeOf(wait);
  const tracks = trace.containers[container].tracks.states;
  const candidates = tracks
    .filter((track) => track.type === wait.track.type)
    .flatMap((track) => {
      const { ends, values, merged } = track.table;
      const first = firstWhere(track.first, track.last, (index) => ends[index] >= end);
      const next = [first, first + 1].filter((index) => index < track.last && !merged[index]);
      return next.filter((it) => values[it] === valueOf(wait)).map((index) => ({ track, index }));
    });
  return best(candidates, (call) => -placeOf(call).end);
}

/**
 * The wait that a state ends, if any.
 * @param {Trace} trace
 * @param {Mark} state
 */
export function ownWait(trace, state) {
  const { container, end } = placeOf(state);
  for (const track of trace.containers[container].tracks.waits) {
    const index = firstWhere(track.first, track.last, (at) => track.table.ends[at] > end) - 1;
    const wait = { track, index };
    if (index < track.first || valueOf(wait) !== valueOf(state) || !hasCause(wait)) continue;
    if (callOf(trace, wait)?.index === state.index) return wait;
  }
  return null;
}

/**
 * The wait that takes up most of a place.
 * @param {Trace} trace
 * @param {Place} place
 */
export function longestWait(trace, { container, start, end }) {
  const waits = marksIn(trace.containers[container].tracks.waits, start, end);
  return best(waits, (wait) => (hasCause(wait) && overlapOf(wait, start, end)) || NaN);
}

/**
 * The wait that a mark is, ends, or has most of inside it.
 * @param {Trace} trace
 * @param {Mark} mark
 */
export function waitOf(trace, mark) {
  const { kind, merged } = mark.track.table;
  if (kind === "waits") return hasCause(mark) ? mark : null;
  if (kind !== "states" || merged[mark.index]) return null;
  return ownWait(trace, mark) ?? longestWait(trace, placeOf(mark));
}

/**
 * The innermost state of the program that a container is in. One that begins at `time` counts.
 * @param {Trace} trace
 * @param {number} container
 * @param {number} time
 */
export function stateAt(trace, container, time) {
  const tracks = trace.containers[container].tracks.states.filter((it) => !holdsPauses(trace, it));
  const states = [...marksIn(tracks, time, time)].reverse();
  return best(states, (state) => placeOf(state).start);
}

/**
 * The call that never returned, if a place reaches into one. The summary names a rank for its threads.
 * @param {Trace} trace
 * @param {Place} place
 */
export function stuckCall({ containers, runs, ticksPerSecond }, { container, end }) {
  const { run, actor, tracks } = containers[container];
  /** @type {(time: number) => boolean} */
  const beginsCall = (time) =>
    [...marksIn(tracks.states, time, time + 1 / ticksPerSecond)].some(
      (state) => Math.abs(placeOf(state).start - time) * ticksPerSecond < 1.5,
    );
  return runs[run].stuck.find(
    ({ place }) => place.container === actor && place.start < end && beginsCall(place.start),
  );
}

/**
 * For how long a container doesn't run during a place, by the reason.
 * @param {Trace} trace
 * @param {Place} place
 * @returns {Record<Pause | "stuck", number>}
 */
export function pausesIn(trace, place) {
  const { container, start, end } = place;
  const { states, waits } = trace.containers[container].tracks;
  const pauses = { waiting: 0, blocked: 0, ready: 0, suspended: 0, stuck: 0 };
  const recorded = states.filter((track) => holdsPauses(trace, track));
  /** @type {(from: number, to: number, sign: number) => void} */
  const addRecorded = (from, to, sign) => {
    for (const pause of marksIn(recorded, from, to)) {
      const role = /** @type {Pause} */ (trace.values[valueOf(pause)].role);
      pauses[role] += sign * overlapOf(pause, from, to);
    }
  };
  // A thread that is blocked while its call waits for another rank only counts as waiting.
  const addWait = (/** @type {Place} */ wait, /** @type {"waiting" | "stuck"} */ kind) => {
    const [from, to] = [Math.max(start, wait.start), Math.min(end, wait.end)];
    if (to <= from) return;
    pauses[kind] += to - from;
    addRecorded(from, to, -1);
  };
  addRecorded(start, end, 1);
  const stuck = stuckCall(trace, place);
  if (stuck) addWait(stuck.place, "stuck");
  for (const wait of marksIn(waits, start, Math.min(end, stuck?.place.start ?? end))) {
    const { role } = trace.values[valueOf(wait)];
    if (!isPause(role)) {
      addWait(placeOf(wait), "waiting");
      continue;
    }
    // From its wake-up to the end of its pause, a thread or a task is ready.
    const pause = hasCause(wait) ? callOf(trace, wait) : null;
    const ready = pause ? overlapOf(pause, Math.max(start, placeOf(wait).end), end) : 0;
    pauses[role] -= Math.max(0, ready);
    pauses.ready += Math.max(0, ready);
  }
  return pauses;
}
