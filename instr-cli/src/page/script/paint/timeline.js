// Paints the scene whenever it changes. It sends a `paint` event after each frame.

/** @import { Scene } from "../scene/scene.js" */
/** @import { Arrow } from "./arrows.js" */
import { byId, canvasById, sharpen } from "../dom.js";
import { clamp } from "../format.js";
import { chooseArrows, paintArrows } from "./arrows.js";
import { LanePainter } from "./lanes.js";
import { paintCriticalPath, paintRuler, paintSelection, paintStuckCalls } from "./overlays.js";
import { Raster } from "./raster.js";
import {
  AXIS_HEIGHT,
  namesWidth,
  paintAxis,
  paintCaptions,
  paintNames,
  paintRowLines,
} from "./text.js";

export class Timeline extends EventTarget {
  /** @param {Scene} scene */
  constructor(scene) {
    super();
    this.scene = scene;
    this.context = canvasById("timeline");
    this.raster = new Raster(1, 1);
    this.wantedLeft = namesWidth(scene);
    /** Where the plot starts. */
    this.left = 0;
    /** @type {Arrow[]} Those of the last frame. */
    this.arrows = [];
    /** What the last frame could not show in full. */
    this.aggregated = { narrowMarks: 0, mergedStates: 0, blendsRows: false, arrowsInView: 0 };
    this.linksInView = new Uint32Array(0);
    this.isPending = false;
    this.scrolledTo = 0;
    scene.addEventListener("change", () => {
      if (!this.isPending) requestAnimationFrame(() => this.paint());
      this.isPending = true;
    });
    const scrollbar = byId("scrollbar");
    scrollbar.addEventListener("scroll", () => {
      if (scrollbar.scrollTop === this.scrolledTo) return;
      scene.view.top = scrollbar.scrollTop / scene.view.scale;
      scene.changed();
    });
    new ResizeObserver(() => scene.changed()).observe(this.context.canvas);
    this.measure();
  }

  measure() {
    const { view } = this.scene;
    const { canvas } = this.context;
    sharpen(this.context);
    const whole = canvas.clientWidth;
    const most = Math.max(whole / 4, Math.min(190, whole * 0.38));
    this.left = Math.round(clamp(this.wantedLeft, whole > 700 ? 110 : 60, most));
    view.width = Math.max(1, whole - this.left);
    view.height = Math.max(1, canvas.clientHeight - AXIS_HEIGHT);
    view.confine();
    const [width, height] = [view.width, view.height].map((n) => Math.ceil(n * devicePixelRatio));
    if (width !== this.raster.width || height !== this.raster.height) {
      this.raster = new Raster(width, height);
    }
    const links = this.scene.trace.links.starts.length;
    if (this.linksInView.length < links) this.linksInView = new Uint32Array(links);
  }

  paint() {
    this.isPending = false;
    this.measure();
    const { context, scene, raster, left } = this;
    const { view, theme } = scene;
    const rows = scene.rowsInView();
    const lanes = new LanePainter(scene, raster);
    const grid = view.ticks().times.map((time) => Math.round(view.x(time)) * devicePixelRatio);
    raster.clear(theme, grid);
    lanes.paint(rows);
    const { arrows, count } = chooseArrows(scene, this.linksInView);
    this.arrows = arrows;

    context.clearRect(0, 0, left + view.width + 1, AXIS_HEIGHT + view.height + 1);
    const corner = [left, AXIS_HEIGHT].map((n) => Math.round(n * devicePixelRatio));
    context.putImageData(raster.image, corner[0], corner[1]);
    context.translate(left, AXIS_HEIGHT);
    context.textBaseline = "middle";
    this.within(0, view.width, () => {
      paintRowLines(context, scene, rows);
      paintArrows(context, scene, arrows);
      paintCaptions(context, scene, lanes.roomy);
      for (const { criticalPath } of scene.showsCriticalPath ? scene.trace.runs : []) {
        paintCriticalPath(context, scene, criticalPath);
      }
      paintStuckCalls(context, scene);
      paintSelection(context, scene);
      paintRuler(context, scene);
    });
    this.within(-left, left, () => paintNames(context, scene, rows, left));
    paintAxis(context, scene, left);

    byId("extent").style.height = `${Math.floor(scene.rows.height * view.scale)}px`;
    byId("scrollbar").scrollTop = view.top * view.scale;
    this.scrolledTo = byId("scrollbar").scrollTop;
    const { blended, merged, blendsRows } = lanes;
    this.aggregated = {
      narrowMarks: blended,
      mergedStates: Math.round(merged),
      blendsRows,
      arrowsInView: count,
    };
    this.dispatchEvent(new Event("paint"));
  }

  /**
   * @param {number} left
   * @param {number} width
   * @param {() => void} paint
   */
  within(left, width, paint) {
    this.context.save();
    this.context.beginPath();
    this.context.rect(left, 0, width, this.scene.view.height);
    this.context.clip();
    paint();
    this.context.restore();
  }

  /**
   * A point of the window, from the plot's corner.
   * @param {{clientX: number, clientY: number}} pointer
   * @returns {[number, number]}
   */
  inPlot({ clientX, clientY }) {
    const box = this.context.canvas.getBoundingClientRect();
    return [clientX - box.left - this.left, clientY - box.top - AXIS_HEIGHT];
  }
}
