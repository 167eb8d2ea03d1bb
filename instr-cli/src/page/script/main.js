// Loads the trace and puts the page together.

/** @import { Kind } from "./data/marks.js" */
/** @import { Trace } from "./data/trace.js" */
import { fetchWhatIsInView } from "./controls/fetching.js";
import { buildFooter } from "./controls/footer.js";
import { followKeys } from "./controls/keys.js";
import { Pointer } from "./controls/pointer.js";
import { Search } from "./controls/search.js";
import { followSplitter } from "./controls/splitter.js";
import { isPause, loadTrace } from "./data/trace.js";
import { byId, element } from "./dom.js";
import { formatDuration, plural } from "./format.js";
import { Timeline } from "./paint/timeline.js";
import { listFindings } from "./panels/findings.js";
import { buildLegend } from "./panels/legend.js";
import { Matrix } from "./panels/matrix.js";
import { buildPinned } from "./panels/pinned.js";
import { buildTabs } from "./panels/tabs.js";
import { followAddress } from "./scene/address.js";
import { Scene } from "./scene/scene.js";

/** @param {Trace} trace */
function introduce({ runs, containers, values, start, end, notices }) {
  const name = runs.map((run) => run.name).join(" and ");
  document.title = `${name} · instr`;
  byId("name").textContent = byId("name").title = name;
  // Pauses, polls and wake-ups are instr's additions to what the program has recorded.
  const own = values.filter(({ role }) => !isPause(role) && role !== "poll" && role !== "wakeup");
  const count = (/** @type {Kind} */ kind) =>
    own.reduce((sum, value) => sum + (value.kind === kind ? value.count : 0), 0);
  /** @type {[number, string][]} */
  const amounts = [
    [containers.length - (runs.length > 1 ? runs.length + 1 : 1), "container"],
    [count("states"), "state"],
    [count("links"), "link"],
    [count("events"), "event"],
  ];
  const parts = amounts.filter(([amount]) => amount > 0).map((amount) => plural(...amount));
  byId("counts").textContent = [formatDuration(end - start), ...parts].join(" · ");
  byId("notices").replaceChildren(...notices.map((notice) => element("p", "", notice)));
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
  const timeline = new Timeline(scene);
  // Thin rows of states still show a pattern, and so do those of hosts in use. Other rows show nothing.
  const hasUses = trace.variables.tracks.some((track) => track.capacity.length > 0);
  const least = trace.states.tracks.length > 0 ? 0 : hasUses ? 0.02 : 0.8;
  scene.view.fitsRows = scene.view.fittedScale >= least;
  followKeys(scene, new Pointer(timeline));
  followSplitter();
  new Search(scene);
  buildFooter(timeline);
  listFindings(scene);
  buildLegend(scene);
  new Matrix(scene);
  buildTabs(scene);
  buildPinned(timeline);
  followAddress(scene);
  fetchWhatIsInView(scene);
  timeline.paint();
}

main()
  .catch((error) => {
    byId("notices").replaceChildren(element("p", "", `This page could not be shown: ${error}`));
    throw error;
  })
  .finally(() => (document.body.ariaBusy = "false"));
