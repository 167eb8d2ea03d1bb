// Loads the trace and puts the page together.

/** @import { Kind, Trace } from "./trace.js" */
import { byId, element } from "./dom.js";
import { formatDuration, plural } from "./format.js";
import { followKeys, followPointer, followWheel } from "./gestures.js";
import { buildLegend } from "./legend.js";
import { Matrix } from "./matrix.js";
import { Scene } from "./scene.js";
import { Search } from "./search.js";
import { Timeline } from "./timeline.js";
import { loadTrace } from "./trace.js";

/** @param {Trace} trace */
function introduce({ name, containers, values, start, end, notices }) {
  document.title = `${name} · instr`;
  byId("name").textContent = name;
  const count = (/** @type {Kind} */ kind) =>
    values.reduce((sum, value) => sum + (value.kind === kind ? value.count : 0), 0);
  /** @type {[number, string][]} */
  const amounts = [
    [containers.length - 1, "container"],
    [count("states"), "state"],
    [count("links"), "link"],
    [count("events"), "event"],
  ];
  const parts = amounts.filter(([amount]) => amount > 0).map((amount) => plural(...amount));
  byId("counts").textContent = [formatDuration(end - start), ...parts].join(" · ");
  byId("notices").replaceChildren(...notices.map((notice) => element("p", "", notice)));
}

/** @param {Scene} scene */
function listFindings(scene) {
  const { findings, criticalPath, values, containers } = scene.trace;
  // Sentences have names in backquotes, which can be told from the names' own only if those have none.
  const isMarked = ![...values, ...containers].some(({ name }) => name.includes("`"));
  for (const { text, place } of findings) {
    const parts = isMarked ? text.split(/`(.*?)`/) : [text];
    const words = parts.map((part, index) => (index % 2 ? element("strong", "", part) : part));
    const entry = element(place ? "button" : "p", "finding", ...words);
    if (place) entry.addEventListener("click", () => scene.goTo(place));
    byId("findings").append(element("li", "", entry));
  }
  byId("findings-section").hidden = findings.length === 0;
  const button = byId("path");
  button.hidden = criticalPath.length === 0;
  button.addEventListener("click", () => {
    scene.showsCriticalPath = !scene.showsCriticalPath;
    button.ariaPressed = String(scene.showsCriticalPath);
    scene.changed();
  });
}

/** Follows the system's theme, and the button. */
function followTheme() {
  const { classList } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const changes = new EventTarget();
  const set = (/** @type {boolean} */ isDark) => {
    classList.toggle("dark", isDark);
    changes.dispatchEvent(new Event("change"));
  };
  set(system.matches);
  system.addEventListener("change", () => set(system.matches));
  byId("theme").addEventListener("click", () => set(!classList.contains("dark")));
  return changes;
}

async function main() {
  const theme = followTheme();
  const data = byId("trace");
  const trace = await loadTrace(data.textContent ?? "");
  data.remove();
  introduce(trace);
  const scene = new Scene(trace);
  theme.addEventListener("change", () => scene.applyTheme());
  const search = new Search(scene);
  listFindings(scene);
  buildLegend(scene, search);
  new Matrix(scene, search);
  const timeline = new Timeline(scene);
  // Thin rows of states still show a pattern, but those of a platform show nothing.
  scene.view.fitsRows = trace.states.tracks.length > 0 || scene.view.fittedScale >= 0.8;
  followWheel(timeline);
  followPointer(timeline);
  followKeys(timeline);
  timeline.paint();
}

main()
  .catch((error) => {
    byId("notices").replaceChildren(element("p", "", `This page could not be shown: ${error}`));
    throw error;
  })
  .finally(() => (document.body.ariaBusy = "false"));
