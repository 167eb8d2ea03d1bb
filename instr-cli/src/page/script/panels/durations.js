// A histogram of one state's durations, whose bars lead to their calls.

/** @import { Bin, Call, Sample } from "../data/durations.js" */
/** @import { StateSum } from "../data/trace.js" */
/** @import { Scope } from "./scope.js" */
import { css } from "../colors.js";
import { Distribution, callsOfValue, samplesOfRun } from "../data/durations.js";
import { valueNamed } from "../data/trace.js";
import { button, element, moveByArrows, refill, showTooltip } from "../dom.js";
import { formatDuration, plural } from "../format.js";
import { findAgain } from "../scene/selection.js";
import { goToPlace } from "../scene/steps.js";
import { stateKey, stateLabels } from "./scope.js";
import { sortableTable } from "./table.js";

const MOST_LISTED_STATES = 500;

/** @param {Scope} scope */
export function durationsTab(scope) {
  const { scene } = scope;
  const states = [...scope.profile().states].sort((a, b) => b.self_seconds - a.self_seconds);
  const state = states.find((it) => stateKey(it) === scene.subject) ?? states.at(0);
  if (!state) return [element("p", "faint", "There are no states in this time.")];
  const label = stateLabels(states);
  const listed = states.filter((it, at) => at < MOST_LISTED_STATES || it === state);
  const choice = element("select", "", ...listed.map((it) => element("option", "", label(it))));
  Object.assign(choice, {
    name: "state",
    ariaLabel: "State",
    selectedIndex: listed.indexOf(state),
  });
  choice.addEventListener("change", () =>
    scene.jump(() => (scene.subject = stateKey(listed[choice.selectedIndex]))),
  );
  const { calls, samples, warning } = gatherCalls(scope, state);
  const warnings = warning ? [element("p", "warning", warning)] : [];
  if (samples.length === 0) return [element("p", "", choice), ...warnings];

  const distribution = new Distribution(samples);
  const [median, p90, p99] = [0.5, 0.9, 0.99].map((it) =>
    formatDuration(distribution.percentile(it)),
  );
  const count = plural(Math.round(distribution.count), "call");
  const figures = ` ${count} · median ${median} · 90 %: ${p90} · 99 %: ${p99}`;
  const list = element("div", "calls");
  const listCalls = (/** @type {Bin | null} */ bin) => {
    const own = calls.filter((call) => !bin || distribution.binOf(call.seconds) === bin);
    refill(list, callsTable(scope, state, own, bin));
  };
  listCalls(null);
  const chart = element("div", "chart", element("p", "", choice, figures), ...warnings);
  chart.append(...histogram(distribution, css(scope.colorOf(state)), listCalls));
  return [element("div", "durations", chart, list)];
}

/**
 * @param {Scope} scope
 * @param {StateSum} state
 * @returns {{calls: Call[], samples: Sample[], warning: string}}
 */
function gatherCalls(scope, state) {
  const { trace, stretch, run, runNumber } = scope.scene;
  const value = valueNamed(trace, state);
  /** @type {(place: import("../data/marks.js").Place) => Call & Sample} */
  const callAt = (place) => ({
    ...place,
    track: null,
    extra: "",
    seconds: place.end - place.start,
    count: 1,
  });
  const { calls, aggregates } =
    value < 0
      ? { calls: (scope.profiler().sums.get(state.state)?.gaps ?? []).map(callAt), aggregates: [] }
      : callsOfValue(trace, scope.containers(), value, scope.times);
  const missing = value < 0 ? scope.profiler().aggregated : aggregates.length;
  if (missing === 0) return { calls, samples: calls, warning: "" };

  // The summary knows the slowest calls, even if they are aggregated on the timeline.
  const [from, to] = scope.times;
  const slowest = run.slowest
    .filter((it) => stateKey(it) === stateKey(state))
    .map((it) => it.place);
  const lost = slowest.filter(({ start, end }) => {
    const isListed = calls.some(
      (call) => Math.abs(call.start - start) * trace.ticksPerSecond < 1.5,
    );
    return !isListed && start < to && end > from;
  });
  const all = [...calls, ...lost.map(callAt)];
  if (value < 0) return { calls: all, samples: all, warning: "Aggregated calls are left out." };
  if (!stretch) return { calls: all, samples: samplesOfRun(trace, value, runNumber), warning: "" };
  const warning = "Aggregated calls count at their mean duration.";
  return { calls: all, samples: [...calls, ...aggregates], warning };
}

/**
 * @param {Distribution} distribution
 * @param {string} color
 * @param {(bin: Bin | null) => void} choose
 */
function histogram(distribution, color, choose) {
  const { bins } = distribution;
  const highest = Math.max(...bins.map((bin) => bin.count));
  const bars = bins.map((bin) => {
    const fill = element("span", "");
    // By the square root, so that a few slow calls show beside many quick ones.
    fill.style.height = `max(3px, ${100 * Math.sqrt(bin.count / highest)}%)`;
    fill.style.background = color;
    const press = () => {
      const isChosen = bar.ariaPressed !== "true";
      for (const other of bars) other.ariaPressed = String(isChosen && other === bar);
      choose(isChosen ? bin : null);
    };
    const bar = button("bar", press, ...(bin.count > 0 ? [fill] : []));
    const title = `${plural(Math.round(bin.count), "call")} of ${rangeOf(bin)}`;
    Object.assign(bar, { ariaLabel: title, ariaPressed: "false", disabled: bin.count === 0 });
    bar.addEventListener("pointermove", (event) => showTooltip({ title, facts: [] }, event));
    bar.addEventListener("pointerleave", () => showTooltip(null));
    return bar;
  });
  const used = bars.filter((bar) => !bar.disabled);
  moveByArrows(used, used.length - 1);
  const plot = element("div", "bars", ...bars);
  Object.assign(plot, { role: "group", ariaLabel: "Histogram of durations" });
  const shares = bins.length > 1 ? [0, 0.25, 0.5, 0.75, 1] : [0];
  const ticks = shares.map((it) => element("span", "", formatDuration(distribution.secondsAt(it))));
  const scale = distribution.isLogarithmic ? "Logarithmic axis. " : "";
  const hint = `${scale}Heights are square roots of counts. A bar lists its calls.`;
  return [plot, element("div", "ticks faint", ...ticks), element("p", "faint", hint)];
}

/** @type {(bin: Bin) => string} */
const rangeOf = ({ from, to }) => [...new Set([from, to].map(formatDuration))].join(" to ");

/**
 * @param {Scope} scope
 * @param {StateSum} state
 * @param {Call[]} calls
 * @param {Bin | null} bin
 */
function callsTable({ scene }, state, calls, bin) {
  const { trace } = scene;
  if (calls.length === 0) return element("p", "faint", "These calls are aggregated.");
  const choose = (/** @type {Call} */ call) => {
    const selection = findAgain(trace, { ...call, time: call.start, tie: 0 });
    return selection.mark ? scene.goTo(selection) : goToPlace(scene, call, [state.state]);
  };
  const slowest = calls.sort((a, b) => b.seconds - a.seconds).slice(0, 1000);
  return sortableTable(
    bin ? `Calls of ${rangeOf(bin)}` : "Slowest calls",
    slowest,
    [
      { title: "Container", unit: "text", cell: (call) => trace.containers[call.container].label },
      { title: "Duration", unit: "seconds", cell: (call) => call.seconds },
      { title: "Start", unit: "seconds", cell: (call) => call.start },
      {
        title: "Data",
        unit: "text",
        cell: (call) => call.extra.replace(/\0(.*?)\0/gs, "=$1 ") || null,
      },
    ],
    { sortBy: "Duration", choose },
  );
}
