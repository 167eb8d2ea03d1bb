// Numbers as people read them.

/** @type {[number, string][]} */
const TIME_UNITS = [
  [1, "s"],
  [1e-3, "ms"],
  [1e-6, "µs"],
  [1e-9, "ns"],
  [1e-12, "ps"],
];

/** @type {(number: number, low: number, high: number) => number} */
export const clamp = (number, low, high) => Math.max(low, Math.min(high, number));

/** @type {(number: number) => number} */
const rounded = (number) => Number(number.toPrecision(4));

/** @param {number} seconds */
function timeUnit(seconds) {
  return TIME_UNITS.find(([size]) => rounded(Math.abs(seconds)) >= size) ?? TIME_UNITS[0];
}

/** @param {number} seconds */
export function formatDuration(seconds) {
  const [size, unit] = timeUnit(seconds);
  return `${rounded(seconds / size)} ${unit}`;
}

/**
 * A time, with the digits that tell it from one that is `step` away.
 * @param {number} seconds
 * @param {number} step
 * @param {number} unitOf The time that chooses the unit.
 */
export function formatTime(seconds, step, unitOf = seconds) {
  const [size, unit] = timeUnit(unitOf);
  const decimals = clamp(Math.ceil(-Math.log10(step / size) - 1e-6), 0, 20);
  return `${Number((seconds / size).toFixed(decimals))} ${unit}`;
}

/** @param {number} count */
export function formatCount(count) {
  return count.toLocaleString("en");
}

/** @type {(count: number, noun: string) => string} */
export const plural = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} level */
export function formatLevel(level) {
  const power = clamp(Math.floor(Math.log10(Math.abs(level)) / 3), 0, 5);
  return power > 0
    ? `${rounded(level / 1000 ** power)} ${"kMGTP"[power - 1]}`
    : `${rounded(level)}`;
}

/** @param {number} bytes */
export function formatBytes(bytes) {
  return bytes < 1000 ? `${bytes} B` : `${formatLevel(bytes)}B`;
}
