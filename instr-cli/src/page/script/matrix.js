// Who sends how much to whom. Senders are rows and receivers are columns.

/** @import { Scene } from "./scene.js" */
/** @import { Search } from "./search.js" */
import { css, mix } from "./colors.js";
import { byId, canvasById, sharpen, showDetails } from "./dom.js";
import { formatBytes, formatCount } from "./format.js";
import { writeWithin } from "./paint-text.js";

/** With more containers than this, neighbours share a cell. */
const MOST_CELLS = 80;
const MARGIN = 56;

export class Matrix {
  /**
   * @param {Scene} scene
   * @param {Search} search
   */
  constructor(scene, search) {
    const { traffic } = scene.trace;
    this.scene = scene;
    this.context = canvasById("matrix");
    this.measure = /** @type {HTMLSelectElement} */ (byId("measure"));
    this.members = [...new Set(traffic.flatMap(({ from, to }) => [from, to]))].sort(
      (a, b) => a - b,
    );
    this.perCell = Math.max(1, Math.ceil(this.members.length / MOST_CELLS));
    this.side = Math.ceil(this.members.length / this.perCell);
    const places = new Map(this.members.map((member, place) => [member, place]));
    /** @type {number[]} A rank's line is also that of its lanes and threads. */
    const lines = [];
    for (const [container, { parent }] of scene.trace.containers.entries()) {
      const place = places.get(container);
      lines.push(place === undefined ? (lines[parent] ?? NaN) : Math.floor(place / this.perCell));
    }
    /** @type {(from: number, to: number) => number} NaN if either takes no part. */
    this.cellOf = (from, to) => lines[from] * this.side + lines[to];
    this.messages = new Float64Array(this.side ** 2);
    this.bytes = new Float64Array(this.side ** 2);
    for (const { from, to, messages, bytes } of traffic) {
      this.messages[this.cellOf(from, to)] += messages;
      this.bytes[this.cellOf(from, to)] += bytes ?? 0;
    }
    this.hasBytes = this.bytes.some((bytes) => bytes > 0);
    this.measure.value = this.hasBytes ? "bytes" : "messages";
    this.measure.disabled = !this.hasBytes;
    byId("matrix-section").hidden = traffic.length === 0;
    this.listen(search);
  }

  /** @param {Search} search */
  listen(search) {
    const { canvas } = this.context;
    this.measure.addEventListener("change", () => this.paint());
    this.scene.addEventListener("theme", () => this.paint());
    new ResizeObserver(() => this.paint()).observe(canvas);
    canvas.addEventListener("pointerleave", () => showDetails(null));
    canvas.addEventListener("pointermove", (event) => {
      const cell = this.cellAt(event);
      showDetails(cell === null ? null : this.describe(cell), event);
    });
    canvas.addEventListener("click", (event) => {
      const cell = this.cellAt(event);
      if (cell === null || this.messages[cell] === 0) return search.show("", null);
      const { tracks } = this.scene.trace.links;
      const chosen = new Set(tracks.filter((t) => this.cellOf(t.container, t.target) === cell));
      search.show(this.describe(cell).title, { has: (t) => chosen.has(t), containers: new Set() });
    });
  }

  get cellSize() {
    return (this.context.canvas.clientWidth - MARGIN) / this.side;
  }

  /** @param {MouseEvent} event */
  cellAt({ offsetX, offsetY }) {
    const [column, line] = [offsetX, offsetY].map((at) =>
      Math.floor((at - MARGIN) / this.cellSize),
    );
    const isInside = Math.min(column, line) >= 0 && Math.max(column, line) < this.side;
    return isInside ? line * this.side + column : null;
  }

  /** @param {number} line */
  namesOf(line) {
    const members = this.members.slice(line * this.perCell, (line + 1) * this.perCell);
    const ends = members.length > 1 ? [members[0], members[members.length - 1]] : members;
    return ends.map((member) => this.scene.trace.containers[member].name);
  }

  /**
   * @param {number} cell
   * @returns {import("./dom.js").Details}
   */
  describe(cell) {
    const lines = [Math.floor(cell / this.side), cell % this.side];
    /** @type {[string, string][]} */
    const facts = [["Messages", formatCount(this.messages[cell])]];
    if (this.hasBytes) facts.push(["Size", formatBytes(this.bytes[cell])]);
    return { title: lines.map((line) => this.namesOf(line).join(" … ")).join(" → "), facts };
  }

  paint() {
    const { context, side, cellSize } = this;
    const { theme } = this.scene;
    if (context.canvas.clientWidth === 0) return;
    sharpen(context);
    context.clearRect(0, 0, context.canvas.clientWidth, context.canvas.clientHeight);
    const amounts = this.measure.value === "bytes" ? this.bytes : this.messages;
    const most = Math.max(...amounts);
    const edge = (/** @type {number} */ line) => MARGIN + Math.round(line * cellSize);
    const seam = cellSize > 7 ? 1 : 0;
    for (const [cell, amount] of amounts.entries()) {
      const [line, column] = [Math.floor(cell / side), cell % side];
      const used = mix(theme.paper, theme.accent, 0.2 + 0.8 * (amount / most));
      context.fillStyle = css(this.messages[cell] > 0 ? used : theme.paper);
      const [x, y] = [edge(column), edge(line)];
      context.fillRect(x, y, edge(column + 1) - x - seam, edge(line + 1) - y - seam);
    }
    context.font = "11px system-ui, sans-serif";
    context.textBaseline = "middle";
    context.fillStyle = css(theme.faint);
    for (let line = 0; line < side; line += Math.ceil(14 / cellSize)) {
      const [name] = this.namesOf(line);
      const middle = MARGIN + (line + 0.5) * cellSize;
      context.textAlign = "right";
      writeWithin(context, name, MARGIN - 5, middle, MARGIN - 6);
      context.textAlign = "left";
      context.rotate(-Math.PI / 2);
      writeWithin(context, name, 5 - MARGIN, middle, MARGIN - 6);
      context.rotate(Math.PI / 2);
    }
    context.fillText("to →", 24, 26);
    context.fillText("from ↓", 2, 44);
    const darkest = amounts === this.bytes ? formatBytes(most) : formatCount(most);
    const shared = this.perCell > 1 ? ` Aggregated: ${this.perCell} containers to a line.` : "";
    byId("matrix-scale").textContent = `Full colour is ${darkest}.${shared}`;
  }
}
