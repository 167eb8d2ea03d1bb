// The wheel and the pointer on the timeline.

/** @import { Timeline } from "../paint/timeline.js" */
import {
  describeContainer,
  describeMark,
  describeMembers,
  describePlace,
} from "../data/describe.js";
import { gapAt } from "../data/gaps.js";
import { showTooltip } from "../dom.js";
import { selectionOfMark, selectionOfRow } from "../scene/selection.js";
import { markAt, rowAt } from "./pick.js";

/** Pixels in a wheel's pixel, line and page. */
const WHEEL_UNITS = [1, 32, 600];

export class Pointer {
  /** @param {Timeline} timeline */
  constructor(timeline) {
    this.timeline = timeline;
    this.scene = timeline.scene;
    /** @type {{x: number, y: number, measures: boolean, hasMoved: boolean} | null} */
    this.drag = null;
    /** @type {PointerEvent | null} Where it rests, while the tooltip follows it. */
    this.rest = null;
    const { canvas } = timeline.context;
    canvas.addEventListener("wheel", (event) => this.turn(event), { passive: false });
    canvas.addEventListener("pointerdown", (event) => this.press(event));
    canvas.addEventListener("pointermove", (event) => event.isPrimary && this.move(event));
    canvas.addEventListener("pointerup", (event) => this.release(event));
    canvas.addEventListener("lostpointercapture", () => this.cancelDrag());
    canvas.addEventListener("pointerleave", () => this.hover(null));
    canvas.addEventListener("dblclick", (event) => {
      const mark = markAt(this.scene, timeline.arrows, ...timeline.inPlot(event));
      if (mark) this.scene.goTo(selectionOfMark(this.scene.trace, mark));
    });
    timeline.addEventListener("paint", () => this.rest && this.hover(this.rest));
  }

  /** @param {WheelEvent} event */
  turn(event) {
    event.preventDefault();
    const { view } = this.scene;
    const [x, y] = this.timeline.inPlot(event);
    const [right, down] = [event.deltaX, event.deltaY].map((n) => n * WHEEL_UNITS[event.deltaMode]);
    // A pinch on a touchpad comes as small steps of the wheel, with Ctrl.
    const factor = 2 ** (-down / (event.ctrlKey && Math.abs(down) < 50 ? 60 : 240));
    if (event.altKey) view.zoomRows(factor, y);
    else if (event.shiftKey || x < 0) view.pan(0, down || right);
    else if (Math.abs(right) > Math.abs(down)) view.pan(right, 0);
    else view.zoom(factor, x);
    this.hover(null);
    this.scene.changed();
  }

  /** @param {PointerEvent | null} event */
  hover(event) {
    this.rest = event;
    if (!event) return showTooltip(null);
    const { scene, timeline } = this;
    const { trace, view } = scene;
    const [x, y] = timeline.inPlot(event);
    const [mark, row] = [markAt(scene, timeline.arrows, x, y), rowAt(scene, y)];
    const gap = row && x >= 0 ? gapAt(trace, row.container, view.timeAt(x)) : null;
    if (mark) showTooltip(describeMark(trace, mark), event);
    else if (gap) showTooltip({ ...describePlace(trace, gap), title: gap.name }, event);
    else if (row && x < 0) showTooltip(describeContainer(trace, row.container), event);
    else if (row?.summary && view.depthAt(y) >= row.top + row.summary.offset) {
      const facts = describeMembers(trace, row.members, view.timeAt(x));
      showTooltip({ title: `Inside ${trace.containers[row.container].name}`, facts }, event);
    } else showTooltip(null);
    const isClickable = mark || (x < 0 && row);
    timeline.context.canvas.style.cursor = y < 0 ? "col-resize" : isClickable ? "pointer" : "";
  }

  /** @param {PointerEvent} event */
  press(event) {
    if (event.button !== 0 || !event.isPrimary) return;
    const [x, y] = this.timeline.inPlot(event);
    this.drag = { x, y, measures: event.shiftKey || y < 0, hasMoved: false };
    this.timeline.context.canvas.setPointerCapture(event.pointerId);
  }

  /** @param {PointerEvent} event */
  move(event) {
    const { drag, scene } = this;
    if (!drag) return this.hover(event);
    const [x, y] = this.timeline.inPlot(event);
    if (!drag.hasMoved && Math.hypot(x - drag.x, y - drag.y) < 4) return;
    drag.hasMoved = true;
    if (drag.measures) {
      scene.ruler = [scene.view.timeAt(drag.x), scene.view.timeAt(x)];
    } else {
      scene.view.pan(drag.x - x, drag.y - y);
      Object.assign(drag, { x, y });
    }
    this.hover(null);
    scene.changed();
  }

  /** @param {PointerEvent} event */
  release(event) {
    const { drag, scene } = this;
    const { ruler, trace } = scene;
    if (ruler && ruler[0] !== ruler[1]) {
      const [start, end] = [Math.min(...ruler), Math.max(...ruler)];
      scene.jump(() => {
        scene.stretch = [start, end];
        scene.view.show(start, end);
      });
    }
    if (!drag || drag.hasMoved || drag.y < 0) return;
    const [mark, row] = [markAt(scene, this.timeline.arrows, drag.x, drag.y), rowAt(scene, drag.y)];
    scene.jump(() => {
      if (row?.isParent && drag.x < 0) scene.rows.toggle(row);
      else if (row && drag.x < 0) scene.selection = selectionOfRow(trace, row.container);
      else scene.selection = mark && selectionOfMark(trace, mark);
    });
    // The pinned details say the same as the tooltip.
    this.hover(mark || event.pointerType === "touch" ? null : event);
  }

  /** Returns whether there was one. */
  cancelDrag() {
    const wasDragging = this.drag !== null;
    this.drag = this.scene.ruler = null;
    this.scene.changed();
    return wasDragging;
  }
}
