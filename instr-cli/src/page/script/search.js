// Highlights what matches, and steps through it: first containers, then marks in time order.

/** @import { Highlight, Scene } from "./scene.js" */
/** @import { Mark, Track } from "./trace.js" */
import { byId } from "./dom.js";
import { formatCount } from "./format.js";
import { firstWhere, placeOf } from "./trace.js";

export class Search {
  /** @param {Scene} scene */
  constructor(scene) {
    this.scene = scene;
    const { states, links, events, variables } = scene.trace;
    this.tracks = [states, links, events, variables].flatMap((table) => table.tracks);
    this.input = /** @type {HTMLInputElement} */ (byId("search"));
    /** @type {number[]} */
    this.containers = [];
    /** The matching marks, as columns. */
    this.found = { tracks: /** @type {Track[]} */ ([]), indices: [0], starts: [0] };
    /** @type {number[] | null} Places in `found` by time, sorted at the first step. */
    this.order = null;
    this.position = -1;
    /** Searches again, after a value has been shown or hidden. */
    this.refresh = () => {};

    this.input.addEventListener("input", () => this.findText(this.input.value));
    this.input.addEventListener("keydown", (event) => {
      if (event.key === "Enter") this.step(event.shiftKey ? -1 : 1);
    });
    addEventListener("keydown", (event) => {
      if (event.key !== "Escape") return;
      this.input.blur();
      this.show("", null);
    });
    byId("previous").addEventListener("click", () => this.step(-1));
    byId("next").addEventListener("click", () => this.step(1));
    this.show("", null);
  }

  get total() {
    return this.containers.length + this.found.indices.length;
  }

  /** @param {string} text */
  findText(text) {
    const wanted = text.trim().toLowerCase();
    if (!wanted) return this.show(text, null);
    const { trace } = this.scene;
    const matches = (/** @type {string} */ name) => name.toLowerCase().includes(wanted);
    const values = trace.values.map(({ name }) => matches(name));
    const extras = trace.extras.map((extra) => matches(extra.replace(/\0(.*?)(\0|$)/gs, "=$1\0")));
    const named = [...trace.containers.keys()].filter((at) => matches(trace.containers[at].name));
    const containers = new Set(named.filter((at) => at > 0 || this.scene.rows.showsRoot));
    /** @type {Highlight["has"]} */
    const isMatch = ({ table }, index) =>
      values[table.values[index]] || extras[table.extras[index]];
    // What is in a matching container stays bright, but isn't stepped through.
    const isIn = trace.containers.map((_, at) => containers.has(at));
    /** @type {Highlight["has"]} */
    const has = (track, index) =>
      isIn[track.container] || isIn[track.target] || isMatch(track, index);
    this.show(text, { has, containers }, isMatch);
  }

  /**
   * @param {string} text What the search box is to say.
   * @param {Highlight | null} highlight
   * @param {Highlight["has"] | undefined} isMatch
   */
  show(text, highlight, isMatch = highlight?.has) {
    const { scene } = this;
    this.refresh = () => this.show(text, highlight, isMatch);
    if (this.input.value !== text) this.input.value = text;
    this.containers = [...(highlight?.containers ?? [])];
    this.found = { tracks: [], indices: [], starts: [] };
    for (const track of isMatch ? this.tracks : []) {
      const { kind, values, starts } = track.table;
      const last = kind === "variables" ? track.first + 1 : track.last;
      for (let index = track.first; index < last; index++) {
        if (scene.hidden[values[index]] || !isMatch?.(track, index)) continue;
        this.found.tracks.push(track);
        this.found.indices.push(index);
        this.found.starts.push(starts[index]);
      }
    }
    this.order = null;
    this.position = -1;
    scene.highlight = highlight;
    scene.focus = null;
    const count = `${formatCount(this.total)} ${this.total === 1 ? "match" : "matches"}`;
    byId("matches").textContent = highlight ? count : "";
    for (const id of ["previous", "next"]) byId(id).toggleAttribute("disabled", this.total === 0);
    scene.changed();
  }

  /** @param {1 | -1} direction */
  step(direction) {
    const { scene, containers, total } = this;
    const { tracks, indices, starts } = this.found;
    if (total === 0) return;
    const order = (this.order ??= [...starts.keys()].sort((a, b) => starts[a] - starts[b]));
    if (this.position < 0) {
      // The first step starts from what is on the screen.
      const seen = firstWhere(0, order.length, (at) => starts[order[at]] >= scene.view.start);
      this.position = (containers.length > 0 ? 0 : seen) - (direction > 0 ? 1 : 0);
    }
    this.position = (this.position + direction + total) % total;
    if (this.position < containers.length) {
      const container = containers[this.position];
      const { start, end } = scene.trace.containers[container];
      scene.goTo({ container, start, end });
    } else {
      const at = order[this.position - containers.length];
      /** @type {Mark} */
      const mark = { track: tracks[at], index: indices[at] };
      scene.goTo(placeOf(mark), mark);
    }
    byId("matches").textContent = `${formatCount(this.position + 1)} of ${formatCount(total)}`;
  }
}
