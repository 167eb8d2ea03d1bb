// What replays of the run have shown: its efficiencies, what is worth making faster, and its curve of
// run time against latency.

/** @import { Efficiency, LatencyTolerance } from "../data/trace.js" */
/** @import { Scope } from "./scope.js" */
import { element } from "../dom.js";
import { formatDuration, formatShare } from "../format.js";
import { goToPlace } from "../scene/steps.js";
import { stateKey } from "./scope.js";
import { sortableTable } from "./table.js";

/** @type {[keyof Efficiency, string, number, string][]} Key, title, level and what lowers it. */
const METRICS = [
  ["parallel", "Parallel efficiency", 0, "The share of the time spent computing"],
  ["load_balance", "Load balance", 1, "Low if some ranks compute more than others"],
  ["communication", "Communication", 1, "Low if even the busiest rank is often in MPI"],
  ["serialisation", "Serialisation", 2, "Low if ranks would wait on an ideal network too"],
  ["transfer", "Transfer", 2, "Low if moving the data takes the time"],
];

/** The chart's size, and its plot's edges. */
const CURVE = { width: 420, height: 200, left: 70, right: 405, top: 10, bottom: 160 };

/** @param {Scope} scope */
export function efficiencyTab(scope) {
  const { scene } = scope;
  const { efficiency, speedups, latencyTolerance, states, root } = scene.run;
  const { start, end } = scene.trace.containers[root];
  const choose = (/** @type {typeof speedups[0]} */ row) => {
    const state = states.find((it) => stateKey(it) === stateKey(row));
    if (state) goToPlace(scene, state.place, [row.state]);
  };
  const gains = sortableTable(
    "If a state were faster",
    speedups,
    [
      { title: "State", unit: "text", cell: (row) => row.state },
      { title: "Times as fast", unit: "number", cell: (row) => row.factor },
      { title: "Saves", unit: "seconds", cell: (row) => row.saved_seconds },
      { title: "Of the run", unit: "share", cell: (row) => row.saved_seconds / (end - start) },
    ],
    { sortBy: "Saves", choose, icon: (row) => scope.swatch(row) },
  );
  const parts = [
    ...(efficiency ? [metrics(efficiency)] : []),
    ...(latencyTolerance ? [latencyCurve(latencyTolerance)] : []),
    ...(speedups.length > 0 ? [gains] : []),
  ];
  return parts.length > 0 ? parts : [element("p", "faint", "This run could not be replayed.")];
}

/** @param {Efficiency} efficiency */
function metrics(efficiency) {
  const lines = METRICS.map(([key, title, level, meaning]) => {
    const meter = Object.assign(element("meter", ""), { value: efficiency[key], ariaLabel: title });
    const name = element("span", "", title);
    name.style.paddingLeft = `${14 * level}px`;
    const figure = element("strong", "", formatShare(efficiency[key]));
    return element("div", "metric", name, meter, figure, element("span", "faint", meaning));
  });
  const ideal = `On an ideal network, the run would take ${formatDuration(efficiency.ideal_seconds)}.`;
  const note = element("p", "", `Each is the product of those under it. ${ideal}`);
  return element("section", "metrics", element("h2", "", "Efficiency"), ...lines, note);
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function svg(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/** @param {LatencyTolerance} tolerance */
function latencyCurve({ curve, one_percent_seconds: one, five_percent_seconds: five }) {
  const { width, height, left, right, top, bottom } = CURVE;
  const base = curve[0].seconds;
  // The replays may lie far beyond the latencies that matter.
  const widest = Math.min(2 * five, Math.max(five, curve[curve.length - 1].added_seconds));
  const marks = [
    { added_seconds: one, seconds: base * 1.01 },
    { added_seconds: five, seconds: base * 1.05 },
  ];
  const all = [...curve, ...marks].sort((a, b) => a.added_seconds - b.added_seconds);
  const points = all.filter((point) => point.added_seconds <= widest);
  const last = points[points.length - 1];
  const x = (/** @type {number} */ added) => left + ((right - left) * added) / last.added_seconds;
  const y = (/** @type {number} */ time) =>
    bottom - ((bottom - top) * (time - base)) / (last.seconds - base);
  const guides = [points[0], ...marks].flatMap(({ added_seconds: added, seconds }, at) => [
    svg("path", { class: "guide", d: `M${left} ${y(seconds)}H${x(added)}V${bottom}` }),
    svg("text", { x: left - 6, y: y(seconds) + 4, "text-anchor": "end" }, formatDuration(seconds)),
    // Two latencies that are close together go on different lines.
    svg(
      "text",
      { x: x(added), y: bottom + (at === 1 ? 28 : 14), "text-anchor": at === 2 ? "end" : "middle" },
      `+${formatDuration(added)}`,
    ),
  ]);
  const dots = curve
    .filter((point) => points.includes(point))
    .map(({ added_seconds: added, seconds }) => {
      const title = svg("title", {}, `+${formatDuration(added)}: ${formatDuration(seconds)}`);
      return svg("circle", { cx: x(added), cy: y(seconds), r: 3.5 }, title);
    });
  const sentence = `${formatDuration(one)} more on each link slows the run by 1\u00a0%, and ${formatDuration(five)} by 5\u00a0%.`;
  const chart = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": sentence },
    svg("path", { class: "axes", d: `M${left} ${top}V${bottom}H${right}` }),
    ...guides,
    svg("polyline", {
      points: points.map((it) => `${x(it.added_seconds)},${y(it.seconds)}`).join(" "),
    }),
    ...dots,
  );
  const heading = element("h2", "", "Run time against added latency");
  return element("section", "curve", heading, element("p", "", sentence), chart);
}
