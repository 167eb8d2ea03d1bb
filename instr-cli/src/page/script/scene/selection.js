// What is outlined on the timeline, and pinned beside the panels.

/** @import { Kind, Mark, Place, Track } from "../data/marks.js" */
/** @import { Trace } from "../data/trace.js" */
import { extentOf } from "../data/aggregates.js";
import { explainStuck, explainWait } from "../data/describe.js";
import { best, firstWhere, marksIn, overlapOf, placeOf, valueOf } from "../data/marks.js";
import { rowsOfActor } from "../data/trace.js";
import { callOf, hasCause, longestWait, ownWait, waitOf } from "../data/waits.js";

/**
 * A mark, a whole row, or just a place.
 * @typedef {object} Selected
 * @property {Mark | null} mark
 * @property {Track | null} track
 * @property {number} time When the mark starts.
 * @property {number} tie How many earlier marks of the track start at that time.
 * @property {boolean} isRow
 * @property {Mark | null} wait The wait that it ends, or that takes up most of it.
 * @property {string} caption What is written beside it.
 * @property {{name: string, from: Place}} [step] What has led here, and from which wait.
 */

/** @typedef {Place & Selected} Selection */

/** @type {Selected} */
const NOTHING = { mark: null, track: null, time: 0, tie: 0, isRow: false, wait: null, caption: "" };

/** @type {(track: Track, time: number) => number} */
const firstFrom = ({ table, first, last }, time) =>
  firstWhere(first, last, (index) => table.starts[index] >= time);

/**
 * A wait is selected as the call that it ends in.
 * @param {Trace} trace
 * @param {Mark} chosen
 * @returns {Selection}
 */
export function selectionOfMark(trace, chosen) {
  const isWait = chosen.track.table.kind === "waits" && hasCause(chosen);
  const { track, index } = (isWait && callOf(trace, chosen)) || chosen;
  const mark = { track, index };
  const time = track.table.starts[index];
  const wait = isWait ? chosen : waitOf(trace, mark);
  const isOwn = isWait || (wait && ownWait(trace, mark));
  const stuck = track.table.kind === "states" ? explainStuck(trace, placeOf(mark)) : "";
  const caption = wait && isOwn ? explainWait(trace, wait) : stuck;
  const tie = index - firstFrom(track, time);
  return { ...NOTHING, ...extentOf(mark), mark, track, time, tie, wait, caption };
}

/** @type {(trace: Trace, container: number) => Selection} */
export function selectionOfRow({ containers }, container) {
  const { start, end } = containers[container];
  return { ...NOTHING, container, start, end, isRow: true };
}

/** @type {(trace: Trace, place: Place) => Selection} */
export function selectionOfPlace(trace, { container, start, end }) {
  const place = { container, start, end };
  return { ...NOTHING, ...place, wait: longestWait(trace, place) };
}

/**
 * Finds a mark again. If it is part of an aggregate, its place is selected.
 * @param {Trace} trace
 * @param {Place & Pick<Selected, "track" | "time" | "tie">} wanted
 * @returns {Selection}
 */
export function findAgain(trace, wanted) {
  const { track, time, tie } = wanted;
  const index = track ? firstFrom(track, time - 0.5 / trace.ticksPerSecond) + tie : -1;
  const mark = track && index < track.last ? { track, index } : null;
  if (mark && isAt(trace, mark, wanted)) return selectionOfMark(trace, mark);
  return { ...selectionOfPlace(trace, wanted), track, time, tie };
}

/** @type {(trace: Trace, mark: Mark, place: Place) => boolean} */
function isAt({ ticksPerSecond }, mark, { start, end }) {
  const own = extentOf(mark);
  return Math.max(Math.abs(own.start - start), Math.abs(own.end - end)) * ticksPerSecond < 1.5;
}

/**
 * What a place of the summary means: a wait, a call, or a level. The summary names a rank for its
 * threads and lanes too.
 * @param {Trace} trace
 * @param {Place} place
 * @param {(value: number) => boolean} isMeant Whether a value is one that the place is about.
 * @returns {Selection}
 */
export function interpretPlace(trace, place, isMeant) {
  const { container, start, end } = place;
  const tracks = rowsOfActor(trace, container).map((it) => trace.containers[it].tracks);
  /** @type {(kind: Kind) => Mark[]} Those that are under way in its middle. */
  const marksOf = (kind) => {
    const [middle, slack] = [(start + end) / 2, 1 / trace.ticksPerSecond];
    const all = tracks.flatMap((it) => it[kind]);
    const marks = [...marksIn(all, middle - slack, middle + slack)];
    return marks.filter(({ track, index }) => !track.table.merged[index]);
  };
  const [waits, states] = [marksOf("waits"), marksOf("states")];
  const others = [...marksOf("events"), ...marksOf("variables")];
  const exact = [...states, ...others].filter((mark) => isAt(trace, mark, place));
  const meant = (/** @type {Mark[]} */ marks) => marks.filter((mark) => isMeant(valueOf(mark)));
  const wait = waits.find((mark) => isAt(trace, mark, { ...placeOf(mark), end }));
  const around = meant(states).filter((mark) => overlapOf(mark, start, end) > 0.99 * (end - start));
  const mark =
    meant(exact)[0] ??
    (wait && placeOf(wait).start < (start + end) / 2 ? wait : null) ??
    best(around, (it) => placeOf(it).start) ??
    exact[0];
  return mark ? selectionOfMark(trace, mark) : selectionOfPlace(trace, place);
}
