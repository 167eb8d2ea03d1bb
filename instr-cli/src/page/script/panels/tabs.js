// The tabs of the panels. A tab is only worked out while it is shown.

/** @import { Scene } from "../scene/scene.js" */
import { button, byId, element, moveByArrows, refill } from "../dom.js";
import { formatTime } from "../format.js";
import { goToPlace } from "../scene/steps.js";
import { durationsTab } from "./durations.js";
import { efficiencyTab } from "./efficiency.js";
import { flameTab } from "./flame.js";
import { Scope } from "./scope.js";
import { statesTab } from "./states.js";
import { sortableTable } from "./table.js";

/**
 * @typedef {object} Tab
 * @property {string} id
 * @property {string} title
 * @property {(scope: Scope) => Node[]} render
 * @property {boolean} isUseful
 * @property {boolean} [followsStretch]
 */

/**
 * @param {Scene} scene
 * @returns {Tab[]}
 */
function tabsOf({ trace: { runs } }) {
  const profile = { isUseful: runs.some((run) => run.states.length > 0), followsStretch: true };
  const isReplayed = runs.some(
    (it) => it.efficiency || it.latencyTolerance || it.speedups.length > 0,
  );
  /** @type {(id: string, title: string) => Tab} */
  const sheets = (id, title) => {
    const isUseful = runs.some((run) => run.sheets.some((sheet) => sheet.tab === id));
    return { id, title, isUseful, render: ({ scene }) => sheetTables(scene, id) };
  };
  return [
    { id: "overview", title: "Overview", isUseful: true, render: () => [] },
    { id: "states", title: "States", render: statesTab, ...profile },
    { id: "flames", title: "Flame graph", render: flameTab, ...profile },
    { id: "durations", title: "Durations", render: durationsTab, ...profile },
    sheets("waits", "Waits"),
    sheets("containers", "Containers"),
    { id: "efficiency", title: "Efficiency", render: efficiencyTab, isUseful: isReplayed },
  ].filter((tab) => tab.isUseful);
}

/**
 * @param {Scene} scene
 * @param {string} tab
 */
function sheetTables(scene, tab) {
  const sheets = scene.run.sheets.filter((sheet) => sheet.tab === tab);
  return sheets.map(({ title, columns, places, leftOut }) => {
    const texts = columns.filter(({ unit }) => unit === "text");
    const choose = (/** @type {number} */ row) =>
      goToPlace(
        scene,
        places[row],
        texts.map(({ cells }) => String(cells[row])),
      );
    return sortableTable(
      title,
      [...columns[0].cells.keys()],
      columns.map(({ title, unit, cells }) => ({ title, unit, cell: (row) => cells[row] })),
      { choose: places.length > 0 ? choose : undefined, leftOut },
    );
  });
}

/** @param {Scene} scene */
export function buildTabs(scene) {
  const [tabs, scope] = [tabsOf(scene), new Scope(scene)];
  const current = () => tabs.find((tab) => tab.id === scene.tab) ?? tabs[0];
  const buttons = tabs.map(({ id, title }) => {
    const made = button("", () => scene.jump(() => (scene.tab = id)), title);
    made.setAttribute("aria-controls", id === "overview" ? id : "tab-panel");
    return Object.assign(made, { role: "tab", id: `tab-${id}` });
  });
  byId("tabs").append(...buttons);
  scene.watch(
    () => [current()],
    () => {
      for (const [at, it] of buttons.entries()) it.ariaSelected = String(tabs[at] === current());
      moveByArrows(buttons, tabs.indexOf(current()));
      byId("overview").hidden = current() !== tabs[0];
      byId("tab-panel").hidden = current() === tabs[0];
      byId("tab-panel").setAttribute("aria-labelledby", `tab-${current().id}`);
      byId("tab-panel").scrollTo(0, 0);
    },
  );
  scene.watch(
    () => {
      const tab = current();
      const stretch = tab.followsStretch && scene.stretch;
      const subject = tab.id === "durations" && scene.subject;
      const isExact = stretch && scene.remote?.has(scope.part);
      return [tab, scene.showsPanels, scene.run, scene.theme, stretch, subject, isExact];
    },
    () => scene.showsPanels && refill(byId("tab-panel"), ...current().render(scope)),
  );
  scene.watch(
    () => [current(), scene.stretch],
    () => describeScope(scene, current().followsStretch ?? false),
  );
  scene.watch(
    () => [current(), scene.stretch, scene.run],
    () => current().followsStretch && scene.stretch && scene.remote?.load(scope.part),
  );
  offerRuns(scene);
}

/**
 * @param {Scene} scene
 * @param {boolean} followsStretch
 */
function describeScope({ stretch, tab }, followsStretch) {
  const times = stretch?.map((time) => formatTime(time, (stretch[1] - stretch[0]) / 1000));
  const isSaid = followsStretch || (stretch && tab !== "overview");
  const text = followsStretch && times ? times.join(" to ") : "Whole run";
  byId("scope").textContent = isSaid ? text : "";
  if (document.activeElement === byId("whole-run") && !stretch) byId("select-view").focus();
  byId("select-view").hidden = !followsStretch;
  byId("whole-run").hidden = !followsStretch || !stretch;
}

/** @param {Scene} scene */
function offerRuns(scene) {
  const choice = /** @type {HTMLSelectElement} */ (byId("run"));
  choice.append(...scene.trace.runs.map(({ name }) => element("option", "", name)));
  choice.hidden = scene.trace.runs.length < 2;
  choice.addEventListener("change", () =>
    scene.jump(() => (scene.runNumber = choice.selectedIndex)),
  );
  scene.watch(
    () => [scene.runNumber],
    () => (choice.selectedIndex = scene.runNumber),
  );
}
