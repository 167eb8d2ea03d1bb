// Which times and rows are on the screen. Coordinates are CSS pixels from the plot's corner.

/** @import { Rows } from "./rows.js" */
/** @import { Trace } from "../data/trace.js" */
import { clamp } from "../format.js";

const LARGEST_SCALE = 3;
const LARGEST_FITTED_SCALE = 1.8;

export class Viewport {
  /**
   * @param {Trace} trace
   * @param {Rows} rows
   */
  constructor(trace, rows) {
    this.rows = rows;
    const reach = Math.max(Math.abs(trace.start), Math.abs(trace.end));
    const length = trace.end - trace.start || Math.max(1, reach * 1e-9);
    // The margins show what happens at the first and the last instant.
    this.widest = length * 1.016;
    this.earliest = (trace.start + trace.end - this.widest) / 2;
    this.narrowest = Math.min(this.widest, Math.max(reach * 1e-14, length * 1e-12));
    this.start = this.earliest;
    this.span = this.widest;
    this.top = 0;
    this.scale = 1;
    /** Whether the scale follows the window, so that all rows are seen. */
    this.fitsRows = false;
    this.width = 1;
    this.height = 1;
  }

  get end() {
    return this.start + this.span;
  }

  get latest() {
    return this.earliest + this.widest;
  }

  get fittedScale() {
    return Math.min(LARGEST_FITTED_SCALE, this.height / this.rows.height);
  }

  /** @param {number} time */
  x(time) {
    return ((time - this.start) / this.span) * this.width;
  }

  /** @param {number} x */
  timeAt(x) {
    return this.start + (x / this.width) * this.span;
  }

  /** @param {number} depth From the top of the first row, at a scale of 1. */
  y(depth) {
    return (depth - this.top) * this.scale;
  }

  /** @param {number} y */
  depthAt(y) {
    return this.top + y / this.scale;
  }

  /**
   * @param {number} start
   * @param {number} end
   */
  show(start, end) {
    this.span = clamp(end - start, this.narrowest, this.widest);
    this.start = (start + end - this.span) / 2;
    this.confine();
  }

  showAll() {
    this.show(this.earliest, this.earliest + this.widest);
  }

  /**
   * @param {number} factor Above 1 to come closer.
   * @param {number} x The point that stays still.
   */
  zoom(factor, x = this.width / 2) {
    const time = this.timeAt(x);
    this.span = clamp(this.span / factor, this.narrowest, this.widest);
    this.start = time - (x / this.width) * this.span;
    this.confine();
  }

  /**
   * @param {number} factor
   * @param {number} y The point that stays still.
   */
  zoomRows(factor, y = this.height / 2) {
    const depth = this.depthAt(y);
    this.fitsRows = false;
    this.scale = clamp(this.scale * factor, Math.min(1, this.fittedScale), LARGEST_SCALE);
    this.top = depth - y / this.scale;
    this.confine();
  }

  toggleFit() {
    if (this.fitsRows) this.zoomRows(1 / this.scale, 0);
    else this.fitsRows = true;
    this.confine();
  }

  /**
   * @param {number} right
   * @param {number} down
   */
  pan(right, down) {
    this.start = this.timeAt(right);
    this.top = this.depthAt(down);
    this.confine();
  }

  /**
   * Scrolls as little as it takes to show some depths, or else their top.
   * @param {number} top
   * @param {number} bottom
   */
  showDepths(top, bottom) {
    this.top = Math.min(top - 2, Math.max(this.top, bottom + 2 - this.height / this.scale));
    this.confine();
  }

  confine() {
    if (this.fitsRows) this.scale = this.fittedScale;
    this.start = clamp(this.start, this.earliest, this.earliest + (this.widest - this.span));
    this.top = clamp(this.top, 0, this.rows.height - this.height / this.scale);
  }

  /** Round times about 110 pixels apart. */
  ticks() {
    const wanted = (this.span * 110) / this.width;
    const power = 10 ** Math.floor(Math.log10(wanted));
    const step = power * ([1, 2, 5].find((digit) => digit * power >= wanted * 0.8) ?? 10);
    const first = Math.ceil(this.start / step);
    const length = Math.floor(this.end / step) - first + 1;
    return { step, times: Array.from({ length }, (_, index) => (first + index) * step) };
  }
}
