// What the table of states, the flame graph and the histogram are about: a run, or a stretch of it.

/** @import { Profile, StateName } from "../data/trace.js" */
/** @import { Scene } from "../scene/scene.js" */
import { css } from "../colors.js";
import { Profiler } from "../data/profile.js";
import { valueNamed } from "../data/trace.js";
import { element } from "../dom.js";
import { plural } from "../format.js";

export class Scope {
  /** @param {Scene} scene */
  constructor(scene) {
    this.scene = scene;
    /** @type {Map<number, Profiler>} By run. */
    this.profilers = new Map();
    scene.watch(
      () => [scene.stretch, scene.trace.states],
      () => this.profilers.clear(),
    );
  }

  /** @returns {[number, number]} */
  get times() {
    return this.scene.stretch ?? [this.scene.trace.start, this.scene.trace.end];
  }

  get part() {
    const [start, end] = this.times;
    return { start, end, rows: new Set(this.containers()) };
  }

  /** @param {number} run */
  containers(run = this.scene.runNumber) {
    const { containers, runs } = this.scene.trace;
    return [...containers.keys()].slice(runs[run].root, containers[runs[run].root].last);
  }

  /** The figures that follow from the marks. @param {number} run */
  profiler(run = this.scene.runNumber) {
    const profiler =
      this.profilers.get(run) ?? Profiler.of(this.scene.trace, this.containers(run), ...this.times);
    this.profilers.set(run, profiler);
    return profiler;
  }

  /**
   * The whole run has the summary's figures, which no aggregation touches.
   * @param {number} run
   * @returns {Profile}
   */
  profile(run = this.scene.runNumber) {
    return this.scene.stretch ? this.profiler(run).result() : this.scene.trace.runs[run];
  }

  /** Says so if the figures of the stretch rest on aggregates. */
  warnings() {
    const count = this.scene.stretch ? Math.round(this.profiler().aggregated) : 0;
    const text = `These figures are estimates: ${plural(count, "call")} in this stretch are aggregated.`;
    return count > 0 ? [element("p", "warning", text)] : [];
  }

  /** @param {StateName} name */
  colorOf(name) {
    return this.scene.colors[valueNamed(this.scene.trace, name)] ?? this.scene.theme.rule;
  }

  /** @param {StateName} name */
  swatch(name) {
    const swatch = element("span", "dot");
    swatch.style.background = css(this.colorOf(name));
    return swatch;
  }
}

/** @type {(name: StateName) => string} As `Scene.subject` has it. */
export const stateKey = ({ state, type }) => `${type}\t${state}`;

/**
 * A function that names a state, with its type where two have one name.
 * @param {StateName[]} states
 * @returns {(name: StateName) => string}
 */
export function stateLabels(states) {
  /** @type {Map<string, Set<string>>} */
  const types = new Map();
  for (const { state, type } of states) types.set(state, (types.get(state) ?? new Set()).add(type));
  return ({ state, type }) => (types.get(state)?.size === 1 ? state : `${state} (${type})`);
}
