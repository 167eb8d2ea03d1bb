// Marks and containers in words.

/** @import { Mark, Place } from "./marks.js" */
/** @import { Trace } from "./trace.js" */
import { formatBytes, formatCount, formatDuration, formatShare, formatTime } from "../format.js";
import { extentOf } from "./aggregates.js";
import { capacityAt } from "./capacity.js";
import { best, marksIn, placeOf, valueOf } from "./marks.js";
import { holdsPauses, holdsTasks, isPause, sourceOf } from "./trace.js";
import { causeOf, hasCause, kindOf, ownWait, pausesIn, stateAt, stuckCall } from "./waits.js";

/** @typedef {[string, string]} Fact */
/** @typedef {{title: string, facts: Fact[]}} Details */

const PAUSE_NAMES = {
  waiting: "Waiting",
  blocked: "Blocked",
  ready: "Ready to run",
  suspended: "Suspended",
  stuck: "Stuck",
};

/** What ends each of the built-in waits. */
const WAKER_DEEDS = new Map([
  ["lock", "release a lock"],
  ["join", "end"],
  ["start", "start it"],
]);

/** @type {(trace: Trace, time: number) => string} */
export const exactTime = (trace, time) => formatTime(time, 1 / trace.ticksPerSecond);

/** @type {(trace: Trace, seconds: number) => string} Without the errors of subtracting times. */
export const exactDuration = ({ ticksPerSecond }, seconds) =>
  formatDuration(Math.round(seconds * ticksPerSecond) / ticksPerSecond);

/** @type {(trace: Trace, start: number, end: number) => Fact[]} */
const intervalFacts = (trace, start, end) => [
  ["Start", exactTime(trace, start)],
  ["End", exactTime(trace, end)],
  ["Duration", exactDuration(trace, end - start)],
];

/** @type {(trace: Trace, container: number) => Fact[]} */
const runFacts = ({ runs, containers }, container) =>
  runs.length > 1 ? [["Run", runs[containers[container].run].name]] : [];

/**
 * @param {Trace} trace
 * @param {Mark} mark
 * @returns {Details}
 */
export function describeMark(trace, mark) {
  const { track, index } = mark;
  const { kind, starts, ends, merged, repeats } = track.table;
  const { name, type, role } = trace.values[valueOf(mark)];
  const [container, target] = [track.container, track.target].map(
    (it) => trace.containers[it].label,
  );
  /** @type {Fact[]} */
  const facts = kind === "variables" ? levelFacts(mark) : [];
  if (kind === "links") facts.push(["From", container], ["To", target]);
  else facts.push(["Container", container]);
  facts.push(...runFacts(trace, track.container));
  if (kind === "events") facts.push(["Time", exactTime(trace, starts[index])]);
  else if (merged[index] && (kind === "states" || kind === "waits")) {
    const [from, to] = intervalFacts(trace, extentOf(mark).start, extentOf(mark).end);
    facts.push(from, to, ["Time in it", exactDuration(trace, ends[index] - starts[index])]);
  } else facts.push(...intervalFacts(trace, starts[index], ends[index]));
  const count = formatCount(Math.ceil(repeats[index] + 1));
  if (merged[index]) facts.push(["Aggregated", `stands for ${count} near this time`]);
  else if (repeats[index] > 0) facts.push(["Calls", count]);
  const isCall = kind === "states" && !merged[index];
  if (isCall && !isPause(role)) facts.push(...activityFacts(trace, placeOf(mark)));
  const wait = kind === "waits" ? mark : isCall && ownWait(trace, mark);
  if (wait && hasCause(wait)) {
    facts.push([
      "Waits for",
      `${trace.containers[causeOf(wait)].label} (${kindOf(trace, wait)[0]})`,
    ]);
  }
  facts.push(...extraFacts(trace, mark));
  if (kind !== "variables" && kind !== "waits") facts.push(["Type", type]);
  return { title: kind === "waits" ? `Waiting in ${name}` : name, facts };
}

/** @type {(mark: Mark) => Fact[]} */
function levelFacts(mark) {
  const { table, low, high } = mark.track;
  const [level, capacity] = [table.levels[mark.index], capacityAt(mark)];
  /** @type {Fact} */
  const value = ["Value", String(level)];
  if (!capacity) return [value, ["Scale", `${low} to ${high}`]];
  return [["Use", formatShare(level / capacity)], value, ["Capacity", String(capacity)]];
}

/** @type {(trace: Trace, place: Place) => Fact[]} */
function activityFacts(trace, place) {
  const { isMeasured, tracks } = trace.containers[place.container];
  const pauses = pausesIn(trace, place);
  const isKnown = isMeasured || trace.waits.tracks.length > 0 || pauses.stuck > 0;
  if (!isKnown && !tracks.states.some((track) => holdsPauses(trace, track))) return [];
  const running = place.end - place.start - Object.values(pauses).reduce((a, b) => a + b);
  /** @type {Fact[]} */
  const facts = [
    [isMeasured ? "Running" : "Not waiting", exactDuration(trace, Math.max(0, running))],
  ];
  for (const [pause, seconds] of Object.entries(pauses)) {
    const name = PAUSE_NAMES[/** @type {keyof pauses} */ (pause)];
    if (seconds * trace.ticksPerSecond >= 0.5) facts.push([name, exactDuration(trace, seconds)]);
  }
  return facts;
}

/** @type {(trace: Trace, mark: Mark) => Fact[]} */
function extraFacts(trace, { track, index }) {
  const { kind, extras, sites } = track.table;
  const site = trace.sites[sites[index]];
  /** @type {Fact[]} */
  const facts = [];
  if (site.file) facts.push(["Source", sourceOf(site)]);
  if (site.function) facts.push([site.isCaller ? "Called by" : "Function", site.function]);
  const fields = trace.extras[extras[index]].split("\0");
  for (let at = 0; at + 1 < fields.length; at += 2) {
    const [field, text] = [fields[at], fields[at + 1]];
    if (site.file && ["Fname", "Lnumber"].includes(field)) continue;
    // SimGrid gives sizes in bytes on links, but in elements on states.
    const number = kind === "links" && text !== "" ? Number(text) : NaN;
    if (field === "Size" && number >= 1000) facts.push([field, `${text} (${formatBytes(number)})`]);
    else if (field === "Size" && number >= 0) facts.push([field, formatBytes(number)]);
    else if (field === "Posted" && isFinite(number)) facts.push([field, formatTime(number, 1e-12)]);
    else facts.push([field, text]);
  }
  return facts;
}

/**
 * @param {Trace} trace
 * @param {number} container
 * @returns {Details}
 */
export function describeContainer(trace, container) {
  const { name, type, parent, start, end, tracks } = trace.containers[container];
  /** @type {Fact[]} */
  const facts = [["Type", type]];
  if (parent !== 0) facts.push(["In", trace.containers[parent].name]);
  facts.push(...intervalFacts(trace, start, end));
  for (const { table, first } of tracks.variables.filter((it) => it.last - it.first === 1)) {
    facts.push([trace.values[table.values[first]].name, String(table.levels[first])]);
  }
  return { title: name, facts };
}

/** @type {(trace: Trace, place: Place) => Details} */
export const describePlace = (trace, place) => ({
  title: trace.containers[place.container].label,
  facts: [
    ...runFacts(trace, place.container),
    ...intervalFacts(trace, place.start, place.end),
    ...activityFacts(trace, place),
  ],
});

/**
 * What the containers inside a folded one do at a time.
 * @param {Trace} trace
 * @param {number[]} members
 * @param {number} time
 * @returns {Fact[]}
 */
export function describeMembers(trace, members, time) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const member of members) {
    const { states, variables } = trace.containers[member].tracks;
    const innermost = [...marksIn(states, time, time)].at(-1);
    const levels = states.length > 0 ? [] : [...marksIn(variables, time, time)];
    const used = levels.filter((it) => it.track.capacity[0] && it.track.table.levels[it.index] > 0);
    for (const mark of innermost ? [innermost] : used) {
      const { name } = trace.values[valueOf(mark)];
      counts.set(name, (counts.get(name) ?? 0) + 1);
    }
  }
  const commonest = [...counts].sort((a, b) => b[1] - a[1]).slice(0, 8);
  const all = formatCount(members.length);
  return commonest.map(([name, count]) => [name, `${formatCount(count)} of ${all}`]);
}

/**
 * A container's name. On a lane of tasks, it is that of the last task to begin by the end of the place.
 * @param {Trace} trace
 * @param {Place} place
 */
export function whoIs(trace, { container, start, end }) {
  const { label, tracks } = trace.containers[container];
  const lanes = holdsTasks(trace, container) ? tracks.states : [];
  const outermost = lanes.filter((track) => track.depth === 0 && !holdsPauses(trace, track));
  const task = best(marksIn(outermost, start, end), (mark) => placeOf(mark).start);
  return task ? `task ${trace.values[valueOf(task)].name}` : label;
}

/**
 * Who waits, for whom and for how long.
 * @param {Trace} trace
 * @param {Mark} wait
 */
export function explainWait(trace, wait) {
  const { container, start, end } = placeOf(wait);
  const [waiter, cause] = [container, causeOf(wait)].map((it) =>
    whoIs(trace, { container: it, start, end }),
  );
  const { name, role } = trace.values[valueOf(wait)];
  const [kind, awaited] = kindOf(trace, wait);
  const waits = `${waiter} waits ${exactDuration(trace, end - start)}`;
  if (!isPause(role)) return `${waits} in ${name} for ${cause} ${awaited} (${kind}).`;
  const around = stateAt(trace, container, (start + end) / 2);
  const where = around ? ` in ${trace.values[valueOf(around)].name}` : "";
  return `${waits}${where} for ${cause} to ${WAKER_DEEDS.get(name) ?? "wake it"}.`;
}

/**
 * Who is stuck in a place, and waits for whom. Empty if nobody is.
 * @param {Trace} trace
 * @param {Place} place
 */
export function explainStuck(trace, place) {
  const stuck = stuckCall(trace, place);
  if (!stuck) return "";
  const [own, ...peers] = [place.container, ...stuck.waitsFor].map(
    (it) => trace.containers[it].label,
  );
  const more = peers.length > 4 ? ` and ${formatCount(peers.length - 4)} more` : "";
  const whom = peers.length > 0 ? `, waiting for ${peers.slice(0, 4).join(", ")}${more}` : "";
  const length = exactDuration(trace, stuck.place.end - stuck.place.start);
  return `${own} is stuck in ${stuck.state} for ${length}${whom}.`;
}
