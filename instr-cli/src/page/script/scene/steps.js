// The steps that lead from an answer to its place.

/** @import { Mark, Place } from "../data/marks.js" */
/** @import { Finding, Trace } from "../data/trace.js" */
/** @import { Scene } from "./scene.js" */
/** @import { Selection } from "./selection.js" */
import { exactDuration, explainStuck, whoIs } from "../data/describe.js";
import { best, marksIn, overlapOf, placeOf, valueOf } from "../data/marks.js";
import { Profiler } from "../data/profile.js";
import { searchName } from "../data/query.js";
import { holdsTasks, rowsOfActor, valueNamed } from "../data/trace.js";
import { pausesIn, stateAt } from "../data/waits.js";
import { interpretPlace, selectionOfMark, selectionOfRow } from "./selection.js";

/**
 * A selection with a caption that says what it shows.
 * @type {(trace: Trace, selection: Selection) => Selection}
 */
export const explained = (trace, selection) => ({
  ...selection,
  caption: selection.caption || explainStuck(trace, selection) || explain(trace, selection),
  step: { name: "place", from: selection },
});

/** @type {(trace: Trace, selection: Selection) => string} */
function explain(trace, selection) {
  const { container, start, end, mark } = selection;
  const [who, length] = [whoIs(trace, selection), exactDuration(trace, end - start)];
  const around = mark ?? stateAt(trace, container, (start + end) / 2);
  if (!around) {
    const { states } = Profiler.of(trace, [container], start, end).result();
    const gap = states.find((it) => it.type === "WORK" && it.total_seconds > 0.99 * (end - start));
    return `${who} spends ${length} ${gap ? `in ${gap.state}` : "here, outside all states"}.`;
  }
  const { name, kind } = trace.values[valueOf(around)];
  if (!mark && overlapOf(around, start, end) < 0.99 * (end - start)) return `${length} of ${who}.`;
  if (kind === "variables") return `${name} of ${who} is at its peak for ${length}.`;
  return kind === "states" ? `${who} spends ${length} in ${name}.` : `${name} on ${who}.`;
}

/**
 * The summary places a task's state on the thread that polls it. This finds it among the tasks.
 * @param {Trace} trace
 * @param {Place} place
 * @param {(value: number) => boolean} isMeant
 */
function taskStateIn(trace, { container, start, end }, isMeant) {
  const { containers } = trace;
  const lanes = containers.filter(
    (it, at) => holdsTasks(trace, at) && it.run === containers[container].run,
  );
  const marks = marksIn(
    lanes.flatMap((it) => it.tracks.states),
    start,
    end,
  );
  const mark = best(marks, (mark) => {
    const overlap = overlapOf(mark, start, end);
    if (!isMeant(valueOf(mark)) || overlap < 0.5 * (end - start)) return NaN;
    const { suspended, ready } = pausesIn(trace, { container: mark.track.container, start, end });
    return overlap - suspended - ready;
  });
  return mark && selectionOfMark(trace, mark);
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
  const found = interpretPlace(trace, place, isMeant);
  const selection = (!found.mark && taskStateIn(trace, place, isMeant)) || found;
  scene.setShown([...trace.values.keys()].filter(isMeant), true);
  if (!selection.mark && place.start <= own.start && place.end >= own.end) {
    return scene.goTo(selectionOfRow(trace, place.container));
  }
  scene.goTo(explained(trace, selection));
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
 * What a finding without a place leads to, if anything.
 * @param {Scene} scene
 * @param {string | null} kind
 */
export function stepWithoutPlace(scene, kind) {
  const busiest = best(scene.run.traffic, ({ bytes, messages }) => bytes ?? messages);
  if (kind === "traffic" && busiest) {
    const sides = [busiest.from, busiest.to].map((it) => searchName(scene.trace, it));
    return () => scene.jump(() => (scene.query = sides.join(" → ")));
  }
  const tab = { cores: "containers", idle: "containers", communication: "states" }[kind ?? ""];
  return tab ? () => scene.jump(() => (scene.tab = tab)) : null;
}
