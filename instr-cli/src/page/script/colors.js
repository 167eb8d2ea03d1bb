// The colours of values and of the theme.

/** @import { Rgb, Value } from "./data/trace.js" */
import { best } from "./data/marks.js";

/** Mid-tones, which stand out on both themes. Those that differ most come first. */
const PALETTE = (
  "4e8fd0 f29a38 56b068 e0605e a07cd0 45c0c0 e6cc4a e584bb 9c6f52 a5cc5c " +
  "5862b8 2a8578 b0447e a4c8ee f5bfa0 808a2e c4561c cdb4ec 96dcb4 7c8ca0"
)
  .split(" ")
  .map((hex) => parseHex(hex));

/** The palette, and then the same darker and lighter. */
const SHADED_PALETTE = [
  PALETTE,
  PALETTE.map((color) => color.map((part) => part * 0.62)),
  PALETTE.map((color) => color.map((part) => part * 0.6 + 102)),
].flatMap((colors) => /** @type {Rgb[]} */ (colors));

/** @type {Record<string, Rgb | undefined>} Why something doesn't run looks the same in every trace. */
export const ROLE_COLORS = {
  waiting: parseHex("d6455d"),
  blocked: parseHex("6b6f9e"),
  ready: parseHex("e8b530"),
  suspended: parseHex("9aa3b2"),
  wakeup: parseHex("0e9aa7"),
};

/** How far apart two colours must be to be told apart at a glance. */
const DISTINCT = 0.135;

/**
 * @param {string} hex
 * @returns {Rgb}
 */
function parseHex(hex) {
  const number = parseInt(hex.replace("#", ""), 16);
  return [number >> 16, (number >> 8) & 255, number & 255];
}

/** @type {(color: Rgb) => string} */
export const css = (color) => `rgb(${color.map(Math.round).join(" ")})`;

/** @type {(from: Rgb, to: Rgb, share: number) => Rgb} */
export const mix = (from, to, share) => [
  from[0] + (to[0] - from[0]) * share,
  from[1] + (to[1] - from[1]) * share,
  from[2] + (to[2] - from[2]) * share,
];

/**
 * A colour in Oklab, where distances are as the eye sees them.
 * @param {Rgb} color
 */
function oklab(color) {
  const [red, green, blue] = color.map((part) => (part / 255) ** 2.2);
  const long = Math.cbrt(0.4122 * red + 0.5363 * green + 0.0515 * blue);
  const medium = Math.cbrt(0.2119 * red + 0.6807 * green + 0.1074 * blue);
  const short = Math.cbrt(0.0883 * red + 0.2817 * green + 0.63 * blue);
  return [
    0.2105 * long + 0.7936 * medium - 0.0041 * short,
    1.978 * long - 2.4286 * medium + 0.4506 * short,
    0.0259 * long + 0.7828 * medium - 0.8087 * short,
  ];
}

/** @type {(a: number[], b: number[]) => number} Of two colours in Oklab. Shades of one hue are easily confused. */
const distance = (a, b) => Math.hypot(0.65 * (a[0] - b[0]), a[1] - b[1], a[2] - b[2]);

/**
 * Black or white, whichever has more contrast with `color` by the WCAG's measure.
 * @param {Rgb} color
 */
export function inkOn(color) {
  const [red, green, blue] = color.map((part) => ((part / 255 + 0.055) / 1.055) ** 2.4);
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.179 ? "#000" : "#fff";
}

/**
 * SimGrid's pure reds and blues glare, and text on them is hard to read. Milder colours stay.
 * @param {Rgb} color
 */
function soften(color) {
  const chroma = Math.max(...color) - Math.min(...color);
  return mix(color, [185, 185, 185], Math.max(0, chroma - 195) / 160);
}

/**
 * Each value's colour. Those that the program chose stay. The rest are given out the longest first,
 * each unlike all before it. An MPI call keeps SimGrid's colour if that is unlike them too.
 * @param {Value[]} values
 */
export function chooseColors(values) {
  const colors = values.map(({ color, role }) => ROLE_COLORS[role] ?? (color && soften(color)));
  const isFixed = (/** @type {number} */ index) =>
    colors[index] !== null && values[index].role !== "communication";
  const order = [...values.keys()].filter((index) => values[index].role !== "poll");
  order.sort(
    (a, b) =>
      +isFixed(b) - +isFixed(a) ||
      values[b].seconds - values[a].seconds ||
      values[b].count - values[a].count,
  );
  const choices = SHADED_PALETTE.map(oklab);
  /** @type {Map<string, Rgb>} By kind and name. */
  const given = new Map();
  for (const kind of new Set(values.map((value) => value.kind))) {
    /** @type {number[][]} */
    const taken = [];
    /** Each choice's distance from the nearest colour in use. */
    const room = choices.map(() => Infinity);
    const isUnlike = (/** @type {number[]} */ color) =>
      taken.length < room.length && taken.every((other) => distance(other, color) >= DISTINCT);
    for (const index of order.filter((index) => values[index].kind === kind)) {
      const [own, key] = [colors[index], `${kind} ${values[index].name}`];
      const freest = best(room.keys(), (at) => Math.min(room[at], DISTINCT) || NaN);
      const fresh = given.get(key) ?? SHADED_PALETTE[freest ?? taken.length % room.length];
      const color = own && (isFixed(index) || isUnlike(oklab(own))) ? own : fresh;
      given.set(key, (colors[index] = color));
      if (values[index].role in ROLE_COLORS) continue;
      const used = oklab(color);
      taken.push(used);
      room.forEach((least, at) => (room[at] = Math.min(least, distance(choices[at], used))));
    }
  }
  // A poll looks like the task that it runs.
  const ofTask = (/** @type {Value} */ { name }) => given.get(name.replace(/^poll /, "states "));
  return values.map((it, at) => (it.role === "poll" && ofTask(it)) || colors[at] || PALETTE[0]);
}

/** @typedef {Record<"paper" | "ink" | "faint" | "rule" | "accent" | "path" | "alarm", Rgb>} Theme */

/** @returns {Theme} What the style sheet says now. */
export function readTheme() {
  const style = getComputedStyle(document.documentElement);
  const read = (/** @type {string} */ name) => parseHex(style.getPropertyValue(`--${name}`).trim());
  return {
    paper: read("paper"),
    ink: read("ink"),
    faint: read("faint"),
    rule: read("rule"),
    accent: read("accent"),
    path: read("path"),
    alarm: read("alarm"),
  };
}

/**
 * `color`, unless it would vanish on the theme's paper.
 * @param {Rgb} color
 * @param {Theme} theme
 */
export function visibleOn(color, theme) {
  return distance(oklab(color), oklab(theme.paper)) < DISTINCT
    ? mix(color, theme.ink, 0.25)
    : color;
}
