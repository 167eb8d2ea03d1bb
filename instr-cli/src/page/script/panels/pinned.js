// The details of the selection, which stay until it changes, and its caption on the timeline.

/** @import { Mark } from "../data/marks.js" */
/** @import { Timeline } from "../paint/timeline.js" */
/** @import { Scene } from "../scene/scene.js" */
/** @import { Selection } from "../scene/selection.js" */
import { describeContainer, describeMark, describePlace, explainWait } from "../data/describe.js";
import { marksIn, valueOf } from "../data/marks.js";
import { causeOf, stuckCall } from "../data/waits.js";
import { announce, button, byId, element, factList, refill } from "../dom.js";
import { clamp } from "../format.js";
import { boxOf } from "../paint/overlays.js";
import { AXIS_HEIGHT } from "../paint/text.js";
import { goToCause, goToPeer, goToRootCause } from "../scene/follow.js";
import { selectionOfMark } from "../scene/selection.js";
import { stateKey } from "./scope.js";

const MOST_LINKS_OFFERED = 4;

/** @param {Timeline} timeline */
export function buildPinned(timeline) {
  const { scene } = timeline;
  const pinned = byId("pinned");
  scene.watch(
    () => [scene.selection],
    () => {
      if (!scene.selection && pinned.contains(document.activeElement)) byId("timeline").focus();
      pinned.hidden = !scene.selection;
      if (scene.selection) refill(pinned, ...pinnedParts(scene, scene.selection));
    },
  );
  timeline.addEventListener("paint", () => placeCaption(timeline));
}

/** @type {(name: string, action: () => void, label?: string) => HTMLButtonElement} */
const action = (name, action, label = name) => Object.assign(button("", action, label), { name });

/**
 * @param {Scene} scene
 * @param {Selection} selection
 */
function pinnedParts(scene, selection) {
  const { trace } = scene;
  const { mark, wait, isRow, container } = selection;
  const { title, facts } = mark
    ? describeMark(trace, mark)
    : isRow
      ? describeContainer(trace, container)
      : describePlace(trace, selection);
  const caption =
    selection.caption || (wait ? `Its longest wait: ${explainWait(trace, wait)}` : "");
  const lines = [title, caption, ...facts.map((fact) => fact.join(": "))].filter(Boolean);
  announce(
    lines
      .slice(0, 6)
      .map((line) => line.replace(/\.?$/, "."))
      .join(" "),
  );

  const copy = action("Copy", async () => {
    // Browsers offer the clipboard only to pages from a file, this machine or HTTPS.
    const written = navigator.clipboard?.writeText(lines.join("\n")).then(
      () => true,
      () => false,
    );
    if (await written) copy.textContent = "Copied";
    else getSelection()?.selectAllChildren(list);
  });
  const close = action("Close", () => scene.jump(() => (scene.selection = null)), "×");
  Object.assign(close, { ariaLabel: "Close the details", title: "Close (Esc)" });
  const heading = element("div", "group", element("h2", "", title), copy, close);
  const list = factList(facts);
  const sentence = caption ? [element("p", "", caption)] : [];
  return [
    heading,
    ...sentence,
    element("div", "group steps", ...stepsFrom(scene, selection)),
    list,
  ];
}

/**
 * @param {Scene} scene
 * @param {Selection} selection
 */
function stepsFrom(scene, selection) {
  const { trace } = scene;
  const { mark, wait } = selection;
  const goToMark = (/** @type {Mark} */ mark) => () => scene.goTo(selectionOfMark(trace, mark));
  const label = (/** @type {number} */ container) => trace.containers[container].label;
  const steps = [];
  if (wait) {
    steps.push(action("What it waited for", () => goToCause(scene)));
    steps.push(action("Root cause", () => goToRootCause(scene)));
  }
  steps.push(action("Zoom", () => scene.goTo(selection)));
  const stuck = stuckCall(trace, selection);
  for (const peer of stuck?.waitsFor.slice(0, MOST_LINKS_OFFERED) ?? []) {
    steps.unshift(action(`Go to ${label(peer)}`, () => goToPeer(scene, peer)));
  }
  if (mark?.track.table.kind !== "states") return steps;

  const { name: state, type } = trace.values[valueOf(mark)];
  const { run } = trace.containers[selection.container];
  if (trace.runs[run].states.some((it) => it.state === state && it.type === type)) {
    const changes = { tab: "durations", subject: stateKey({ state, type }), runNumber: run };
    steps.push(
      action("Durations", () =>
        scene.jump(() => Object.assign(scene, changes, { showsPanels: true })),
      ),
    );
  }
  for (const link of linksOf(scene, selection)) {
    const { container, target } = link.track;
    const name =
      container === selection.container ? `To ${label(target)}` : `From ${label(container)}`;
    steps.push(action(name, goToMark(link)));
  }
  return steps;
}

/**
 * The links that start or end in a call, if they are few.
 * @param {Scene} scene
 * @param {Selection} selection
 */
function linksOf({ trace }, { container, start, end }) {
  const links = [];
  for (const link of marksIn(trace.containers[container].tracks.links, start, end)) {
    const { starts, ends } = link.track.table;
    const time = (link.track.container === container ? starts : ends)[link.index];
    if (time < start || time > end || trace.values[valueOf(link)].role !== "plain") continue;
    if (links.push(link) > MOST_LINKS_OFFERED) return [];
  }
  return links;
}

/**
 * Puts the caption beside the selection, on the side that is away from the other party to its wait.
 * @param {Timeline} timeline
 */
function placeCaption({ scene, left }) {
  const { selection, view } = scene;
  const caption = byId("caption");
  caption.hidden = !selection?.caption || selection.end < view.start || selection.start > view.end;
  if (!selection || caption.hidden) return;
  caption.textContent = selection.caption;
  const { container, start, end, wait, step } = selection;
  const [x, top, width, height] = boxOf(scene, { container, start, end });
  const [above, below] = [top - caption.offsetHeight - 4, top + height + 4];
  const partner =
    step && step.name !== "place" ? step.from.container : wait ? causeOf(wait) : container;
  const isAbove = above >= 0 && (partner > container || below + caption.offsetHeight > view.height);
  const y = clamp(isAbove ? above : below, 0, view.height - caption.offsetHeight);
  const middle = left + x + (width - caption.offsetWidth) / 2;
  const across = clamp(middle, 0, left + view.width - caption.offsetWidth);
  caption.style.translate = `${Math.round(across)}px ${Math.round(AXIS_HEIGHT + y)}px`;
  caption.hidden = top > view.height || top + height < 0;
}
