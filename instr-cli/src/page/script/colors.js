// The colours of values and of the theme.

/** @import { Rgb, Value } from "./trace.js" */

/** Mid-tones, which stand out on both themes. Those that differ most come first. */
const PALETTE = (
  "4e8fd0 f29a38 56b068 e0605e a07cd0 45c0c0 e6cc4a e584bb 9c6f52 a5cc5c " +
  "5862b8 2a8578 b0447e a4c8ee f5bfa0 808a2e c4561c cdb4ec 96dcb4 7c8ca0"
)
  .split(" ")
  .map((hex) => parseHex(hex));

/** How far apart two colours must be to be told apart at a glance. */
const DISTINCT = 115;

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

/** @type {(a: Rgb, b: Rgb) => number} */
const distance = (a, b) => Math.hypot(1.6 * (a[0] - b[0]), 2 * (a[1] - b[1]), 1.4 * (a[2] - b[2]));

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
 * Each value's colour. Names that have none take the palette's, the longest first, passing over
 * any that is like a colour that the trace gives to a value of the same kind.
 * @param {Value[]} values
 */
export function chooseColors(values) {
  const colors = values.map(({ color }) => (color ? soften(color) : PALETTE[0]));
  const longestFirst = [...values.keys()].sort((a, b) => values[b].seconds - values[a].seconds);
  for (const kind of new Set(values.map((value) => value.kind))) {
    const ofKind = longestFirst.filter((index) => values[index].kind === kind);
    const given = ofKind.flatMap((index) => (values[index].color ? [colors[index]] : []));
    const isTaken = (/** @type {Rgb} */ color) =>
      Number(given.some((other) => distance(color, other) < DISTINCT));
    const choices = [...PALETTE].sort((a, b) => isTaken(a) - isTaken(b));
    /** @type {Map<string, number>} */
    const places = new Map();
    for (const index of ofKind.filter((index) => !values[index].color)) {
      const place = places.get(values[index].name) ?? places.size;
      places.set(values[index].name, place);
      // Once the palette is used up it comes again, darker and then lighter.
      const round = Math.floor(place / choices.length) % 3;
      const shade = round === 1 ? 0 : 255;
      colors[index] = mix(choices[place % choices.length], [shade, shade, shade], round ? 0.35 : 0);
    }
  }
  return colors;
}

/** @typedef {Record<"paper" | "ink" | "faint" | "rule" | "accent" | "path", Rgb>} Theme */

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
  };
}

/**
 * `color`, unless it would vanish on the theme's paper.
 * @param {Rgb} color
 * @param {Theme} theme
 */
export function visibleOn(color, theme) {
  return distance(color, theme.paper) < DISTINCT ? mix(color, theme.ink, 0.25) : color;
}
