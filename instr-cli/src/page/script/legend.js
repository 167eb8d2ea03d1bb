// The legend: a box switches a value off, and its name finds it.

/** @import { Scene } from "./scene.js" */
/** @import { Search } from "./search.js" */
import { css } from "./colors.js";
import { byId, element } from "./dom.js";
import { formatCount, formatDuration } from "./format.js";

const MOST_LISTED = 300;

/**
 * @param {Scene} scene
 * @param {Search} search
 */
export function buildLegend(scene, search) {
  const { values } = scene.trace;
  const kinds = ["states", "links", "events", "variables"];
  const weight = (/** @type {number} */ at) =>
    values[at].kind === "states" ? values[at].seconds : values[at].count;
  const heaviestFirst = [...values.keys()].sort((a, b) => weight(b) - weight(a));
  const list = byId("legend");
  for (const kind of kinds) {
    const ofKind = heaviestFirst.filter((at) => values[at].kind === kind);
    /** @type {Map<string, number[]>} */
    const groups = new Map();
    for (const at of ofKind.slice(0, MOST_LISTED)) {
      const title = kind === "variables" ? "Variables" : values[at].type;
      groups.set(title, [...(groups.get(title) ?? []), at]);
    }
    for (const [title, members] of groups) {
      list.append(element("h3", "", title), ...members.map((at) => legendEntry(scene, search, at)));
    }
    if (ofKind.length > MOST_LISTED) {
      const rest = formatCount(ofKind.length - MOST_LISTED);
      list.append(element("p", "faint", `And ${rest} more, which the search finds.`));
    }
  }
  byId("legend-section").hidden = values.length === 0;
}

/**
 * @param {Scene} scene
 * @param {Search} search
 * @param {number} value
 */
function legendEntry(scene, search, value) {
  const { kind, name, count, seconds } = scene.trace.values[value];
  const box = element("input", `swatch ${kind}`);
  Object.assign(box, { type: "checkbox", checked: true, title: "Show or hide", ariaLabel: name });
  const paintBox = () => (box.style.color = css(scene.colors[value]));
  paintBox();
  scene.addEventListener("theme", paintBox);
  box.addEventListener("change", () => {
    scene.hidden[value] = Number(!box.checked);
    scene.changed();
  });

  const button = element("button", "name", name);
  button.title = name;
  /** @type {import("./scene.js").Highlight} */
  const highlight = { has: ({ table }, at) => table.values[at] === value, containers: new Set() };
  button.addEventListener("click", () => {
    if (scene.highlight === highlight) search.show("", null);
    else search.show(name, highlight);
  });
  const total = kind === "states" ? formatDuration(seconds) : "";
  const figures = [`${formatCount(count)}×`, total].map((text) => element("span", "faint", text));
  return element("div", "entry", box, button, ...figures);
}
