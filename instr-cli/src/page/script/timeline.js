// Paints the scene whenever it changes, and says below what it shows.

/** @import { Arrow } from "./paint-arrows.js" */
/** @import { Scene } from "./scene.js" */
import { css, inkOn } from "./colors.js";
import { byId, canvasById, sharpen } from "./dom.js";
import { clamp, formatCount, formatDuration, formatTime, plural } from "./format.js";
import {
  arrowOf,
  chooseArrows,
  paintArrow,
  paintArrows,
  paintCriticalPath,
} from "./paint-arrows.js";
import { LanePainter } from "./paint-lanes.js";
import {
  AXIS_HEIGHT,
  FONT,
  namesWidth,
  paintAxis,
  paintCaptions,
  paintNames,
  paintRowLines,
} from "./paint-text.js";
import { Raster } from "./raster.js";
import { ROW_GAP } from "./rows.js";

export class Timeline {
  /** @param {Scene} scene */
  constructor(scene) {
    this.scene = scene;
    this.context = canvasById("timeline");
    this.raster = new Raster(1, 1);
    this.wantedLeft = namesWidth(scene);
    /** Where the plot starts. */
    this.left = 0;
    /** @type {Arrow[]} Those of the last frame. */
    this.arrows = [];
    this.linksInView = new Uint32Array(scene.trace.links.starts.length);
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
    this.left = Math.round(clamp(this.wantedLeft, 110, canvas.clientWidth / 4));
    view.width = Math.max(1, canvas.clientWidth - this.left);
    view.height = Math.max(1, canvas.clientHeight - AXIS_HEIGHT);
    view.confine();
    const [width, height] = [view.width, view.height].map((n) => Math.ceil(n * devicePixelRatio));
    if (width !== this.raster.width || height !== this.raster.height) {
      this.raster = new Raster(width, height);
    }
  }

  paint() {
    this.isPending = false;
    this.measure();
    const { context, scene, raster, left } = this;
    const { view, theme } = scene;
    const rows = scene.rows.between(view.top, view.depthAt(view.height));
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
      if (scene.showsCriticalPath) paintCriticalPath(context, scene);
      this.paintFocus();
      this.paintRuler();
    });
    this.within(-left, left, () => paintNames(context, scene, rows, left));
    paintAxis(context, scene, left);
    this.report(lanes, count);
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

  paintFocus() {
    const { context, scene } = this;
    const { focus, view, theme } = scene;
    if (!focus) return;
    const { mark } = focus;
    const row = scene.rows.of(focus.container);
    const lane = row.lanes.find((lane) => lane.track === mark?.track);
    const top = view.y(row.top + (lane?.offset ?? 0));
    const height = (lane?.height ?? row.height - ROW_GAP) * view.scale;
    const [left, right] = [focus.start, focus.end].map((t) => clamp(view.x(t), -9, view.width + 9));
    // Ink on paper shows on any colour.
    for (const color of [theme.paper, theme.ink]) {
      context.strokeStyle = context.fillStyle = css(color);
      context.lineWidth = color === theme.ink ? 2 : 5;
      if (mark?.track.table.kind === "links")
        paintArrow(context, arrowOf(scene, mark), view.width, 11);
      else context.strokeRect(left - 1, top - 1, right - left + 2, height + 1);
    }
  }

  paintRuler() {
    const { context } = this;
    const { ruler, view, theme } = this.scene;
    if (!ruler) return;
    const [left, right] = ruler.map((time) => view.x(time));
    const label = formatDuration(Math.abs(ruler[1] - ruler[0]));
    context.font = FONT;
    context.textAlign = "center";
    context.fillStyle = css(theme.accent);
    context.fillRect((left + right) / 2 - 40, 2, 80, 20);
    context.globalAlpha = 0.25;
    context.fillRect(left, 0, right - left, view.height);
    context.globalAlpha = 1;
    context.fillStyle = inkOn(theme.accent);
    context.fillText(label, (left + right) / 2, 12);
  }

  /**
   * @param {LanePainter} lanes
   * @param {number} arrowsInView
   */
  report({ blended, blendsRows }, arrowsInView) {
    const { view, rows, trace } = this.scene;
    const start = Math.max(view.start, trace.start);
    const end = Math.min(view.end, trace.end);
    const [from, to] = [start, end].map((time) => formatTime(time, view.span / 1000));
    byId("window").textContent = `${from} to ${to} (${formatDuration(Math.max(0, end - start))})`;
    const drawn = this.arrows.length;
    const notes = [
      blended > 0 && `${plural(blended, "item")} below a pixel`,
      blendsRows && "rows blended",
      drawn < arrowsInView && `${formatCount(drawn)} of ${plural(arrowsInView, "arrow")} drawn`,
    ].filter(Boolean);
    byId("aggregated").textContent = notes.length
      ? `Aggregated: ${notes.join(", ")}. Zoom in for all.`
      : "";
    byId("fit").ariaPressed = String(view.fitsRows);
    byId("extent").style.height = `${Math.floor(rows.height * view.scale)}px`;
    byId("scrollbar").scrollTop = view.top * view.scale;
    this.scrolledTo = byId("scrollbar").scrollTop;
  }
}
