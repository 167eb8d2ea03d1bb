// Numbers as people read and type them.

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

/** @type {(number: number) => number} Four digits, or all that come before the point. */
const rounded = (number) =>
  Math.abs(number) >= 1e4 && Math.abs(number) < 1e15
    ? Math.round(number)
    : Number(number.toPrecision(4));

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

/** @param {number} share From 0 to 1. */
export function formatShare(share) {
  if (share > 0 && share < 0.0005) return "<0.1 %";
  const isNearEnd = Math.abs(share) < 0.1 || Math.abs(share - 1) < 0.01;
  return `${Number((share * 100).toFixed(isNearEnd ? 1 : 0))} %`;
}

/**
 * Seconds, from text such as `1.5` or `200 ms`. NaN if it is no time.
 * @param {string} text
 */
export function parseTime(text) {
  const [, number, unit] = /^\s*(.*?)\s*([mµμunp]?s)?\s*$/.exec(text.replace("−", "-")) ?? [];
  const [size] = TIME_UNITS.find(([, name]) => name === unit?.replace(/[uμ]/, "µ")) ?? [1];
  return number ? Number(number) * size : NaN;
}
