// The tables of states and of source lines.

/** @import { SiteSum, StateSum } from "../data/trace.js" */
/** @import { Scope } from "./scope.js" */
import { exactly } from "../data/query.js";
import { sourceOf } from "../data/trace.js";
import { element } from "../dom.js";
import { goToPlace } from "../scene/steps.js";
import { stateKey, stateLabels } from "./scope.js";
import { sortableTable } from "./table.js";

/** @param {Scope} scope */
export function statesTab(scope) {
  const { scene } = scope;
  const { states, sites } = scope.profile();
  if (states.length === 0) return [element("p", "faint", "There are no states in this time.")];
  // The summary has only the sites of a real MPI.
  const hasOthers = sites.length === 0 && scene.trace.sites.length > 1;
  const lines = hasOthers ? scope.profiler().result().sites : sites;
  const lacksSome = hasOthers && !scene.stretch && scope.profiler().aggregated > 0;
  return [
    ...scope.warnings(),
    ...(scene.trace.runs.length > 1 ? [comparisonTable(scope)] : []),
    statesTable(scope, states),
    ...(lines.length > 0 ? [sitesTable(scope, lines)] : []),
    ...(lacksSome ? [element("p", "warning", "Aggregated calls have no source line.")] : []),
  ];
}

/**
 * @param {Scope} scope
 * @param {StateSum[]} states
 */
function statesTable(scope, states) {
  const { scene } = scope;
  const choose = (/** @type {StateSum} */ row) => {
    goToPlace(scene, row.place, [row.state]);
    scene.subject = stateKey(row);
  };
  return sortableTable(
    "States",
    states,
    [
      { title: "State", unit: "text", cell: stateLabels(states) },
      { title: "Calls", unit: "count", cell: (row) => Math.round(row.calls) },
      { title: "Self", unit: "seconds", cell: (row) => row.self_seconds },
      { title: "Total", unit: "seconds", cell: (row) => row.total_seconds },
      { title: "Running", unit: "seconds", cell: (row) => row.running_seconds },
      { title: "Waiting", unit: "seconds", cell: (row) => row.wait_seconds || null },
      { title: "Suspended", unit: "seconds", cell: (row) => row.suspended_seconds || null },
      { title: "≈ Median", unit: "seconds", cell: (row) => row.p50_seconds },
      { title: "≈ 99 %", unit: "seconds", cell: (row) => row.p99_seconds },
      { title: "Longest", unit: "seconds", cell: ({ place }) => place.end - place.start },
    ],
    { sortBy: "Self", choose, icon: (row) => scope.swatch(row) },
  );
}

/**
 * @param {Scope} scope
 * @param {SiteSum[]} sites
 */
function sitesTable(scope, sites) {
  const { scene } = scope;
  const choose = (/** @type {SiteSum} */ row) =>
    scene.jump(() => (scene.query = exactly(sourceOf(row))));
  return sortableTable(
    "Source lines",
    sites,
    [
      { title: "Place", unit: "text", cell: (row) => sourceOf(row).replace(/^\/.*\//, "") },
      { title: "State", unit: "text", cell: (row) => row.state },
      { title: "Function", unit: "text", cell: (row) => (row.file && row.function) || null },
      { title: "Calls", unit: "count", cell: (row) => Math.round(row.calls) },
      { title: "Total", unit: "seconds", cell: (row) => row.total_seconds },
      { title: "Waiting", unit: "seconds", cell: (row) => row.wait_seconds || null },
    ],
    { sortBy: "Total", choose, icon: (row) => scope.swatch(row) },
  );
}

/** @param {Scope} scope */
function comparisonTable(scope) {
  const { runs } = scope.scene.trace;
  const [first, second] = [0, 1].map(
    (run) => new Map(scope.profile(run).states.map((row) => [stateKey(row), row])),
  );
  const states = [...new Map([...first, ...second]).values()];
  /** @type {(rows: typeof first, row: StateSum) => number} */
  const selfIn = (rows, row) => rows.get(stateKey(row))?.self_seconds ?? 0;
  const change = (/** @type {StateSum} */ row) => selfIn(second, row) - selfIn(first, row);
  return sortableTable(
    "Self time in both runs",
    states.sort((a, b) => Math.abs(change(b)) - Math.abs(change(a))),
    [
      { title: "State", unit: "text", cell: stateLabels(states) },
      { title: runs[0].name, unit: "seconds", cell: (row) => selfIn(first, row) },
      { title: runs[1].name, unit: "seconds", cell: (row) => selfIn(second, row) },
      { title: "Change", unit: "change", cell: change },
    ],
    { icon: (row) => scope.swatch(row) },
  );
}
