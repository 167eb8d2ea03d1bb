// Works out from the marks where the time of a stretch goes, as `instr summary --from --to` does.

/** @import { Place, Track } from "./marks.js" */
/** @import { CallPath, Profile, SiteSum, StateName, StateSum, Trace } from "./trace.js" */
import { Cover } from "./cover.js";
import { nameOfGap } from "./gaps.js";
import { walkStack } from "./nesting.js";
import { firstValue, holdsPauses } from "./trace.js";

/**
 * @typedef {object} Tally
 * @property {number} open How many of its calls are on the stack.
 * @property {number} awaited The part of its suspended time in which it waits for another task.
 * @property {Place[]} gaps The calls of a state that the summary makes up, which have no marks.
 */

/** @typedef {CallPath & {children: Map<StateSum, CallNode>}} CallNode */
/** @typedef {{sum: StateSum & Tally, node: CallNode, site: SiteSum | null, start: number, end: number}} Frame */

/** @type {(name: StateName, depth: number) => CallNode} */
const callNode = ({ state, type }, depth) =>
  // prettier-ignore
  ({ state, type, depth, calls: 0, total_seconds: 0, self_seconds: 0, children: new Map() });

export class Profiler {
  /**
   * Profiles some containers. Types whose states don't nest in the others' get stacks of their own.
   * @param {Trace} trace
   * @param {number[]} containers
   * @param {number} start
   * @param {number} end
   */
  static of(trace, containers, start, end) {
    const standing = (/** @type {string} */ type) => ["MPI_STATE", "STATE"].indexOf(type);
    for (const apart = new Set(); ;) {
      const profiler = new Profiler(trace, start, end);
      let crossing = null;
      for (const container of containers) crossing ??= profiler.addContainer(container, apart);
      if (!crossing) return profiler;
      const [outer, inner] = crossing.map((track) => firstValue(trace, track).type);
      apart.add(standing(outer) < standing(inner) ? outer : inner);
    }
  }

  /**
   * @param {Trace} trace
   * @param {number} start
   * @param {number} end
   */
  constructor(trace, start, end) {
    this.trace = trace;
    this.start = start;
    this.end = end;
    /** @type {Map<number | string, StateSum & Tally>} By value, or by the name of a gap. */
    this.sums = new Map();
    /** @type {Map<number, SiteSum>} */
    this.siteSums = new Map();
    this.root = callNode({ state: "", type: "" }, -1);
    /** How many of the calls are known only as aggregates. */
    this.aggregated = 0;
  }

  /**
   * @param {number} container
   * @param {Set<string>} apart
   */
  addContainer(container, apart) {
    const { trace, start, end } = this;
    const { states, waits } = trace.containers[container].tracks;
    const pauses = states.filter((track) => holdsPauses(trace, track));
    /** @type {(tracks: Track[], isSuspension: boolean) => Cover} */
    const cover = (tracks, isSuspension) =>
      new Cover(
        tracks,
        start,
        end,
        (it) => (trace.values[it].role === "suspended") === isSuspension,
      );
    const covers = {
      suspended: cover(pauses, true),
      stopped: cover(pauses, false),
      awaited: cover(waits, true),
      waiting: cover(waits, false),
    };
    /** @type {Map<string | number | null, Track[]>} */
    const stacks = new Map();
    for (const track of states) {
      const { type, role } = firstValue(trace, track);
      if (pauses.includes(track) || role === "poll") continue;
      const key = apart.has(type) ? track.type : null;
      stacks.set(key, [...(stacks.get(key) ?? []), track]);
    }
    let crossing = null;
    for (const tracks of stacks.values()) crossing ??= this.addStack(container, tracks, covers);
    return crossing;
  }

  /**
   * @param {number} container
   * @param {Track[]} tracks
   * @param {Record<"suspended" | "stopped" | "awaited" | "waiting", Cover>} covers
   */
  addStack(container, tracks, covers) {
    const { starts, ends, values, repeats, merged, sites } = this.trace.states;
    const { isMeasured } = this.trace.containers[container];
    /** @type {(Frame | null)[]} Null for a state outside the stretch. */
    const stack = [];
    /** @type {(frame: Frame, start: number, end: number, sign: number) => void} */
    const addSelfTime = ({ sum, node, site }, start, end, sign) => {
      const suspended = sign * covers.suspended.within(start, end);
      const own = sign * (end - start) - suspended;
      const waiting = sign * covers.waiting.within(start, end);
      node.self_seconds += own;
      sum.self_seconds += own;
      sum.suspended_seconds += suspended;
      sum.awaited += sign * covers.awaited.within(start, end);
      sum.wait_seconds += waiting;
      if (site) site.wait_seconds += waiting;
      if (!isMeasured) sum.running_seconds = null;
      else if (sum.running_seconds !== null) {
        sum.running_seconds += own - sign * covers.stopped.within(start, end);
      }
    };
    /** @type {(key: number | string, from: number, to: number, index: number) => Frame | null} */
    const enter = (key, from, to, index) => {
      const [start, end] = [Math.max(from, this.start), Math.min(to, this.end)];
      if (end < start || (end === start && to > from)) return null;
      const parent = stack.at(-1);
      const sum = this.sumOf(key, { container, start, end }, !merged[index]);
      const above = parent?.node ?? this.root;
      const node = above.children.get(sum) ?? callNode(sum, above.depth + 1);
      if (node.calls === 0) above.children.set(sum, node);
      const site = sites[index] ? this.siteSumOf(sum, values[index], sites[index]) : null;
      const calls = 1 + (repeats[index] ?? 0);
      if (merged[index]) this.aggregated += calls;
      sum.calls += calls;
      node.calls += calls;
      node.total_seconds += end - start;
      if (site) site.calls += calls;
      // Recursive calls count once.
      if (sum.open++ === 0) sum.total_seconds += end - start;
      if (site && !stack.some((it) => it?.site === site)) site.total_seconds += end - start;
      const frame = { sum, node, site, start, end };
      addSelfTime(frame, start, end, 1);
      if (parent) addSelfTime(parent, start, Math.max(start, Math.min(end, parent.end)), -1);
      return frame;
    };
    let previous = -1;
    return walkStack(tracks, this.start, this.end, {
      enter: (_, index) => {
        if (stack.length === 0) {
          const name = nameOfGap(this.trace, previous, index);
          const isWork = name && covers.waiting.within(ends[previous], starts[index]) < 1e-12;
          const gap = isWork && enter(name, ends[previous], starts[index], -1);
          if (gap) gap.sum.gaps.push({ container, start: gap.start, end: gap.end });
          if (gap) gap.sum.open--;
          previous = index;
        }
        stack.push(enter(values[index], starts[index], ends[index], index));
      },
      leave: () => {
        const frame = stack.pop();
        if (frame) frame.sum.open--;
      },
    });
  }

  /**
   * @param {number | string} key
   * @param {Place} place That of a call, which is kept if it is the longest.
   * @param {boolean} isExact
   */
  sumOf(key, place, isExact) {
    let sum = this.sums.get(key);
    if (!sum) {
      const { name, type } =
        typeof key === "string" ? { name: key, type: "WORK" } : this.trace.values[key];
      // prettier-ignore
      sum = {
        state: name, type, calls: 0, total_seconds: 0, self_seconds: 0, wait_seconds: 0,
        suspended_seconds: 0, running_seconds: 0, open: 0, awaited: 0, gaps: [],
        place: { ...place, end: place.start },
      };
      this.sums.set(key, sum);
    }
    if (isExact && place.end - place.start > sum.place.end - sum.place.start) sum.place = place;
    return sum;
  }

  /**
   * @param {StateName} name
   * @param {number} value
   * @param {number} site
   */
  siteSumOf({ state, type }, value, site) {
    const key = site * this.trace.values.length + value;
    let sum = this.siteSums.get(key);
    if (!sum) {
      sum = { ...this.trace.sites[site], state, type, calls: 0, total_seconds: 0, wait_seconds: 0 };
      this.siteSums.set(key, sum);
    }
    return sum;
  }

  /** @returns {Profile} */
  result() {
    /** @type {CallPath[]} */
    const callTree = [];
    for (const pending = [this.root]; pending.length > 0;) {
      const node = /** @type {CallNode} */ (pending.pop());
      if (node !== this.root) callTree.push(node);
      const children = [...node.children.values()];
      for (const it of children.sort((a, b) => a.total_seconds - b.total_seconds)) pending.push(it);
    }
    const states = [...this.sums.values()];
    // Adding and subtracting leaves rounding errors.
    const { ticksPerSecond } = this.trace;
    const tidy = (/** @type {number} */ seconds) => (seconds * ticksPerSecond < 0.01 ? 0 : seconds);
    for (const sum of states) {
      sum.self_seconds = tidy(sum.self_seconds);
      sum.wait_seconds = tidy(sum.wait_seconds);
      sum.suspended_seconds = tidy(sum.suspended_seconds);
      sum.running_seconds &&= tidy(sum.running_seconds);
    }
    for (const node of callTree) node.self_seconds = tidy(node.self_seconds);
    return { states, callTree, sites: [...this.siteSums.values()] };
  }
}
