// The steps that lead from a wait to what it waited for, and on to its root cause.

/** @import { Mark, Place } from "../data/marks.js" */
/** @import { Trace } from "../data/trace.js" */
/** @import { Scene } from "./scene.js" */
/** @import { Selection } from "./selection.js" */
import { hasAggregates } from "../data/aggregates.js";
import { findRootCause } from "../data/causes.js";
import { exactDuration, explainWait, whoIs } from "../data/describe.js";
import { best, marksIn, placeOf, valueOf } from "../data/marks.js";
import { causeOf, kindOf, longestWait, stateAt, stuckCall } from "../data/waits.js";
import { plural } from "../format.js";
import { interpretPlace, selectionOfMark, selectionOfPlace } from "./selection.js";

/** How often the search for a root cause asks the server for more. */
const MOST_ROUNDS = 30;

/**
 * What ends a wait: the call that its cause is in at that time. If the cause has waited meanwhile,
 * that is the wait to follow next.
 * @param {Trace} trace
 * @param {Mark} wait
 * @returns {Selection}
 */
export function selectionOfCause(trace, wait) {
  const from = placeOf(wait);
  const late = { ...from, container: causeOf(wait) };
  const { start, end } = from;
  // A thread wakes another as it leaves a state, or just after that.
  const lanes =
    kindOf(trace, wait)[0] === "thread" ? trace.containers[late.container].tracks.states : [];
  const before = best(marksIn(lanes, start, end), (mark) =>
    trace.values[valueOf(mark)].role === "plain" ? placeOf(mark).end : NaN,
  );
  const mark = stateAt(trace, late.container, end) ?? before;
  const selection = mark ? selectionOfMark(trace, mark) : selectionOfPlace(trace, late);
  const next = longestWait(trace, late);
  const ends = `Here ${whoIs(trace, late)} ends the wait of ${whoIs(trace, from)}, after ${exactDuration(trace, end - start)}.`;
  const caption = next ? `${ends} Before that, ${explainWait(trace, next)}` : ends;
  return { ...selection, wait: next, caption, step: { name: "cause", from } };
}

/**
 * @param {Trace} trace
 * @param {Mark} wait
 * @returns {Selection}
 */
export function selectionOfRootCause(trace, wait) {
  const { place, state, seconds, chain, examined } = findRootCause(trace, wait);
  const [from, last] = [placeOf(wait), chain[chain.length - 1]];
  const where = state === null ? "outside all states" : `in ${state}`;
  const [length, waiter] = [exactDuration(trace, seconds), whoIs(trace, placeOf(last))];
  const how = ["thread", "task"].includes(kindOf(trace, last)[0])
    ? `${length} ${where} while ${waiter} waits`
    : `${length} longer ${where} than ${waiter}`;
  const sentences = [`Root cause: ${whoIs(trace, place)} spends ${how}.`];
  if (chain.length > 1) {
    sentences.push(
      `The delay reaches ${whoIs(trace, from)} through ${plural(chain.length, "wait")}.`,
    );
  }
  if (examined.some((it) => hasAggregates(trace, it))) {
    sentences.push("This is a guess, since some of that time is aggregated.");
  }
  const selection =
    state === null
      ? selectionOfPlace(trace, place)
      : interpretPlace(trace, place, (value) => trace.values[value].name === state);
  return { ...selection, wait: null, caption: sentences.join(" "), step: { name: "root", from } };
}

/** @param {Scene} scene */
export async function goToCause(scene) {
  const { trace, view } = scene;
  if (!scene.selection?.wait) return goWithoutWait(scene);
  const { start, end } = placeOf(scene.selection.wait);
  await scene.load({ container: causeOf(scene.selection.wait), start, end });
  if (!scene.selection?.wait) return;
  scene.goTo(selectionOfCause(trace, scene.selection.wait));
  // The wait stays in view.
  view.show(start - (end - start) / 2, end + (end - start));
  scene.changed();
}

/** @param {Scene} scene */
export async function goToRootCause(scene) {
  const { trace } = scene;
  // Each part that is fetched may show that the chain of waits goes on.
  for (let round = 0; scene.remote && scene.selection?.wait && round < MOST_ROUNDS; round++) {
    if (!(await scene.load(...findRootCause(trace, scene.selection.wait).examined))) break;
  }
  if (scene.selection?.wait) scene.goTo(selectionOfRootCause(trace, scene.selection.wait));
  else goWithoutWait(scene);
}

/**
 * Goes to where a container is at the end of a run that hung.
 * @param {Scene} scene
 * @param {number} container
 */
export function goToPeer(scene, container) {
  const { trace } = scene;
  const { end } = trace.containers[container];
  const call = stateAt(trace, container, end);
  const outside = `${trace.containers[container].label} is outside all states at its end.`;
  scene.goTo(
    call
      ? selectionOfMark(trace, call)
      : { ...selectionOfPlace(trace, { container, start: end, end }), caption: outside },
  );
}

/**
 * A stuck call leads to the first of those that it waits for. Anything else leads nowhere.
 * @param {Scene} scene
 */
function goWithoutWait(scene) {
  const { trace, selection } = scene;
  if (!selection) return;
  const peer = stuckCall(trace, selection)?.waitsFor[0];
  if (peer !== undefined) return goToPeer(scene, peer);
  scene.select({ ...selection, caption: "No wait for another container is known here." });
}
