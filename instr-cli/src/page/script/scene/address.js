// Keeps the scene in the address, after the `#`, so that reloading, Back and shared links all work.

/** @import { Scene } from "./scene.js" */
/** @import { Selection } from "./selection.js" */
import { KINDS } from "../data/marks.js";
import { longestWait } from "../data/waits.js";
import { clamp } from "../format.js";
import { selectionOfCause, selectionOfRootCause } from "./follow.js";
import { findAgain, selectionOfPlace, selectionOfRow } from "./selection.js";
import { explained } from "./steps.js";

/** Browsers refuse addresses that change more often, in milliseconds. */
const LEAST_INTERVAL = 150;
/** Changes that follow each other more closely are one step in the history. */
const GESTURE_PAUSE = 700;

/** @param {Scene} scene */
export function followAddress(scene) {
  const fitsAtFirst = scene.view.fitsRows;
  const current = () => encodeScene(scene, fitsAtFirst);
  let written = "";
  let [timer, writtenAt, jumps] = [0, -Infinity, 0];
  const write = () => {
    clearTimeout(timer);
    timer = 0;
    const hash = current();
    if (hash === written) return;
    const isNewStep = jumps > 0 || performance.now() - writtenAt > GESTURE_PAUSE;
    history[isNewStep ? "pushState" : "replaceState"](null, "", `#${hash}`);
    [written, writtenAt, jumps] = [hash, performance.now(), Math.max(0, jumps - 1)];
  };
  const restore = () => {
    decodeScene(scene, new URLSearchParams(location.hash.slice(1)), fitsAtFirst);
    scene.changed();
    [written, writtenAt, jumps] = [current(), -Infinity, 0];
  };
  restore();
  addEventListener("popstate", restore);
  scene.addEventListener("change", () => {
    timer ||= setTimeout(write, Math.max(0, writtenAt + LEAST_INTERVAL - performance.now()));
  });
  scene.addEventListener("jump", () => {
    write();
    // Both the jump and whatever follows it are steps.
    jumps = 2;
    // Back may come at once, so the new place doesn't wait for the timer.
    queueMicrotask(write);
  });
}

/**
 * What is as on the first screen is left out.
 * @param {Scene} scene
 * @param {boolean} fitsAtFirst
 */
function encodeScene(scene, fitsAtFirst) {
  const { view, rows, hidden } = scene;
  const step = scene.selection?.step;
  /** @type {(start: number, end: number) => string} With the digits that tell pixels apart. */
  const times = (start, end) => {
    const reach = Math.max(Math.abs(start), Math.abs(end));
    const digits = clamp(Math.ceil(Math.log10(reach / (end - start))) + 6, 1, 17) || 17;
    return [start, end].map((time) => Number(time.toPrecision(digits))).join();
  };
  const scale = view.fitsRows ? "fit" : String(Number(view.scale.toPrecision(4)));
  const fields = {
    time: view.span < view.widest * 0.999999 ? times(view.start, view.end) : "",
    rows: scale === (fitsAtFirst ? "fit" : "1") ? "" : scale,
    top: Math.round(view.top) || "",
    fold: rows.all.flatMap((row) => (row.isFolded ? [row.container] : [])).join(),
    hide: [...hidden.keys()].filter((value) => hidden[value]).join(),
    pin: scene.selection ? encodeSelection(scene.selection) : "",
    via: step?.name ?? "",
    from:
      step && step.name !== "place"
        ? [step.from.container, step.from.start, step.from.end].join()
        : "",
    search: scene.query,
    stretch: scene.stretch?.join() ?? "",
    tab: scene.tab === "overview" ? "" : scene.tab,
    run: scene.runNumber || "",
    state: scene.subject,
    path: scene.showsCriticalPath ? "on" : "",
    waits: scene.showsWaits ? "" : "off",
    panels: scene.showsPanels ? "" : "off",
  };
  const given = Object.entries(fields).filter(([, text]) => text !== "");
  const parameters = new URLSearchParams(given.map(([name, text]) => [name, String(text)]));
  return parameters.toString().replaceAll("%2C", ",");
}

/** @param {Selection} selection */
function encodeSelection({ container, start, end, isRow, track, time, tie }) {
  if (isRow) return String(container);
  return [container, start, end, ...(track ? [track.order, time, tie] : [])].join();
}

/**
 * Anyone can edit an address, so whatever makes no sense is ignored.
 * @param {Scene} scene
 * @param {URLSearchParams} fields
 * @param {boolean} fitsAtFirst
 */
function decodeScene(scene, fields, fitsAtFirst) {
  const { view, rows, trace } = scene;
  const numbers = (/** @type {string} */ name) => {
    const list = (fields.get(name) || "NaN").split(",").map(Number);
    return list.every(Number.isFinite) ? list : [];
  };
  const folded = new Set(numbers("fold"));
  for (const row of rows.all) row.isFolded = row.isParent && folded.has(row.container);
  rows.stack();
  const [start, end] = numbers("time");
  if (start < end) view.show(start, end);
  else view.showAll();
  const [scale] = numbers("rows").filter((it) => it > 0);
  view.scale = 1;
  view.zoomRows(scale ?? 1);
  view.fitsRows = fields.get("rows") === "fit" || (fitsAtFirst && !scale);
  view.top = numbers("top")[0] ?? 0;
  view.confine();
  const hidden = new Set(numbers("hide"));
  scene.hidden = scene.hidden.map((_, value) => Number(hidden.has(value)));
  const selection = decodeSelection(scene, numbers("pin"));
  scene.selection = selection && repeatStep(scene, selection, fields.get("via"), numbers("from"));
  scene.query = fields.get("search") ?? "";
  const [from, to] = numbers("stretch");
  scene.stretch = from < to ? [from, to] : null;
  scene.tab = fields.get("tab") ?? "overview";
  scene.runNumber = Math.max(0, [...trace.runs.keys()].indexOf(numbers("run")[0]));
  scene.subject = fields.get("state") ?? "";
  scene.showsCriticalPath = fields.get("path") === "on";
  scene.showsWaits = fields.get("waits") !== "off";
  scene.showsPanels = fields.get("panels") !== "off";
}

/**
 * @param {Scene} scene
 * @param {number[]} numbers
 */
function decodeSelection({ trace }, [container, start, end, order, time, tie]) {
  if (!trace.containers[container]) return null;
  if (!(start <= end)) return selectionOfRow(trace, container);
  const tracks = KINDS.flatMap((kind) => trace.containers[container].tracks[kind]);
  const track = tracks.find((it) => it.order === order);
  const place = { container, start, end };
  if (!track || !Number.isInteger(tie) || tie < 0) return selectionOfPlace(trace, place);
  return findAgain(trace, { ...place, track, time, tie });
}

/**
 * Takes the step that led to a selection again, for its caption. An address has no text to show.
 * @param {Scene} scene
 * @param {Selection} selection
 * @param {string | null} name
 * @param {number[]} from The place of the wait that the step began at.
 */
function repeatStep({ trace }, selection, name, [container, start, end]) {
  if (name === "place") return explained(trace, selection);
  const wait =
    trace.containers[container] && start < end && longestWait(trace, { container, start, end });
  if (!wait) return selection;
  return (name === "root" ? selectionOfRootCause : selectionOfCause)(trace, wait);
}
