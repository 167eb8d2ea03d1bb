// The document that `document/mod.rs` wrote, and what follows from it.

/** @import { Kind, Marks, PackedMarks, Place, Site, Track } from "./marks.js" */
import { addCapacities } from "./capacity.js";
import { KINDS, unpackMarks } from "./marks.js";

/** @typedef {[number, number, number]} Rgb From 0 to 255. */
/** @typedef {"waiting" | "blocked" | "ready" | "suspended"} Pause Why something doesn't run. */
/** @typedef {Pause | "plain" | "communication" | "poll" | "wakeup" | "structure"} Role */

/**
 * What the legend lists: a value of a state, link or event type, or a variable.
 * @typedef {object} Value
 * @property {Kind} kind
 * @property {string} name
 * @property {string} type
 * @property {Role} role
 * @property {Rgb | null} color Null if the trace gives it none.
 * @property {{count: number, seconds: number, histogram: Record<string, number>}[]} totals By run.
 * @property {number} count In all runs.
 * @property {number} seconds
 */

/**
 * Containers come parents first, in the order of the rows. The first is the root.
 * @typedef {object} Container
 * @property {string} name
 * @property {string} type
 * @property {number} parent
 * @property {number} actor The container that it counts for, as a lane does for its rank.
 * @property {number} start
 * @property {number} end
 * @property {boolean} isMeasured Whether all the time in which it doesn't run is known.
 * @property {string} label Its name, or its path if others in its run have that name.
 * @property {number} run
 * @property {number} last The first container after it that is not inside it.
 * @property {Record<Kind, Track[]>} tracks A link is listed at both of its ends.
 */

/** @typedef {{state: string, type: string}} StateName */
/** @typedef {{kind: string | null, text: string, place: Place | null, state: StateName | null}} Finding */
/** @typedef {{from: number, to: number, messages: number, bytes: number | null}} Traffic */
/** @typedef {"text" | "count" | "seconds" | "share" | "number" | "change"} Unit */
/** @typedef {string | number | null} Cell */

/**
 * A table of the summary.
 * @typedef {object} Sheet
 * @property {string} tab
 * @property {string} title
 * @property {{title: string, unit: Unit, cells: Cell[]}[]} columns
 * @property {Place[]} places
 * @property {number} leftOut
 */

/** @typedef {StateName & {calls: number, total_seconds: number}} Sum */

/**
 * A state's figures, with the keys of `instr summary --json`.
 * @typedef {object} StateFigures
 * @property {number} self_seconds
 * @property {number} wait_seconds
 * @property {number} suspended_seconds
 * @property {number | null} running_seconds
 * @property {number | null} [p50_seconds]
 * @property {number | null} [p90_seconds]
 * @property {number | null} [p99_seconds]
 * @property {Place} place Its longest call.
 */

/** @typedef {Sum & StateFigures} StateSum */
/** @typedef {Sum & {depth: number, self_seconds: number}} CallPath */
/** @typedef {Sum & {function: string, file: string | null, line: number | null, wait_seconds: number}} SiteSum */

/**
 * Where the time of a run, or of a stretch of it, goes.
 * @typedef {object} Profile
 * @property {StateSum[]} states
 * @property {CallPath[]} callTree Depth first.
 * @property {SiteSum[]} sites
 */

/**
 * @typedef {"parallel" | "load_balance" | "communication" | "serialisation" | "transfer"} Metric
 * @typedef {Record<Metric | "ideal_seconds", number>} Efficiency
 */

/**
 * @typedef {object} LatencyTolerance
 * @property {number} one_percent_seconds
 * @property {number} five_percent_seconds
 * @property {{added_seconds: number, seconds: number}[]} curve It starts with the run as it was.
 */

/**
 * @typedef {object} Answers
 * @property {string} name
 * @property {number} root
 * @property {Finding[]} findings
 * @property {Traffic[]} traffic
 * @property {Place[]} criticalPath In time order.
 * @property {{state: string, place: Place, waitsFor: number[]}[]} stuck
 * @property {[number, string][]} uses The variables that record the use of a capacity.
 * @property {(StateName & {place: Place})[]} slowest
 * @property {Sheet[]} sheets
 * @property {Efficiency | null} efficiency
 * @property {(StateName & {factor: number, saved_seconds: number})[]} speedups
 * @property {LatencyTolerance | null} latencyTolerance
 */

/** @typedef {Answers & Profile} Run */

/**
 * @typedef {object} About
 * @property {"file" | "server"} delivery
 * @property {number} start
 * @property {number} end
 * @property {string[]} notices
 * @property {Container[]} containers
 * @property {Value[]} values
 * @property {number} binsPerDecade
 * @property {[string, string][]} waitKinds Each one's name, and what its cause has yet to do.
 * @property {Run[]} runs
 */

/** @typedef {About & Marks} Trace */

/**
 * @param {string} base64
 * @returns {Promise<Trace>}
 */
export async function loadTrace(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  const inflated = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  /** @type {About & {marks: PackedMarks}} */
  const { marks, ...about } = await new Response(inflated).json();
  const trace = { ...about, ...unpackMarks(marks) };
  for (const value of trace.values) {
    value.count = value.totals.reduce((sum, total) => sum + total.count, 0);
    value.seconds = value.totals.reduce((sum, total) => sum + total.seconds, 0);
  }
  completeContainers(trace);
  addCapacities(trace);
  return trace;
}

/** @param {Trace} trace */
function completeContainers(trace) {
  const { containers, runs } = trace;
  /** @type {Map<string, number>} */
  const namesakes = new Map();
  const keyOf = (/** @type {Container} */ { run, name }) => `${run} ${name}`;
  for (const [index, container] of containers.entries()) {
    container.run = Math.max(0, runs.filter(({ root }) => root <= index).length - 1);
    container.last = index + 1;
    container.tracks = { states: [], waits: [], links: [], events: [], variables: [] };
    namesakes.set(keyOf(container), (namesakes.get(keyOf(container)) ?? 0) + 1);
  }
  for (const container of containers) {
    const isClear = namesakes.get(keyOf(container)) === 1;
    const isOutermost = container.parent <= runs[container.run].root;
    const above = isClear || isOutermost ? "" : `${containers[container.parent].label}/`;
    container.label = above + container.name;
  }
  for (const { parent, last } of backwards(containers)) {
    containers[parent].last = Math.max(containers[parent].last, last);
  }
  for (const track of KINDS.flatMap((kind) => trace[kind].tracks)) {
    for (const end of new Set([track.container, track.target])) {
      containers[end].tracks[track.table.kind].push(track);
    }
  }
}

/**
 * A container, and those inside it that count for it.
 * @param {Trace} trace
 * @param {number} actor
 */
export function rowsOfActor({ containers }, actor) {
  const inside = Array.from({ length: containers[actor].last - actor }, (_, at) => actor + at);
  return inside.filter((it) => it === actor || containers[it].actor === actor);
}

/** @type {(trace: Trace, container: number) => boolean} Whether it is a lane that tasks share. */
export const holdsTasks = ({ containers }, container) =>
  containers[containers[container].actor].type === "INSTR_TASKS";

/** @type {<T>(items: T[]) => T[]} */
export const backwards = (items) => [...items].reverse();

/** @type {(trace: Trace, track: Track) => Value} That of its first mark, whose type all have. */
export const firstValue = ({ values }, { table, first }) => values[table.values[first]];

/** @type {(role: Role) => role is Pause} */
export const isPause = (role) =>
  role === "waiting" || role === "blocked" || role === "ready" || role === "suspended";

/** @type {(trace: Trace, track: Track) => boolean} Whether its states say why nothing runs. */
export const holdsPauses = (trace, track) => isPause(firstValue(trace, track).role);

/** @type {(trace: Trace, name: StateName) => number} -1 for a state that the summary makes up. */
export const valueNamed = ({ values }, { state, type }) =>
  values.findIndex((it) => it.kind === "states" && it.name === state && it.type === type);

/** @type {(site: Pick<SiteSum, "function" | "file" | "line"> | Site) => string} */
export const sourceOf = (site) => (site.file ? `${site.file}:${site.line}` : site.function);
