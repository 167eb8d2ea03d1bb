// The legend: a box switches a value off, and its name finds it.

/** @import { Highlight, Scene } from "./scene.js" */
/** @import { Search } from "./search.js" */
/** @import { Kind, Value } from "./trace.js" */
import { css } from "./colors.js";
import { byId, element } from "./dom.js";
import { formatCount, formatDuration } from "./format.js";

/** @typedef {Value & {members: Set<number>, first: number}} Entry */

const MOST_LISTED = 300;

/**
 * Platforms have a type of link and of variable for each zone, so those of one name are one entry.
 * @type {[Kind, string | null][]}
 */
const HEADINGS = [
  ["states", null],
  ["events", null],
  ["variables", "Variables"],
  ["links", "Links"],
];

/**
 * @param {Scene} scene
 * @param {Search} search
 */
export function buildLegend(scene, search) {
  const list = byId("legend");
  for (const [kind, heading] of HEADINGS) {
    const entries = entriesOf(scene.trace.values, kind, heading);
    const listed = entries.slice(0, MOST_LISTED);
    for (const type of new Set(listed.map((entry) => entry.type))) {
      const lines = listed.filter((entry) => entry.type === type);
      const group = element("div", lines.length <= 10 ? "short" : "", element("h3", "", type));
      group.append(...lines.map((line) => legendLine(scene, search, line)));
      list.append(group);
    }
    if (entries.length > listed.length) {
      const rest = formatCount(entries.length - listed.length);
      list.append(element("p", "faint", `And ${rest} more, which the search finds.`));
    }
  }
  byId("legend-section").hidden = scene.trace.values.length === 0;
}

/**
 * The longest states first, and of other kinds the most frequent.
 * @param {Value[]} values
 * @param {Kind} kind
 * @param {string | null} heading
 */
function entriesOf(values, kind, heading) {
  /** @type {Map<string, Entry>} */
  const entries = new Map();
  for (const [index, value] of values.entries()) {
    if (value.kind !== kind) continue;
    const type = heading ?? value.type;
    const key = JSON.stringify([type, value.name, value.color]);
    const blank = { ...value, type, count: 0, seconds: 0, members: new Set(), first: index };
    const entry = entries.get(key) ?? blank;
    entries.set(key, entry);
    entry.members.add(index);
    entry.count += value.count;
    entry.seconds += value.seconds;
  }
  const weight = kind === "states" ? "seconds" : "count";
  return [...entries.values()].sort((a, b) => b[weight] - a[weight]);
}

/**
 * @param {Scene} scene
 * @param {Search} search
 * @param {Entry} entry
 */
function legendLine(scene, search, { kind, name, count, seconds, members, first }) {
  const box = element("input", `swatch ${kind}`);
  Object.assign(box, { type: "checkbox", checked: true, title: "Show or hide", ariaLabel: name });
  const paintBox = () => (box.style.color = css(scene.colors[first]));
  paintBox();
  scene.addEventListener("theme", paintBox);
  box.addEventListener("change", () => {
    for (const value of members) scene.hidden[value] = Number(!box.checked);
    search.refresh();
  });

  const button = element("button", "name", name);
  button.title = name;
  /** @type {Highlight} */
  const highlight = {
    has: ({ table }, at) => members.has(table.values[at]),
    containers: new Set(),
  };
  button.addEventListener("click", () => {
    if (scene.highlight === highlight) search.show("", null);
    else search.show(name, highlight);
  });
  const total = kind === "states" ? formatDuration(seconds) : "";
  const figures = [`${formatCount(count)}×`, total].map((text) => element("span", "faint", text));
  return element("div", "entry", box, button, ...figures);
}
