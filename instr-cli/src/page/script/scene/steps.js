// The steps that lead from an answer to its place, and from a wait to its cause.

/** @import { Mark, Place } from "../data/marks.js" */
/** @import { Finding, Trace } from "../data/trace.js" */
/** @import { Scene } from "./scene.js" */
/** @import { Selection } from "./selection.js" */
import { hasAggregates } from "../data/aggregates.js";
import { findRootCause } from "../data/causes.js";
import { exactDuration, explainStuck, explainWait } from "../data/describe.js";
import { best, marksIn, overlapOf, placeOf, valueOf } from "../data/marks.js";
import { rowsOfActor, valueNamed } from "../data/trace.js";
import { causeOf, kindOf, stateAt } from "../data/waits.js";
import { plural } from "../format.js";
import { interpretPlace, selectionOfMark, selectionOfPlace, selectionOfRow } from "./selection.js";

/** How often the search for a root cause asks the server for more. */
const MOST_ROUNDS = 30;

/**
 * Says what a selection shows.
 * @param {Trace} trace
 * @param {Selection} selection
 */
function explain(trace, { container, start, end, mark, caption }) {
  const { label } = trace.containers[container];
  const length = exactDuration(trace, end - start);
  const known = caption || explainStuck(trace, { container, start, end });
  if (known) return known;
  const around = mark ?? stateAt(trace, container, (start + end) / 2);
  if (!around) return `${label} spends ${length} here, outside all states.`;
  const { name, kind } = trace.values[valueOf(around)];
  if (!mark && overlapOf(around, start, end) < 0.99 * (end - start))
    return `${length} of ${label}.`;
  if (kind === "variables") return `${name} of ${label} is at its peak for ${length}.`;
  return kind === "states" ? `${label} spends ${length} in ${name}.` : `${name} on ${label}.`;
}

/**
 * Goes to a place of the summary, and explains it.
 * @param {Scene} scene
 * @param {Place} place
 * @param {string[]} names The values that it is about.
 */
export async function goToPlace(scene, place, names) {
  const { trace } = scene;
  const middle = (place.start + place.end) / 2;
  const rows = rowsOfActor(trace, place.container);
  await scene.load(...rows.map((container) => ({ container, start: middle, end: middle })));
  const own = trace.containers[place.container];
  const isMeant = (/** @type {number} */ value) => names.includes(trace.values[value].name);
  const selection = interpretPlace(trace, place, isMeant);
  scene.setShown([...trace.values.keys()].filter(isMeant), true);
  if (!selection.mark && place.start <= own.start && place.end >= own.end) {
    return scene.goTo(selectionOfRow(trace, place.container));
  }
  scene.goTo({ ...selection, caption: explain(trace, selection) });
}

/**
 * @param {Scene} scene
 * @param {Finding & {place: Place}} finding
 */
export async function goToFinding(scene, { kind, text, place, state }) {
  const { trace, run } = scene;
  const names = trace.values.map(({ name }) => name).filter((it) => text.includes(`\`${it}\``));
  if (kind !== "critical_path") return goToPlace(scene, place, names);
  const call = state && longestOnPath(scene, valueNamed(trace, state));
  const longest = run.states.find((it) => it.state === state?.state && it.type === state.type);
  await goToPlace(scene, call ? placeOf(call) : (longest?.place ?? place), names);
  scene.showsCriticalPath = true;
  scene.changed();
}

/**
 * The call of a value that has most time on the critical path.
 * @param {Scene} scene
 * @param {number} value
 */
function longestOnPath({ trace, run }, value) {
  const candidates = run.criticalPath.flatMap(({ container, start, end }) => {
    const tracks = rowsOfActor(trace, container).flatMap(
      (it) => trace.containers[it].tracks.states,
    );
    /** @type {(mark: Mark) => number} */
    const onPath = (mark) =>
      valueOf(mark) === value && !mark.track.table.merged[mark.index]
        ? overlapOf(mark, start, end)
        : NaN;
    const mark = value < 0 ? null : best(marksIn(tracks, start, end), onPath);
    return mark ? [{ mark, seconds: onPath(mark) }] : [];
  });
  return best(candidates, ({ seconds }) => seconds)?.mark ?? null;
}

/**
 * Goes to what ends the selection's wait: the call that its cause is in at that time.
 * @param {Scene} scene
 */
export async function goToCause(scene) {
  const { trace, view } = scene;
  const wait = scene.selection?.wait;
  if (!wait) return;
  const { container, start, end } = placeOf(wait);
  const cause = causeOf(wait);
  // A thread wakes another as it leaves a state, or just after that.
  const isThread = kindOf(trace, wait)[0] === "thread";
  await scene.load({ container: cause, start: isThread ? start : end, end });
  const during = isThread
    ? marksIn(
        scene.rows.all[cause].stateLanes.map((it) => it.track),
        start,
        end,
      )
    : [];
  const before = best(during, (mark) =>
    trace.values[valueOf(mark)].role === "plain" ? placeOf(mark).end : NaN,
  );
  const mark = stateAt(trace, cause, end) ?? before;
  const selection = mark
    ? selectionOfMark(trace, mark)
    : selectionOfPlace(trace, { container: cause, start, end });
  const [waiter, late] = [container, cause].map((it) => trace.containers[it].label);
  const length = exactDuration(trace, end - start);
  const own = selection.caption && selection.wait ? ` ${explainWait(trace, selection.wait)}` : "";
  const caption = `Here ${late} ends ${waiter}'s wait of ${length}.${own}`;
  scene.goTo({ ...selection, caption, waiter: container });
  // The wait stays in view.
  view.show(start - (end - start) / 2, end + (end - start));
  scene.changed();
}

/**
 * Goes to the root cause of the selection's wait.
 * @param {Scene} scene
 */
export async function goToRootCause(scene) {
  const { trace } = scene;
  // Each part that is fetched may show that the chain of waits goes on.
  for (let round = 0; scene.remote && scene.selection?.wait && round < MOST_ROUNDS; round++) {
    if (!(await scene.load(...findRootCause(trace, scene.selection.wait).examined))) break;
  }
  const wait = scene.selection?.wait;
  if (!wait) return;
  const { place, state, seconds, chain, examined } = findRootCause(trace, wait);
  const selection = interpretPlace(trace, place, (value) => trace.values[value].name === state);
  const label = (/** @type {number} */ container) => trace.containers[container].label;
  const last = chain[chain.length - 1];
  const where = state === null ? "outside all states" : `in ${state}`;
  const length = exactDuration(trace, seconds);
  const how = ["thread", "task"].includes(kindOf(trace, last)[0])
    ? `${length} ${where} while ${label(last.track.container)} waits`
    : `${length} longer ${where} than ${label(last.track.container)}`;
  const passed =
    chain.length > 1
      ? ` The delay reaches ${label(wait.track.container)} through ${plural(chain.length, "wait")}.`
      : "";
  const isRough = examined.some((it) => hasAggregates(trace, it));
  const doubt = isRough ? " This is a guess, since some of that time is aggregated." : "";
  const caption = `Root cause: ${label(place.container)} spends ${how}.${passed}${doubt}`;
  const shown = state === null ? selectionOfPlace(trace, place) : selection;
  scene.goTo({ ...shown, wait: null, caption, waiter: last.track.container });
}
