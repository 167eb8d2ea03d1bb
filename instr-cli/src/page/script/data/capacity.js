// Variables that record the use of a host or a link, and the capacity that they are a share of.

/** @import { Mark, Track } from "./marks.js" */
/** @import { Trace } from "./trace.js" */
import { firstWhere } from "./marks.js";

/**
 * `speed_used` is a share of `speed`. So is SimGrid's `pdraw`, while `bdraw` is one of `bandwidth`.
 * @param {Trace} trace
 */
export function addCapacities({ runs, containers, values }) {
  for (const [container, name] of runs.flatMap((run) => run.uses)) {
    const named = (/** @type {string[]} */ ...names) =>
      containers[container].tracks.variables.find(({ table, first }) =>
        names.includes(values[table.values[first]].name),
      );
    const ofCategory = name.startsWith("p") ? ["speed", "power"] : ["bandwidth"];
    const names = name.endsWith("_used") ? [name.slice(0, -"_used".length)] : ofCategory;
    const [use, whole] = [named(name), named(...names)];
    if (!use || !whole || whole.high <= 0) continue;
    const cores = whole === named("speed", "power") ? named("core_count") : undefined;
    use.capacity = cores ? [whole, cores] : [whole];
    use.high = Math.max(use.high, whole.high * (cores?.high ?? 1));
  }
}

/** @type {(track: Track, time: number) => number} */
function levelAt({ table, first, last }, time) {
  return table.levels[firstWhere(first + 1, last, (index) => table.starts[index] > time) - 1];
}

/**
 * The capacity when a variable takes a level, or null if the variable is no use of one.
 * @param {Mark} mark
 */
export function capacityAt({ track, index }) {
  const time = track.table.starts[index];
  const factors = track.capacity.map((factor) => levelAt(factor, time));
  return factors.length > 0 ? factors.reduce((product, factor) => product * factor) : null;
}

/**
 * How high a level is in its variable's lane, from 0 to 1.
 * @type {(track: Track, level: number) => number}
 */
export const shareOf = ({ low, high }, level) => (level - low) / (high - low || 1);
