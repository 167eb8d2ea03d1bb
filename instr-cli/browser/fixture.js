// The one browser that all suites share, and their small helpers.

import { after, before } from "node:test";
import { Screen } from "./screen.js";
import { Session } from "./session.js";
import { lateSender } from "./traces.js";

/** `session`, and `small`: the page of `lateSender`. */
export const shared = {};

before(async () => {
  shared.session = await Session.start();
  shared.small = shared.session.write("late.trace", lateSender()).path;
});
after(() => shared.session?.end());

export const open = (t, path = shared.small, settings) =>
  Screen.open(t, shared.session, path, settings);
export const openTrace = (t, paje, ...options) =>
  open(t, shared.session.write("run.trace", paje, ...options).path);

/** The distance between two colours. */
export const apart = (a, b) => Math.hypot(...a.map((part, index) => part - b[index]));
export const pick = (details, ...names) => names.map((name) => details[name]);
