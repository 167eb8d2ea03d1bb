// All that decides what the page shows. Controls change it, and painters and panels only read it.
// It sends `change` after any change, and `jump` before one that Back should undo on its own.

/** @import { Place } from "../data/marks.js" */
/** @import { MarkTest } from "../data/query.js" */
/** @import { Trace } from "../data/trace.js" */
/** @import { Selection } from "./selection.js" */
import { chooseColors, mix, readTheme, visibleOn } from "../colors.js";
import { placeOf, valueOf } from "../data/marks.js";
import { isPause } from "../data/trace.js";
import { causeOf } from "../data/waits.js";
import { Remote, partAround } from "./remote.js";
import { Rows } from "./rows.js";
import { findAgain } from "./selection.js";
import { Viewport } from "./viewport.js";

/** @typedef {{has: MarkTest, containers: Set<number>}} Highlight What stays bright in a search. */

export class Scene extends EventTarget {
  /** @param {Trace} trace */
  constructor(trace) {
    super();
    this.trace = trace;
    this.rows = new Rows(trace);
    this.view = new Viewport(trace, this.rows);
    /** 1 for each value that is switched off. It is replaced when it changes. */
    this.hidden = new Uint8Array(trace.values.length);
    this.showsCriticalPath = false;
    this.showsWaits = true;
    this.showsPanels = true;
    this.query = "";
    /** @type {Highlight | null} */
    this.highlight = null;
    /** @type {Selection | null} */
    this.selection = null;
    /** @type {[number, number] | null} The times that are being dragged over. */
    this.ruler = null;
    /** @type {[number, number] | null} The times that the profile covers, if not the whole run. */
    this.stretch = null;
    this.tab = "overview";
    /** The run that the panels are about. */
    this.runNumber = 0;
    /** The state whose durations are shown, as its type and name with a tab between. */
    this.subject = "";
    this.ownColors = chooseColors(trace.values);
    this.theme = readTheme();
    this.colors = this.ownColors;
    this.dimColors = this.ownColors;
    this.remote = trace.delivery === "server" && !trace.isExact ? new Remote(trace) : null;
    this.remote?.addEventListener("change", () => this.changed());
    this.remote?.addEventListener("marks", () => {
      const old = this.selection;
      if (!old || old.isRow) return;
      const found = findAgain(trace, old);
      this.selection = { ...found, caption: old.caption || found.caption, step: old.step };
    });
    this.applyTheme();
  }

  /**
   * Has the server, if there is one, send every mark of some places. Resolves to whether any have
   * come. If so, marks that were found before are no longer valid, apart from the selection's.
   * @param {Place[]} places
   */
  async load(...places) {
    return this.remote ? this.remote.load(partAround(places)) : false;
  }

  get run() {
    return this.trace.runs[this.runNumber];
  }

  rowsInView() {
    return this.rows.between(this.view.top, this.view.depthAt(this.view.height));
  }

  applyTheme() {
    const theme = (this.theme = readTheme());
    // Arrows lie on states of every colour, so the commonest plain ones are in ink.
    const links = this.trace.values.filter((it) => it.kind === "links" && it.role !== "wakeup");
    const plain = links.filter((it) => !it.color).sort((a, b) => b.count - a.count)[0]?.name;
    this.colors = this.ownColors.map((color, index) => {
      const value = this.trace.values[index];
      // Pauses are paler than the program's own states.
      if (isPause(value.role)) return mix(color, theme.paper, 0.45);
      if (value.kind !== "links") return visibleOn(color, theme);
      return !value.color && value.name === plain ? theme.ink : mix(color, theme.ink, 0.4);
    });
    this.dimColors = this.colors.map((color) => mix(color, theme.paper, 0.85));
    this.changed();
  }

  changed() {
    this.dispatchEvent(new Event("change"));
  }

  /**
   * Makes a change that Back undoes.
   * @param {() => void} change
   */
  jump(change) {
    this.dispatchEvent(new Event("jump"));
    change();
    this.changed();
  }

  /**
   * Calls `update` now, and again whenever one of the things that `inputs` lists is replaced.
   * @param {() => unknown[]} inputs
   * @param {() => void} update
   */
  watch(inputs, update) {
    let last = inputs();
    update();
    this.addEventListener("change", () => {
      const now = inputs();
      if (now.every((input, index) => input === last[index])) return;
      last = now;
      update();
    });
  }

  /**
   * @param {number[]} values
   * @param {boolean} isShown
   */
  setShown(values, isShown) {
    if (values.every((value) => this.hidden[value] === Number(!isShown))) return;
    this.hidden = this.hidden.slice();
    for (const value of values) this.hidden[value] = Number(!isShown);
  }

  /**
   * Selects something, and scrolls as little as it takes to see it.
   * @param {Selection | null} selection
   */
  select(selection) {
    this.selection = selection;
    if (selection) this.scrollTo(selection);
    this.changed();
  }

  /**
   * Selects something, and brings it to the middle of the screen at a size that can be read.
   * @param {Selection} selection
   */
  goTo(selection) {
    const { view, rows } = this;
    const { container, mark, wait, end } = selection;
    this.jump(() => {
      const start = wait ? Math.min(selection.start, placeOf(wait).start) : selection.start;
      const margin = end > start ? end - start : view.span / 2;
      view.show(start - margin, end + margin);
      if (mark) this.setShown([valueOf(mark)], true);
      for (const it of wait ? [container, causeOf(wait)] : [container]) rows.reveal(it);
      view.confine();
      if (view.scale < 0.7) view.zoomRows(1 / view.scale);
      const [top, bottom] = rows.depthsOf(container, selection.track);
      if (view.y(top) < 0 || view.y(bottom) > view.height) {
        view.pan(0, view.y((top + bottom) / 2) - view.height / 2);
      }
      if (wait) this.scrollTo({ ...selection, container: causeOf(wait), track: null });
      this.selection = selection;
      this.scrollTo(selection);
    });
  }

  /** @param {Selection} selection */
  scrollTo({ container, track, start, end }) {
    const { view } = this;
    const [top, bottom] = this.rows.depthsOf(container, track);
    view.showDepths(top, bottom);
    if (start > view.end) view.show(start - view.span / 2, start + view.span / 2);
    if (end < view.start) view.show(end - view.span / 2, end + view.span / 2);
  }
}
