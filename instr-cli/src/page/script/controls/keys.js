// The keyboard and the toolbar.

/** @import { Scene } from "../scene/scene.js" */
/** @import { Pointer } from "./pointer.js" */
import { byId } from "../dom.js";
import { goToCause, goToRootCause } from "../scene/follow.js";
import { moveAcross, moveAlong, selectFirst } from "./cursor.js";

const ZOOM_STEP = 1.5;

/** @typedef {[string[], string | null, () => unknown]} Command Keys, button and action. */

/**
 * These work wherever the focus is, except in a field.
 * @param {Scene} scene
 * @returns {Command[]}
 */
function pageCommands(scene) {
  const { view } = scene;
  const selectView = () => (scene.stretch = [view.start, view.end]);
  return [
    [["+", "=", "w"], "zoom-in", () => view.zoom(ZOOM_STEP)],
    [["-", "s"], "zoom-out", () => view.zoom(1 / ZOOM_STEP)],
    [["0"], "zoom-all", () => scene.jump(() => view.showAll())],
    [["f"], "fit", () => view.toggleFit()],
    [["a"], null, () => view.pan(-view.width / 8, 0)],
    [["d"], null, () => view.pan(view.width / 8, 0)],
    [["]"], null, () => view.zoomRows(ZOOM_STEP)],
    [["["], null, () => view.zoomRows(1 / ZOOM_STEP)],
    [["m"], "select-view", () => scene.jump(selectView)],
    [[], "whole-run", () => scene.jump(() => (scene.stretch = null))],
    [["c"], "path", () => (scene.showsCriticalPath = !scene.showsCriticalPath)],
    [["p"], "show-panels", () => (scene.showsPanels = !scene.showsPanels)],
    [["g"], null, () => goToCause(scene)],
    [["r"], null, () => goToRootCause(scene)],
    [["/"], null, () => byId("search").focus()],
    [["?"], null, () => byId("help").togglePopover()],
  ];
}

/**
 * Other controls have their own use for these keys, so they need the focus on the timeline.
 * @param {Scene} scene
 * @returns {Command[]}
 */
function timelineCommands(scene) {
  const { view, rows } = scene;
  const along = (/** @type {1 | -1} */ direction) => () =>
    scene.selection
      ? moveAlong(scene, scene.selection, direction)
      : view.pan((direction * view.width) / 8, 0);
  const across = (/** @type {1 | -1} */ direction) => () =>
    scene.selection ? moveAcross(scene, scene.selection, direction) : view.pan(0, direction * 60);
  const activate = () => {
    const { selection } = scene;
    if (!selection) selectFirst(scene);
    else if (selection.isRow) rows.toggle(rows.all[selection.container]);
    else scene.goTo(selection);
  };
  return [
    [["ArrowLeft"], null, along(-1)],
    [["ArrowRight"], null, along(1)],
    [["ArrowUp"], null, across(-1)],
    [["ArrowDown"], null, across(1)],
    [["Enter", " "], null, activate],
    [["Home"], null, () => scene.jump(() => view.showAll())],
    [["PageUp"], null, () => view.pan(0, -view.height * 0.9)],
    [["PageDown"], null, () => view.pan(0, view.height * 0.9)],
  ];
}

/**
 * Ends one thing: the help, a drag, the search that is being typed, the selection, the search or
 * the stretch.
 * @param {Scene} scene
 * @param {Pointer} pointer
 * @param {KeyboardEvent} event
 */
function escape(scene, pointer, event) {
  // The browser closes the help itself, unless the search field takes the key to clear its text.
  if (byId("help").matches(":popover-open")) {
    event.preventDefault();
    return byId("help").hidePopover();
  }
  if (pointer.cancelDrag()) return event.preventDefault();
  scene.jump(() => {
    if (event.target === byId("search")) {
      if (scene.query) [scene.query, scene.selection] = ["", null];
      byId("timeline").focus();
    } else if (scene.selection) scene.selection = null;
    else if (scene.query) scene.query = "";
    else scene.stretch = null;
  });
}

/**
 * @param {Scene} scene
 * @param {Pointer} pointer
 */
export function followKeys(scene, pointer) {
  const [anywhere, onTimeline] = [pageCommands(scene), timelineCommands(scene)];
  const run = (/** @type {Command[2]} */ action) => {
    action();
    scene.changed();
  };
  for (const [, id, action] of anywhere)
    if (id) byId(id).addEventListener("click", () => run(action));
  addEventListener("keydown", (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    // Some layouts need Alt for brackets.
    const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && !/[[\]]/.test(event.key);
    if (isShortcut || event.defaultPrevented) return;
    pointer.hover(null);
    if (event.key === "Escape") return escape(scene, pointer, event);
    if (target.matches("select, input:not([type=checkbox])")) return;
    const commands = target.matches("#timeline, body") ? [...anywhere, ...onTimeline] : anywhere;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const command = commands.find(([keys]) => keys.includes(key));
    if (!command) return;
    event.preventDefault();
    run(command[2]);
  });
  scene.watch(
    () => [scene.view.fitsRows, scene.showsCriticalPath, scene.showsPanels],
    () => {
      byId("fit").ariaPressed = String(scene.view.fitsRows);
      byId("path").ariaPressed = String(scene.showsCriticalPath);
      byId("show-panels").ariaPressed = String(scene.showsPanels);
      byId("panels").hidden = byId("splitter").hidden = !scene.showsPanels;
    },
  );
  byId("path").hidden = scene.trace.runs.every((it) => it.criticalPath.length === 0);
}
