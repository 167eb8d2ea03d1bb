// Shows who sends how much to whom.

/** @import { Details } from "../data/describe.js" */
/** @import { Scene } from "../scene/scene.js" */
import { css, mix } from "../colors.js";
import { searchName } from "../data/query.js";
import { TrafficMatrix } from "../data/traffic.js";
import { announce, byId, canvasById, sharpen, showTooltip } from "../dom.js";
import { clamp, formatBytes, formatCount, plural } from "../format.js";
import { SMALL_FONT, writeWithin } from "../paint/text.js";

const MARGIN = 56;

export class Matrix {
  /** @param {Scene} scene */
  constructor(scene) {
    this.scene = scene;
    this.context = canvasById("matrix");
    this.measure = /** @type {HTMLSelectElement} */ (byId("measure"));
    this.cells = new TrafficMatrix([]);
    /** The cell that the keyboard is at. */
    this.cursor = 0;
    scene.watch(
      () => [scene.run],
      () => {
        this.cells = new TrafficMatrix(scene.run.traffic);
        this.measure.value = this.cells.hasBytes ? "bytes" : "messages";
        this.measure.disabled = !this.cells.hasBytes;
        this.cursor = this.amounts.indexOf(Math.max(...this.amounts));
        byId("matrix-section").hidden = this.cells.side === 0;
      },
    );
    scene.watch(
      () => [scene.run, scene.theme],
      () => this.paint(),
    );
    this.listen();
  }

  listen() {
    const { canvas } = this.context;
    this.measure.addEventListener("change", () => this.paint());
    new ResizeObserver(() => this.paint()).observe(canvas);
    canvas.addEventListener("pointerleave", () => showTooltip(null));
    canvas.addEventListener("pointermove", (event) => {
      const cell = this.cellAt(event);
      showTooltip(cell === null ? null : this.describe(cell), event);
    });
    canvas.addEventListener("click", (event) => this.find(this.cellAt(event)));
    canvas.addEventListener("keydown", (event) => this.press(event));
    canvas.addEventListener("focus", () => canvas.matches(":focus-visible") && this.showCursor());
    canvas.addEventListener("blur", () => {
      showTooltip(null);
      this.paint();
    });
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const { side } = this.cells;
    const step = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[
      event.key
    ];
    if (event.altKey || (!step && event.key !== "Enter" && event.key !== " ")) return;
    event.preventDefault();
    if (!step) return this.find(this.cursor);
    const lines = this.cells.linesOf(this.cursor);
    const [line, column] = lines.map((at, axis) => clamp(at + step[axis], 0, side - 1));
    this.cursor = line * side + column;
    this.showCursor();
  }

  showCursor() {
    const details = this.describe(this.cursor);
    const { left, top } = this.context.canvas.getBoundingClientRect();
    const [y, x] = this.cells.linesOf(this.cursor).map((line) => this.edge(line + 0.5));
    showTooltip(details, { clientX: left + x, clientY: top + y });
    announce(`${details.title}: ${details.facts.map((fact) => fact.join(" ")).join(", ")}`);
    this.paint();
  }

  /** @param {number | null} cell */
  find(cell) {
    const { scene, cells } = this;
    const nameOf = (/** @type {number} */ container) => searchName(scene.trace, container);
    this.cursor = cell ?? this.cursor;
    const text = cell !== null && cells.messages[cell] > 0 ? cells.titleOf(cell, nameOf) : "";
    scene.jump(() => (scene.query = text));
  }

  get amounts() {
    return this.measure.value === "bytes" ? this.cells.bytes : this.cells.messages;
  }

  get cellSize() {
    return (this.context.canvas.clientWidth - MARGIN - 2) / this.cells.side;
  }

  /** @param {number} line */
  edge(line) {
    return MARGIN + Math.round(line * this.cellSize);
  }

  /** @param {MouseEvent} event */
  cellAt({ offsetX, offsetY }) {
    const { side } = this.cells;
    const [column, line] = [offsetX, offsetY].map((at) =>
      Math.floor((at - MARGIN) / this.cellSize),
    );
    return Math.min(column, line) >= 0 && Math.max(column, line) < side
      ? line * side + column
      : null;
  }

  /**
   * @param {number} cell
   * @returns {Details}
   */
  describe(cell) {
    const { cells, scene } = this;
    /** @type {Details["facts"]} */
    const facts = [["Messages", formatCount(cells.messages[cell])]];
    if (cells.hasBytes) facts.push(["Size", formatBytes(cells.bytes[cell])]);
    return { title: cells.titleOf(cell, (it) => scene.trace.containers[it].label), facts };
  }

  /**
   * @param {number} cell
   * @returns {[number, number, number, number]}
   */
  boxOf(cell) {
    const seam = this.cellSize > 7 ? 1 : 0;
    const [line, column] = this.cells.linesOf(cell);
    const [x, y] = [this.edge(column), this.edge(line)];
    return [x, y, this.edge(column + 1) - x - seam, this.edge(line + 1) - y - seam];
  }

  paint() {
    const { context, cells, amounts } = this;
    const { theme } = this.scene;
    if (context.canvas.clientWidth === 0 || cells.side === 0) return;
    sharpen(context);
    context.clearRect(0, 0, context.canvas.clientWidth, context.canvas.clientHeight);
    const used = [...amounts.keys()].filter((cell) => cells.messages[cell] > 0);
    // The colours span only the amounts that occur, so that small differences show.
    const [least, most] = [Math.min, Math.max].map((end) => end(...used.map((it) => amounts[it])));
    for (const [cell, amount] of amounts.entries()) {
      const share = most > least ? (amount - least) / (most - least) : 1;
      const color = mix(theme.paper, theme.accent, 0.2 + 0.8 * share);
      context.fillStyle = css(cells.messages[cell] > 0 ? color : theme.paper);
      context.fillRect(...this.boxOf(cell));
    }
    const busiest = used.filter((cell) => amounts[cell] === most);
    context.lineWidth = 2;
    context.strokeStyle = css(theme.path);
    for (const cell of most > least && busiest.length <= 8 ? busiest : []) {
      context.strokeRect(...this.boxOf(cell));
    }
    context.strokeStyle = css(theme.ink);
    if (context.canvas.matches(":focus-visible")) context.strokeRect(...this.boxOf(this.cursor));
    this.paintNames();

    const format =
      amounts === cells.bytes
        ? formatBytes
        : (/** @type {number} */ count) => plural(count, "message");
    const others = busiest.length > 1 ? ` and ${formatCount(busiest.length - 1)} more` : "";
    const scale =
      most > least
        ? `Most: ${this.describe(busiest[0]).title}${others}, ${format(most)}. Palest: ${format(least)}.`
        : `Each pair has ${format(most)}.`;
    const shared = cells.perLine > 1 ? ` Aggregated: ${cells.perLine} containers to a line.` : "";
    byId("matrix-scale").textContent = scale + shared;
  }

  paintNames() {
    const { context, cells } = this;
    const { theme, trace } = this.scene;
    context.font = SMALL_FONT;
    context.textBaseline = "middle";
    context.fillStyle = css(theme.faint);
    for (let line = 0; line < cells.side; line += Math.ceil(14 / this.cellSize)) {
      const { name } = trace.containers[cells.endsOf(line)[0]];
      const middle = this.edge(line + 0.5);
      context.textAlign = "right";
      writeWithin(context, name, MARGIN - 5, middle, MARGIN - 6, 0.5);
      context.textAlign = "left";
      context.rotate(-Math.PI / 2);
      writeWithin(context, name, 5 - MARGIN, middle, MARGIN - 6, 0.5);
      context.rotate(Math.PI / 2);
    }
    context.fillText("to →", 24, 26);
    context.fillText("from ↓", 2, 44);
  }
}
