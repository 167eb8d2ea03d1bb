// Highlights what matches, and steps through it: first containers, then marks in time order.

/** @import { MarkTest } from "../data/query.js" */
/** @import { Scene } from "../scene/scene.js" */
import { extentOf } from "../data/aggregates.js";
import { parseQuery } from "../data/query.js";
import { byId } from "../dom.js";
import { clamp, formatCount } from "../format.js";
import { selectionOfMark, selectionOfRow } from "../scene/selection.js";
import { Matches } from "./matches.js";

/** How often a step asks the server what an aggregate holds. */
const MOST_FETCHES = 20;

export class Search {
  /** @param {Scene} scene */
  constructor(scene) {
    this.scene = scene;
    /** @type {number[]} */
    this.containers = [];
    this.matches = new Matches(scene, null);
    const input = /** @type {HTMLInputElement} */ (byId("search"));
    input.addEventListener("input", () => {
      scene.query = input.value;
      if (this.position() !== null) scene.selection = null;
      scene.changed();
    });
    input.addEventListener("keydown", (event) => {
      if (event.key === "Enter") this.step(event.shiftKey ? -1 : 1);
    });
    byId("previous").addEventListener("click", () => this.step(-1));
    byId("next").addEventListener("click", () => this.step(1));
    scene.watch(
      () => [scene.query, scene.hidden, scene.trace.states],
      () => {
        if (input.value !== scene.query) input.value = scene.query;
        this.find();
      },
    );
    scene.watch(
      () => [this.matches, scene.selection],
      () => this.report(),
    );
  }

  get stops() {
    return this.containers.length + this.matches.indices.length;
  }

  find() {
    const { scene } = this;
    const query = parseQuery(scene.trace, scene.query);
    if (!scene.rows.showsRoot) query?.containers.delete(0);
    this.containers = [...(query?.containers ?? [])];
    this.matches = new Matches(scene, query);
    scene.highlight = query && { has: query.isMatch, containers: query.containers };
    if (!query || query.containers.size === 0) return;
    // What is in a matching container stays bright, but isn't stepped through.
    const isIn = scene.trace.containers.map((_, at) => query.containers.has(at));
    /** @type {MarkTest} */
    const has = (track, index) =>
      isIn[track.container] || isIn[track.target] || query.isMatch(track, index);
    scene.highlight = { has, containers: query.containers };
  }

  /** Which stop is selected, or null if none is. */
  position() {
    const { containers, matches } = this;
    const { selection } = this.scene;
    if (selection?.isRow && containers.includes(selection.container)) {
      return containers.indexOf(selection.container);
    }
    if (!selection?.mark || matches.indices.length === 0) return null;
    const { mark, start, time } = selection;
    const rank = matches.rankOf(mark.track.table.merged[mark.index] ? start : time, mark);
    const { track, index } = matches.markAt(rank);
    const isMatch = track === mark.track && index === mark.index;
    return isMatch ? containers.length + rank : null;
  }

  /** @param {1 | -1} direction */
  async step(direction) {
    const { scene } = this;
    for (let round = 0; scene.remote && round < MOST_FETCHES; round++) {
      const { mark } = this.neighbour(direction) ?? {};
      if (!mark || mark.track.table.kind !== "states" || !mark.track.table.merged[mark.index])
        break;
      // The aggregates of other rows may hold an earlier match.
      const own = extentOf(mark);
      const rows = new Set(this.matches.tracks.map((track) => track.container));
      if (!(await scene.remote.load({ ...own, rows })) && !(await scene.load(own))) break;
    }
    const next = this.neighbour(direction);
    if (next) scene.goTo(next);
  }

  /** @param {1 | -1} direction The next stop, or the previous one. */
  neighbour(direction) {
    const { scene, containers, matches, stops } = this;
    if (stops === 0) return null;
    // The first step starts from what is on the screen.
    const first = containers.length > 0 ? 0 : matches.rankOf(scene.view.start, null);
    const from = this.position() ?? first - (direction > 0 ? 1 : 0);
    const next = (from + direction + stops) % stops;
    return next < containers.length
      ? selectionOfRow(scene.trace, containers[next])
      : selectionOfMark(scene.trace, matches.markAt(next - containers.length));
  }

  report() {
    const { containers, matches } = this;
    const total = containers.length + Math.round(matches.total);
    const position = this.position();
    let text = `${formatCount(total)} ${total === 1 ? "match" : "matches"}`;
    if (position !== null) {
      const rank = position - containers.length;
      const [before, last] =
        rank < 0
          ? [position, position + 1]
          : [rank, rank + 1].map(
              (it) => containers.length + Math.round(matches.inOrder.before[it]),
            );
      const range = last - before > 1 ? `${formatCount(before + 1)}–` : "";
      text = `${range}${formatCount(clamp(last, 1, total))} of ${formatCount(total)}`;
    }
    const hasNames = containers.length + matches.named > 0;
    if (!this.scene.trace.isExact && !hasNames) text += " outside aggregates";
    byId("matches").textContent = this.scene.highlight ? text : "";
    for (const id of ["previous", "next"]) byId(id).toggleAttribute("disabled", this.stops === 0);
  }
}
