// Moves the selection over the timeline, for the keyboard.

/** @import { Track } from "../data/marks.js" */
/** @import { Row } from "../scene/rows.js" */
/** @import { Scene } from "../scene/scene.js" */
/** @import { Selection } from "../scene/selection.js" */
import { best, marksIn, overlapOf, valueOf } from "../data/marks.js";
import { selectionOfMark, selectionOfRow } from "../scene/selection.js";

/**
 * The mark in view that is nearest to a time.
 * @param {Scene} scene
 * @param {Track} track
 * @param {number} time
 */
function selectNearest({ trace, view, hidden }, track, time) {
  const marks = marksIn([track], view.start, view.end);
  const mark = best(marks, (it) => (hidden[valueOf(it)] ? NaN : overlapOf(it, time, time)));
  return mark && selectionOfMark(trace, mark);
}

/**
 * The first of some lanes that has a mark in view.
 * @param {Scene} scene
 * @param {Row["lanes"]} lanes
 * @param {number} time
 */
function selectInLanes(scene, lanes, time) {
  for (const { track } of lanes) {
    const selection = selectNearest(scene, track, time);
    if (selection) return selection;
  }
  return null;
}

/** @type {(scene: Scene, selection: Selection | null) => number} The middle of what is seen of it. */
function timeOf({ view }, selection) {
  const { start, end } = selection ?? view;
  return (Math.max(start, view.start) + Math.min(end, view.end)) / 2;
}

/** @param {Scene} scene */
export function selectFirst(scene) {
  const [row] = scene.rowsInView();
  if (!row) return;
  const inLanes = !row.isParent && selectInLanes(scene, row.markLanes, timeOf(scene, null));
  scene.select(inLanes || selectionOfRow(scene.trace, row.container));
}

/**
 * Goes up or down to the next lane with a mark in view. A row that folds, or that has no such lane,
 * is a stop of its own.
 * @param {Scene} scene
 * @param {Selection} selection
 * @param {1 | -1} direction
 */
export function moveAcross(scene, selection, direction) {
  const { rows, trace } = scene;
  const time = timeOf(scene, selection);
  const row = rows.of(selection.container);
  const at = row.markLanes.findIndex((lane) => lane.track === selection.track);
  const own = direction > 0 ? row.markLanes.slice(at + 1) : row.markLanes.slice(0, Math.max(0, at));
  const within = selectInLanes(scene, direction > 0 ? own : own.reverse(), time);
  if (within) return scene.select(within);
  if (direction < 0 && row.isParent && !selection.isRow) {
    return scene.select(selectionOfRow(trace, row.container));
  }
  const next = rows.shown[rows.shown.indexOf(row) + direction];
  if (!next) return;
  const lanes =
    direction > 0 ? (next.isParent ? [] : next.markLanes) : [...next.markLanes].reverse();
  scene.select(selectInLanes(scene, lanes, time) ?? selectionOfRow(trace, next.container));
}

/**
 * Goes to the previous or the next mark of the lane. On a row that folds, left folds and right unfolds.
 * @param {Scene} scene
 * @param {Selection} selection
 * @param {1 | -1} direction
 */
export function moveAlong(scene, selection, direction) {
  const { rows, trace, hidden } = scene;
  const row = rows.of(selection.container);
  if (selection.isRow && row.isParent && row.isFolded === direction > 0) return rows.toggle(row);
  if (!selection.mark) {
    return scene.select(selectInLanes(scene, row.markLanes, timeOf(scene, selection)) ?? selection);
  }
  const { track } = selection.mark;
  let index = selection.mark.index + direction;
  while (index >= track.first && index < track.last && hidden[track.table.values[index]]) {
    index += direction;
  }
  if (index >= track.first && index < track.last) {
    scene.select(selectionOfMark(trace, { track, index }));
  }
}
