// The legend: a box switches a value off, and its name finds it.

/** @import { Kind } from "../data/marks.js" */
/** @import { Scene } from "../scene/scene.js" */
import { css } from "../colors.js";
import { exactly } from "../data/query.js";
import { isPause } from "../data/trace.js";
import { button, byId, element, moveByArrows } from "../dom.js";
import { formatCount, formatDuration } from "../format.js";
import { hasPauses } from "../scene/rows.js";

/** @typedef {{kind: Kind, heading: string, name: string, count: number, seconds: number, members: number[]}} Entry */

const MOST_LISTED = 300;

/**
 * Platforms have a type of link for each zone, so links of one name are one entry.
 * @type {[Kind, string | null][]}
 */
const HEADINGS = [
  ["states", null],
  ["events", null],
  ["variables", "Variables"],
  ["links", "Links"],
];

/** @param {Scene} scene */
export function buildLegend(scene) {
  /** @type {(() => void)[]} Each brings a box up to date. */
  let updates = [];
  const fill = () => {
    updates = [];
    const groups = HEADINGS.flatMap(([kind, heading]) => {
      const entries = entriesOf(scene, kind, heading);
      const listed = entries.slice(0, MOST_LISTED);
      /** @type {HTMLElement[]} */
      const groups = [...new Set(listed.map((entry) => entry.heading))].map((heading) => {
        const lines = listed.filter((entry) => entry.heading === heading);
        const group = element("div", lines.length <= 10 ? "short" : "", element("h3", "", heading));
        group.append(...lines.map((entry) => legendLine(scene, entry, updates)));
        return group;
      });
      const rest = `And ${formatCount(entries.length - listed.length)} more, which the search finds.`;
      return entries.length > listed.length ? [...groups, element("p", "faint", rest)] : groups;
    });
    byId("legend").replaceChildren(...groups);
    const controls = /** @type {NodeListOf<HTMLElement>} */ (
      byId("legend").querySelectorAll("input, button")
    );
    moveByArrows([...controls], 0, 2);
  };
  scene.watch(() => [scene.run], fill);
  scene.watch(
    () => [scene.run, scene.hidden, scene.theme],
    () => updates.forEach((update) => update()),
  );
  byId("legend-section").hidden = scene.trace.values.length === 0;

  const box = /** @type {HTMLInputElement} */ (byId("show-waits"));
  byId("waits-key").hidden = !scene.rows.all.some(hasPauses);
  box.addEventListener("change", () => scene.jump(() => (scene.showsWaits = box.checked)));
  scene.watch(
    () => [scene.showsWaits],
    () => (box.checked = scene.showsWaits),
  );
}

/**
 * The program's longest states first, and of other kinds the most frequent.
 * @param {Scene} scene
 * @param {Kind} kind
 * @param {string | null} heading
 */
function entriesOf({ trace: { values }, runNumber }, kind, heading) {
  /** @type {Map<string, Entry>} */
  const entries = new Map();
  for (const [index, { name, type, role, color, totals, ...value }] of values.entries()) {
    const { count, seconds } = totals[runNumber];
    if (value.kind !== kind || count === 0) continue;
    const own = isPause(role) ? "Not running" : role === "poll" ? "Polls" : (heading ?? type);
    const key = JSON.stringify([own, name, color]);
    const entry = entries.get(key) ?? {
      kind,
      heading: own,
      name,
      count: 0,
      seconds: 0,
      members: [],
    };
    entries.set(key, entry);
    entry.members.push(index);
    entry.count += count;
    entry.seconds += seconds;
  }
  const weight = kind === "states" ? "seconds" : "count";
  /** @type {(entry: Entry) => number} */
  const rank = ({ members: [first] }) =>
    isPause(values[first].role) ? 1 : values[first].role === "poll" ? 2 : 0;
  return [...entries.values()].sort((a, b) => rank(a) - rank(b) || b[weight] - a[weight]);
}

/**
 * @param {Scene} scene
 * @param {Entry} entry
 * @param {(() => void)[]} updates
 */
function legendLine(scene, { kind, name, count, seconds, members }, updates) {
  const box = element("input", `swatch ${kind}`);
  Object.assign(box, { type: "checkbox", title: "Show or hide", ariaLabel: `Show ${name}` });
  updates.push(() => {
    box.style.color = css(scene.colors[members[0]]);
    box.checked = !scene.hidden[members[0]];
  });
  box.addEventListener("change", () => scene.jump(() => scene.setShown(members, box.checked)));
  const find = () => (scene.query = scene.query === exactly(name) ? "" : exactly(name));
  const label = button("name", () => scene.jump(find), name);
  Object.assign(label, { title: name, ariaLabel: `Find ${name}` });
  const total = kind === "states" ? formatDuration(seconds) : "";
  const figures = [`${formatCount(count)}×`, total].map((text) => element("span", "faint", text));
  return element("div", "entry", box, label, ...figures);
}
