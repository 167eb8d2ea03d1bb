// Lays the container tree out as rows of lanes. Heights are pixels at a scale of 1.

/** @import { Trace, Track } from "./trace.js" */
import { firstWhere } from "./trace.js";

/** @typedef {{track: Track, offset: number, height: number}} Lane */

/**
 * @typedef {object} Row
 * @property {number} container
 * @property {number} depth
 * @property {Lane[]} lanes
 * @property {Track[]} constants Variables that never change, which share a line below the lanes.
 * @property {number} top
 * @property {number} height
 * @property {boolean} isParent
 * @property {boolean} isFolded
 * @property {Row | null} foldedInto
 */

export const LINE_HEIGHT = 18;
export const ROW_GAP = 4;
const LANE_HEIGHTS = { states: LINE_HEIGHT, events: 14, variables: 34, links: 0 };

export class Rows {
  /** @param {Trace} trace */
  constructor(trace) {
    this.containers = trace.containers;
    /** @type {Row[]} One for each container. */
    this.all = trace.containers.map((_, container) => ({
      container,
      depth: 0,
      lanes: [],
      constants: [],
      top: 0,
      height: 0,
      isParent: false,
      isFolded: false,
      foldedInto: null,
    }));
    for (const track of [trace.states, trace.events, trace.variables].flatMap((t) => t.tracks)) {
      this.addTrack(track);
    }
    const [root] = this.all;
    this.showsRoot =
      root.lanes.length + root.constants.length > 0 ||
      trace.links.tracks.some((track) => track.container === 0 || track.target === 0);
    root.depth = this.showsRoot ? 0 : -1;
    for (const row of this.all) {
      if (row.constants.length > 0) row.height += LINE_HEIGHT;
      row.height = Math.max(row.height, LINE_HEIGHT) + ROW_GAP;
      if (row === root) continue;
      row.depth = this.parentOf(row).depth + 1;
      this.parentOf(row).isParent = true;
    }
    /** @type {Row[]} */
    this.shown = [];
    this.height = 0;
    this.stack();
  }

  /** @param {Track} track */
  addTrack(track) {
    const { table, first, last, container } = track;
    const row = this.all[container];
    const isSetOnce = table.kind === "variables" && last - first === 1;
    if (isSetOnce && table.starts[first] <= this.containers[container].start) {
      row.constants.push(track);
    } else {
      row.lanes.push({ track, offset: row.height, height: LANE_HEIGHTS[table.kind] });
      row.height += LANE_HEIGHTS[table.kind];
    }
  }

  /** @param {Row} row */
  parentOf(row) {
    return this.all[this.containers[row.container].parent];
  }

  stack() {
    this.shown = [];
    this.height = ROW_GAP;
    for (const row of this.all.slice(this.showsRoot ? 0 : 1)) {
      const parent = this.parentOf(row);
      if (parent !== row) row.foldedInto = parent.foldedInto ?? (parent.isFolded ? parent : null);
      if (row.foldedInto) continue;
      row.top = this.height;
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
    return row;
  }

  /**
   * The container's row, or the one that it is folded into.
   * @param {number} container
   */
  of(container) {
    return this.all[container].foldedInto ?? this.all[container];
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
