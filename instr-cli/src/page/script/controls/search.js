// Highlights what matches, and steps through it: first containers, then marks in time order.

/** @import { Track } from "../data/marks.js" */
/** @import { MarkTest } from "../data/query.js" */
/** @import { Scene } from "../scene/scene.js" */
import { firstWhere } from "../data/marks.js";
import { parseQuery } from "../data/query.js";
import { byId } from "../dom.js";
import { formatCount } from "../format.js";
import { selectionOfMark, selectionOfRow } from "../scene/selection.js";

/** The marks that match. */
class Matches {
  /**
   * @param {Scene} scene
   * @param {MarkTest | undefined} isMatch
   */
  constructor({ trace, hidden }, isMatch) {
    /** @type {Track[]} */
    this.tracks = [];
    /** @type {number[]} */
    this.indices = [];
    /** @type {number[]} */
    this.starts = [];
    /** How many calls, links and so on they stand for. A variable counts once. */
    this.total = 0;
    /** @type {{order: number[], before: number[]} | null} */
    this.sorted = null;
    const { states, links, events, variables } = trace;
    for (const { tracks, kind, values, starts } of isMatch
      ? [states, links, events, variables]
      : []) {
      for (const track of tracks) {
        const last = kind === "variables" ? Math.min(track.first + 1, track.last) : track.last;
        for (let index = track.first; index < last; index++) {
          if (hidden[values[index]] || !isMatch?.(track, index)) continue;
          this.tracks.push(track);
          this.indices.push(index);
          this.starts.push(starts[index]);
          this.total += this.countOf(this.indices.length - 1);
        }
      }
    }
  }

  /** @param {number} at */
  countOf(at) {
    const { kind, repeats } = this.tracks[at].table;
    return kind === "variables" ? 1 : 1 + repeats[this.indices[at]];
  }

  /** Their places in time order, and how many come before each. Sorting waits until it is needed. */
  get inOrder() {
    if (!this.sorted) {
      const order = [...this.starts.keys()].sort((a, b) => this.starts[a] - this.starts[b]);
      const before = [0];
      for (const at of order) before.push(before[before.length - 1] + this.countOf(at));
      this.sorted = { order, before };
    }
    return this.sorted;
  }

  /**
   * How many come before a time. Of those at that time, the ones before a mark count too.
   * @param {number} time
   * @param {{track: Track, index: number} | null} mark
   */
  rankOf(time, mark) {
    const { order } = this.inOrder;
    return firstWhere(0, order.length, (rank) => {
      const at = order[rank];
      const tie = mark
        ? this.tracks[at].order - mark.track.order || this.indices[at] - mark.index
        : 0;
      return (this.starts[at] - time || tie) >= 0;
    });
  }

  /** @param {number} rank */
  markAt(rank) {
    const at = this.inOrder.order[rank];
    return { track: this.tracks[at], index: this.indices[at] };
  }
}

export class Search {
  /** @param {Scene} scene */
  constructor(scene) {
    this.scene = scene;
    /** @type {number[]} */
    this.containers = [];
    this.matches = new Matches(scene, undefined);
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
    this.matches = new Matches(scene, query?.isMatch);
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
    if (!selection?.mark || matches.total === 0) return null;
    const rank = matches.rankOf(selection.time, selection.mark);
    const { track, index } = matches.markAt(rank);
    const isMatch = track === selection.mark.track && index === selection.mark.index;
    return isMatch ? containers.length + rank : null;
  }

  /** @param {1 | -1} direction */
  step(direction) {
    const { scene, containers, matches, stops } = this;
    if (stops === 0) return;
    // The first step starts from what is on the screen.
    const first = containers.length > 0 ? 0 : matches.rankOf(scene.view.start, null);
    const from = this.position() ?? first - (direction > 0 ? 1 : 0);
    const next = (from + direction + stops) % stops;
    scene.goTo(
      next < containers.length
        ? selectionOfRow(scene.trace, containers[next])
        : selectionOfMark(scene.trace, matches.markAt(next - containers.length)),
    );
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
      text = `${range}${formatCount(last)} of ${formatCount(total)}`;
    }
    byId("matches").textContent = this.scene.highlight ? text : "";
    for (const id of ["previous", "next"]) byId(id).toggleAttribute("disabled", this.stops === 0);
  }
}
