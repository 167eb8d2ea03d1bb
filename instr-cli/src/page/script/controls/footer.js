// The line below the timeline: the times in view, which can be typed, and what is aggregated.

/** @import { Timeline } from "../paint/timeline.js" */
import { byId } from "../dom.js";
import { formatCount, formatDuration, formatTime, parseTime, plural } from "../format.js";

/** @param {Timeline} timeline */
export function buildFooter(timeline) {
  const { scene } = timeline;
  const { view, trace } = scene;
  const fields = ["from", "to"].map((id) => /** @type {HTMLInputElement} */ (byId(id)));
  const shown = () => [Math.max(view.start, trace.start), Math.min(view.end, trace.end)];
  /** @type {Set<HTMLInputElement>} Those that are being typed in. */
  const edited = new Set();
  for (const [side, field] of fields.entries()) {
    field.addEventListener("input", () => {
      edited.add(field);
      field.setCustomValidity("");
    });
    field.addEventListener("blur", () => edited.delete(field) && scene.changed());
    field.addEventListener("change", () => {
      const time = parseTime(field.value);
      const isUsable = isFinite(time) && (side === 0 ? time < trace.end : time > trace.start);
      const [first, last] = [trace.start, trace.end].map((it) =>
        formatTime(it, view.widest / 1000),
      );
      field.ariaInvalid = String(!isUsable);
      field.setCustomValidity(isUsable ? "" : `Type a time between ${first} and ${last}.`);
      if (!isUsable) {
        // The message takes the focus, which would hold back someone who is leaving the field.
        if (field === document.activeElement) field.reportValidity();
        return;
      }
      let [start, end] = side === 0 ? [time, shown()[1]] : [shown()[0], time];
      if (start >= end)
        [start, end] = side === 0 ? [time, time + view.span] : [time - view.span, time];
      edited.delete(field);
      scene.jump(() => view.show(Math.max(start, view.earliest), Math.min(end, view.latest)));
    });
  }
  timeline.addEventListener("paint", () => {
    const times = shown();
    for (const [side, field] of fields.entries()) {
      const text = formatTime(times[side], view.span / 1000);
      if (edited.has(field) || field.value === text) continue;
      const isSelected = field === document.activeElement && field.selectionStart === 0;
      Object.assign(field, { value: text, ariaInvalid: "false" });
      field.setCustomValidity("");
      field.style.width = `${Math.max(10, text.length + 2)}ch`;
      if (isSelected) field.select();
    }
    byId("span").textContent = `(${formatDuration(Math.max(0, times[1] - times[0]))})`;
    byId("aggregated").textContent = byId("aggregated").title = describeAggregation(timeline);
  });
}

/** @param {Timeline} timeline */
function describeAggregation({ aggregated, arrows, scene: { remote } }) {
  const { narrowMarks, mergedStates, blendsRows, arrowsInView } = aggregated;
  if (remote?.failure) return `${remote.failure} Only aggregates can be shown.`;
  if (remote?.pending) return "Fetching the detail…";
  const notes = [
    mergedStates > 0 && `${plural(mergedStates, "state")} merged`,
    narrowMarks > 0 && `${plural(narrowMarks, "item")} below a pixel`,
    blendsRows && "rows blended",
    arrows.length < arrowsInView &&
      `${formatCount(arrows.length)} of ${plural(arrowsInView, "arrow")} drawn`,
  ].filter(Boolean);
  const advice = mergedStates > 0 && !remote ? "" : " Zoom in for all.";
  return notes.length ? `Aggregated: ${notes.join(", ")}.${advice}` : "";
}
