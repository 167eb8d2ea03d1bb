// What the text of a search means.

/** @import { Track } from "./marks.js" */
/** @import { Trace } from "./trace.js" */
import { nameOfGapBefore } from "./gaps.js";
import { firstValue, sourceOf } from "./trace.js";

/** @typedef {(track: Track, index: number) => boolean} MarkTest */

/**
 * @typedef {object} Query
 * @property {MarkTest} isMatch
 * @property {MarkTest} isNamed The part of that test which aggregates can pass.
 * @property {Set<number>} containers
 */

/** @type {(name: string) => string} The search for just that name. */
export const exactly = (name) => `"${name}"`;

/**
 * Text is looked for in names, source lines and extra data, and text in quotes must be the whole of
 * one. `a → b` also finds the messages from one container to another.
 * @param {Trace} trace
 * @param {string} text
 * @returns {Query | null}
 */
export function parseQuery(trace, text) {
  const wanted = text.trim().toLowerCase();
  if (!wanted) return null;
  const whole = /^"(.+)"$/s.exec(text.trim())?.[1];
  /** @type {(name: string) => boolean} */
  const matches = (name) => (whole ? name === whole : name.toLowerCase().includes(wanted));
  const values = trace.values.map(({ name }) => matches(name));
  const sites = trace.sites.map((site) => matches(sourceOf(site)) || matches(site.function));
  const extras = trace.extras.map((extra) => {
    const fields = extra.replace(/\0(.*?)(\0|$)/gs, "=$1\0");
    return whole ? fields.split("\0").includes(whole) : matches(fields);
  });
  const pairs = linksBetween(trace, wanted);
  const containers = new Set(trace.containers.keys());
  for (const at of containers) if (!matches(trace.containers[at].name)) containers.delete(at);
  const wantsGaps = /^"?work from/.test(wanted);
  const isByValue =
    !wantsGaps && pairs.size === 0 && !sites.includes(true) && !extras.includes(true);
  /** @type {MarkTest} */
  const hasValue = ({ table }, index) => values[table.values[index]];
  /** @type {MarkTest} */
  const isNamed = (track, index) => hasValue(track, index) || pairs.has(track.order);
  /** @type {MarkTest} */
  const hasAny = (track, index) =>
    isNamed(track, index) ||
    extras[track.table.extras[index]] ||
    sites[track.table.sites[index]] ||
    (wantsGaps && matches(nameOfGapBefore(trace, track, index) ?? ""));
  return { isMatch: isByValue ? hasValue : hasAny, isNamed, containers };
}

/**
 * What a search calls a container.
 * @param {Trace} trace
 * @param {number} container
 */
export function searchName({ containers, runs }, container) {
  const { label, run } = containers[container];
  return runs.length > 1 ? `${runs[run].name}/${label}` : label;
}

/**
 * @param {Trace} trace
 * @param {string} text In small letters.
 * @returns {Set<number>} The tracks, by their order.
 */
function linksBetween(trace, text) {
  const sides = text.split(/→|->/);
  if (sides.length !== 2) return new Set();
  const [isFrom, isTo] = sides.map((side) => parseSide(trace, side.trim()));
  const carriesData = (/** @type {Track} */ track) =>
    !["wakeup", "structure"].includes(firstValue(trace, track).role);
  const links = trace.links.tracks.filter((it) => isFrom(it.container) && isTo(it.target));
  const chosen = links.some(carriesData) ? links.filter(carriesData) : links;
  return new Set(chosen.map((track) => track.order));
}

/**
 * One side of an arrow: a whole name, a range such as `rank-0 … rank-9`, or else a part of a name.
 * @param {Trace} trace
 * @param {string} text
 * @returns {(container: number) => boolean}
 */
function parseSide(trace, text) {
  const { containers } = trace;
  const names = containers.map((_, at) => searchName(trace, at).toLowerCase());
  const [first, last = first] = text.split(/…|\.\.\./).map((name) => names.indexOf(name.trim()));
  const labelled = containers.map(({ label }) => label.toLowerCase() === text);
  let chosen = names.map((name) => name.includes(text));
  if (text && first >= 0 && last >= 0) chosen = names.map((_, at) => at >= first && at <= last);
  else if (text && labelled.includes(true)) chosen = labelled;
  return (container) => chosen[container] || chosen[containers[container].actor];
}
