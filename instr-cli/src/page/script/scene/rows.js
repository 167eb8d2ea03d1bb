// Lays the container tree out as rows of lanes. Heights are pixels at a scale of 1.

/** @import { Track } from "../data/marks.js" */
/** @import { Trace } from "../data/trace.js" */
import { firstWhere } from "../data/marks.js";
import { holdsPauses } from "../data/trace.js";

/** @typedef {{track: Track, offset: number, height: number}} Lane */

/**
 * @typedef {object} Row
 * @property {number} container
 * @property {number} depth
 * @property {Lane[]} lanes
 * @property {Lane[]} markLanes All but the strips of waits.
 * @property {Lane[]} stateLanes
 * @property {Track[]} pauses The times in which its states don't run.
 * @property {number} stuckSince When its call began that never returned, or else infinity.
 * @property {Track[]} constants Variables that never change, which share a line below the lanes.
 * @property {number} statesHeight That of the lanes of the program's states, which come first.
 * @property {number} ownHeight That of the lanes and the constants.
 * @property {number} top
 * @property {number} height
 * @property {boolean} isParent
 * @property {boolean} isFolded
 * @property {Row | null} foldedInto
 * @property {number[]} members While it is folded, the containers that its summary stands for.
 * @property {{offset: number, height: number} | null} summary
 */

export const LINE_HEIGHT = 18;
export const ROW_GAP = 4;
/** A row with fewer pixels on the screen is drawn without gaps. */
export const THIN_ROW = 8;
const LANE_HEIGHTS = { states: LINE_HEIGHT, waits: 4, events: 14, variables: 34, links: 0 };
const PAUSES_HEIGHT = 13;
const USE_HEIGHT = 30;
const SUMMARY_HEIGHT = 34;

/** @type {(row: Row) => boolean} */
export const hasPauses = (row) => row.pauses.length > 0 || row.stuckSince < Infinity;

export class Rows {
  /** @param {Trace} trace */
  constructor(trace) {
    this.trace = trace;
    /** @type {Row[]} One for each container. */
    this.all = trace.containers.map((_, container) => this.layOut(container));
    for (const { place } of trace.runs.flatMap((run) => run.stuck)) {
      const row = this.all[place.container];
      row.stuckSince = Math.min(row.stuckSince, place.start);
    }
    const [root] = this.all;
    this.showsRoot = Object.values(trace.containers[0].tracks).some((it) => it.length > 0);
    root.depth = this.showsRoot ? 0 : -1;
    for (const row of this.all.slice(1)) {
      row.depth = this.parentOf(row).depth + 1;
      this.parentOf(row).isParent = true;
    }
    /** @type {Row[]} */
    this.shown = [];
    this.height = 0;
    this.stack();
  }

  /**
   * @param {number} container
   * @returns {Row}
   */
  layOut(container) {
    const { trace } = this;
    const { start, tracks } = trace.containers[container];
    const isPauses = (/** @type {Track} */ track) => holdsPauses(trace, track);
    const constants = tracks.variables.filter(
      ({ table, first, last, capacity }) =>
        last - first === 1 && table.starts[first] <= start && capacity.length === 0,
    );
    let height = 0;
    /** @type {(track: Track) => Lane} */
    const laneOf = (track) => {
      const usual = track.capacity.length > 0 ? USE_HEIGHT : LANE_HEIGHTS[track.table.kind];
      const lane = { track, offset: height, height: isPauses(track) ? PAUSES_HEIGHT : usual };
      height += lane.height;
      return lane;
    };
    const own = tracks.states.filter((track) => !isPauses(track)).map(laneOf);
    const statesHeight = height;
    // The waits of threads and tasks are states already.
    const strips = tracks.waits.filter((track) => !isPauses(track)).map(laneOf);
    const pauses = tracks.states.filter(isPauses).map(laneOf);
    const variables = tracks.variables.filter((track) => !constants.includes(track));
    const rest = [...tracks.events, ...variables].map(laneOf);
    // prettier-ignore
    return {
      container, constants, statesHeight,
      lanes: [...own, ...strips, ...pauses, ...rest],
      markLanes: [...own, ...pauses, ...rest],
      stateLanes: [...own, ...pauses],
      pauses: [...strips, ...pauses].map((lane) => lane.track),
      ownHeight: height + (constants.length > 0 ? LINE_HEIGHT : 0),
      stuckSince: Infinity, depth: 0, top: 0, height: 0,
      isParent: false, isFolded: false, foldedInto: null, members: [], summary: null,
    };
  }

  /** @param {Row} row */
  parentOf(row) {
    return this.all[this.trace.containers[row.container].parent];
  }

  /**
   * The tracks that stand for a container in the summary of a folded row.
   * @param {number} container
   */
  summarised(container) {
    const { stateLanes, lanes } = this.all[container];
    if (stateLanes.length > 0) return stateLanes.map((lane) => lane.track);
    const variables = lanes.map((lane) => lane.track).filter((it) => it.table.kind === "variables");
    const uses = variables.filter((track) => track.capacity.length > 0);
    return (uses.length > 0 ? uses : variables).slice(0, 1);
  }

  /** Places the rows, after some have been folded or unfolded. */
  stack() {
    this.shown = [];
    this.height = ROW_GAP;
    for (const row of this.all.slice(this.showsRoot ? 0 : 1)) {
      const parent = this.parentOf(row);
      if (parent !== row) row.foldedInto = parent.foldedInto ?? (parent.isFolded ? parent : null);
      if (row.foldedInto) continue;
      const last = row.isFolded ? this.trace.containers[row.container].last : 0;
      const inside = this.all.slice(row.container + 1, last).map((it) => it.container);
      row.members = inside.filter((container) => this.summarised(container).length > 0);
      row.summary = row.members.length ? { offset: row.ownHeight, height: SUMMARY_HEIGHT } : null;
      row.top = this.height;
      row.height = Math.max(row.ownHeight + (row.summary?.height ?? 0), LINE_HEIGHT) + ROW_GAP;
      this.height += row.height;
      this.shown.push(row);
    }
  }

  /** @param {Row} row */
  toggle(row) {
    row.isFolded = row.isParent && !row.isFolded;
    this.stack();
  }

  /** @param {number} container */
  reveal(container) {
    const row = this.all[container];
    while (row.foldedInto) this.toggle(row.foldedInto);
  }

  /**
   * The container's row, or the one that it is folded into.
   * @param {number} container
   */
  of(container) {
    return this.all[container].foldedInto ?? this.all[container];
  }

  /**
   * The top and the bottom of a track's lane, or else of the container's row.
   * @param {number} container
   * @param {Track | null} [track]
   */
  depthsOf(container, track) {
    const row = this.of(container);
    const lane = row.lanes.find((lane) => lane.track === track);
    const top = row.top + (lane?.offset ?? 0);
    return [top, top + (lane?.height ?? row.height - ROW_GAP)];
  }

  /**
   * @param {number} top
   * @param {number} bottom
   */
  between(top, bottom) {
    const { shown } = this;
    const first = firstWhere(0, shown.length, (at) => shown[at].top + shown[at].height > top);
    const last = firstWhere(first, shown.length, (at) => shown[at].top > bottom);
    return shown.slice(first, last);
  }
}
