// The findings, each of which leads to its place.

/** @import { Trace } from "../data/trace.js" */
/** @import { Scene } from "../scene/scene.js" */
import { button, byId, element } from "../dom.js";
import { formatDuration, formatShare } from "../format.js";
import { goToFinding, stepWithoutPlace } from "../scene/steps.js";

/** @param {Scene} scene */
export function listFindings(scene) {
  const { values, containers, runs } = scene.trace;
  // Sentences have names in backquotes, which can be told from the names' own only if those have none.
  const isMarked = ![...values, ...containers].some(({ name }) => name.includes("`"));
  const list = () => {
    const entries = scene.run.findings.map(({ place, ...finding }) => {
      const text = finding.text.replace(/ Try `instr view`[^.]*\.$/, "");
      const parts = isMarked ? text.split(/`(.*?)`/) : [text];
      const words = parts.map((part, index) => (index % 2 ? element("strong", "", part) : part));
      const step = place
        ? () => goToFinding(scene, { ...finding, place })
        : stepWithoutPlace(scene, finding.kind);
      return step ? button("finding", step, ...words) : element("p", "finding", ...words);
    });
    if (runs.length > 1) entries.unshift(element("p", "finding", compareLengths(scene.trace)));
    byId("findings").replaceChildren(...entries.map((entry) => element("li", "", entry)));
  };
  scene.watch(() => [scene.run], list);
}

/** @param {Trace} trace */
function compareLengths({ runs, containers }) {
  const [first, second] = runs.map(({ root }) => containers[root].end - containers[root].start);
  const change = formatShare(Math.abs(second / first - 1));
  const relation = first > 0 ? `, ${change} ${second < first ? "less" : "more"} than` : " against";
  return `${runs[1].name} takes ${formatDuration(second)}${relation} the ${formatDuration(first)} of ${runs[0].name}.`;
}
