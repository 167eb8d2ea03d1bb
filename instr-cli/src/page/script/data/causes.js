// Follows one wait back to its root cause, by the rule of the summary's root causes: since the two
// were last in step, in what has the cause spent more time than the waiter?

/** @import { Mark, Place } from "./marks.js" */
/** @import { Trace } from "./trace.js" */
import { extentOf } from "./aggregates.js";
import { best, firstWhere, marksIn, overlapOf, placeOf } from "./marks.js";
import { Profiler } from "./profile.js";
import { causeOf, hasCause, kindOf, longestWait } from "./waits.js";

/** A longer chain of waits is cut off. */
const MOST_STEPS = 1000;
/** How many earlier waits are searched for the time at which two containers were in step. */
const MOST_EARLIER_WAITS = 200;

/**
 * @typedef {object} RootCause
 * @property {Place} place
 * @property {string | null} state Null for time outside all states.
 * @property {number} seconds How much longer it took than on the container that waited for it.
 * @property {Mark[]} chain The waits that lead to it, starting with the one that was asked about.
 * @property {Place[]} examined What the answer rests on.
 */

/**
 * @param {Trace} trace
 * @param {Mark} wait
 * @returns {RootCause}
 */
export function findRootCause(trace, wait) {
  /** @type {Place[]} */
  const examined = [];
  for (const chain = [wait]; ;) {
    const last = chain[chain.length - 1];
    const waiter = placeOf(last);
    const start = lastInStep(trace, last);
    const late = { container: causeOf(last), start, end: waiter.end };
    examined.push(late, { ...waiter, start });
    const own = timeSpent(trace, late);
    const usual = timeSpent(trace, { ...waiter, start, end: waiter.start });
    const excesses = [...own.work].map(([state, { seconds, place }]) => {
      return {
        state,
        place,
        chain,
        examined,
        seconds: seconds - (usual.work.get(state)?.seconds ?? 0),
      };
    });
    const greatest = /** @type {RootCause} */ (best(excesses, ({ seconds }) => seconds));
    const next = own.waiting - usual.waiting > greatest.seconds && longestWait(trace, late);
    const isNew = next && chain.every(({ index }) => index !== next.index);
    if (!next || !isNew || chain.length === MOST_STEPS) return greatest;
    chain.push(next);
  }
}

/**
 * When a waiter and its cause last met, in a collective or in a wait between the two. For threads
 * and tasks, only the time of the wait itself counts.
 * @param {Trace} trace
 * @param {Mark} wait
 */
function lastInStep(trace, wait) {
  const { container, start } = placeOf(wait);
  if (["thread", "task"].includes(kindOf(trace, wait)[0])) return start;
  const pair = [container, causeOf(wait)];
  let latest = Math.min(start, Math.max(...pair.map((it) => trace.containers[it].start)));
  for (const track of pair.flatMap((it) => trace.containers[it].tracks.waits)) {
    const { ends } = track.table;
    const after = firstWhere(track.first, track.last, (index) => ends[index] > start);
    const first = Math.max(track.first, after - MOST_EARLIER_WAITS);
    for (let index = after - 1; index >= first && ends[index] > latest; index--) {
      const earlier = { track, index };
      if (!hasCause(earlier)) {
        // They may have met anywhere in an aggregate.
        latest = Math.max(latest, extentOf(earlier).start);
        break;
      }
      const isMessage = /sender|receiver/.test(kindOf(trace, earlier)[0]);
      if (!isMessage || pair.includes(causeOf(earlier))) latest = ends[index];
    }
  }
  return latest;
}

/**
 * A container's time in waits, and the rest by its innermost state.
 * @param {Trace} trace
 * @param {Place} place
 */
function timeSpent(trace, place) {
  const { container, start, end } = place;
  let waiting = 0;
  for (const wait of marksIn(trace.containers[container].tracks.waits, start, end)) {
    waiting += overlapOf(wait, start, end);
  }
  /** @type {Map<string | null, {seconds: number, place: Place}>} */
  const work = new Map();
  let outside = end - start - waiting;
  for (const sum of Profiler.of(trace, [container], start, end).sums.values()) {
    const seconds = sum.self_seconds + sum.suspended_seconds - sum.wait_seconds - sum.awaited;
    work.set(sum.state, { seconds, place: sum.place });
    outside -= seconds;
  }
  work.set(null, { seconds: outside, place });
  return { waiting, work };
}
