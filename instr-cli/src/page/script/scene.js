// All that decides what the timeline shows. Controls change it, and painters only read it.

/** @import { Mark, Place, Trace, Track } from "./trace.js" */
import { chooseColors, mix, readTheme, visibleOn } from "./colors.js";
import { Rows } from "./rows.js";
import { Viewport } from "./viewport.js";

/**
 * What stands out while the rest is dimmed.
 * @typedef {object} Highlight
 * @property {(track: Track, index: number) => boolean} has
 * @property {Set<number>} containers
 */

export class Scene extends EventTarget {
  /** @param {Trace} trace */
  constructor(trace) {
    super();
    this.trace = trace;
    this.rows = new Rows(trace);
    this.view = new Viewport(trace, this.rows);
    this.ownColors = chooseColors(trace.values);
    /** 1 for each value that is switched off. */
    this.hidden = new Uint8Array(trace.values.length);
    this.showsCriticalPath = false;
    /** @type {Highlight | null} */
    this.highlight = null;
    /** @type {(Place & {mark?: Mark}) | null} What is outlined. */
    this.focus = null;
    /** @type {[number, number] | null} The times that are being dragged over. */
    this.ruler = null;
    this.theme = readTheme();
    this.colors = this.ownColors;
    this.dimColors = this.ownColors;
    this.applyTheme();
  }

  applyTheme() {
    const theme = (this.theme = readTheme());
    // Arrows lie on states of every colour, so the commonest plain ones are in ink.
    const links = this.trace.values.filter((value) => value.kind === "links" && !value.color);
    const plain = links.sort((a, b) => b.count - a.count).at(0)?.name;
    this.colors = this.ownColors.map((color, index) => {
      const value = this.trace.values[index];
      if (value.kind !== "links") return visibleOn(color, theme);
      return !value.color && value.name === plain ? theme.ink : mix(color, theme.ink, 0.4);
    });
    this.dimColors = this.colors.map((color) => mix(color, theme.paper, 0.85));
    this.dispatchEvent(new Event("theme"));
    this.changed();
  }

  changed() {
    this.dispatchEvent(new Event("change"));
  }

  /**
   * Brings a place to the middle of the screen, at a size that can be read, and outlines it.
   * @param {Place} place
   * @param {Mark} [mark]
   */
  goTo(place, mark) {
    const { view } = this;
    const row = this.rows.reveal(place.container);
    const length = place.end - place.start;
    const margin = length > 0 ? length : view.span / 2;
    view.show(place.start - margin, place.end + margin);
    if (view.scale < 0.7) view.zoomRows(1 / view.scale);
    const lane = row.lanes.find((lane) => lane.track === mark?.track);
    const [top, height] = lane ? [row.top + lane.offset, lane.height] : [row.top, row.height];
    if (view.y(top) < 0 || view.y(top + height) > view.height) {
      view.pan(0, Math.min(view.y(top), view.y(top + height / 2) - view.height / 2));
    }
    this.focus = { ...place, mark };
    this.changed();
  }
}
