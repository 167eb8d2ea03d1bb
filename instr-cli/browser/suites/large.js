// Traces with more than the screen or the file can hold.

import assert from "node:assert/strict";
import { test } from "node:test";
import { apart, open, openTrace, shared } from "../fixture.js";
import { titles } from "../screen.js";
import { ranks, ring } from "../traces.js";

test("what is below a pixel is shown by its share of time, said to be, and still found", async (t) => {
  const paje = ranks(1)
    .add("value", "a", "S", "a", "0.8 0.2 0.2")
    .add("value", "b", "S", "b", "0.2 0.2 0.8");
  paje.add("value", "rare", "S", "rare", "0.2 0.8 0.2");
  for (let at = 0; at < 40_000; at += 4) {
    paje
      .state("S", "r0", "a", at, at + 3)
      .state("S", "r0", at === 30_000 ? "rare" : "b", at + 3, at + 4);
  }
  const screen = await openTrace(t, paje);
  assert.match(await screen.text("#aggregated"), /^Aggregated: 20,000 items below a pixel/);
  const [state] = await screen.at(10_000);
  const stack = await screen.pixels(state.x, state.y - 30, 1, 60);
  const lines = (color) => stack.filter((it) => apart(it, color) < 2).length;
  assert(Math.abs(lines([204, 51, 51]) / lines([51, 51, 204]) - 3) < 0.7);
  await screen.page.fill("#search", "rare");
  const near = await screen.pixels((await screen.across(0.75)) - 10, state.y - 30, 20, 60);
  assert(near.filter((it) => apart(it, [51, 204, 51]) < 2).length > 5);
  assert.equal((await screen.column(await screen.across(0.7461)))[0].title, "rare");
  await screen.page.keyboard.press("Enter");
  await screen.assertWindow(30_002, 30_005);
  assert.equal(await screen.text("#aggregated"), "");
  assert.equal(await screen.text("#notices"), "");
});

test("rows thinner than a pixel blend their colours by time", async (t) => {
  const paje = ranks(1200).add("value", "a", "S", "a", "0.8 0.2 0.2");
  paje.add("value", "b", "S", "b", "0.2 0.2 0.8");
  for (let rank = 0; rank < 1200; rank++) {
    paje.state("S", `r${rank}`, rank % 4 ? "a" : "b", 0, 1).state("S", `r${rank}`, "b", 2, 3);
  }
  const screen = await openTrace(t, paje);
  const mean = async (share) => {
    const colors = await screen.pixels(await screen.across(share), 100, 1, 300);
    return [0, 1, 2].map((part) => colors.reduce((sum, it) => sum + it[part], 0) / colors.length);
  };
  assert(apart(await mean(0.2), [166, 51, 89]) < 6);
  assert.deepEqual(
    [await mean(0.55), await mean(0.9)],
    [
      [255, 255, 255],
      [51, 51, 204],
    ],
  );
});

test("an aggregate is drawn as shares of its lane, with no order in time", async (t) => {
  const paje = ranks(1)
    .add("value", "a", "S", "a", "0.8 0.2 0.2")
    .add("value", "b", "S", "b", "0.2 0.2 0.8");
  for (let at = 0; at < 4096; at += 4) {
    paje.state("S", "r0", "a", at, at + 3).state("S", "r0", "b", at + 3, at + 4);
  }
  const screen = await openTrace(t, paje, "--max-items", "100");
  await screen.show(1100, 1110);
  const met = await screen.at(1105);
  assert.deepEqual(titles(met), ["a", "b"]);
  const stack = await screen.pixels(met[0].x, met[0].y - 30, 1, 60);
  const lines = (color) => stack.filter((it) => apart(it, color) < 2).length;
  assert(Math.abs(lines([204, 51, 51]) / lines([51, 51, 204]) - 3) < 0.7);
});

test("a thousand rows fit, scroll, and are found by name", async (t) => {
  const screen = await openTrace(t, ring(1000, 3));
  assert.match(await screen.text("#aggregated"), /rows blended, [\d,]+ of 3,000 arrows drawn/);
  assert.match(await screen.text("#matrix-scale"), /Aggregated: 13 containers/);
  await screen.page.click("#fit");
  const rows = async () => titles(await screen.column(40));
  assert.deepEqual((await rows()).slice(9, 12), ["rank-9", "rank-10", "rank-11"]);
  assert.doesNotMatch(await screen.text("#aggregated"), /rows|arrows/);
  await screen.drag([500, 400], [500, 180]);
  assert.equal((await rows()).at(1), "rank-10");
  const few = (await rows()).length;
  await screen.page.keyboard.press("p");
  await screen.painted();
  assert((await rows()).length > few + 10);
  await screen.page.evaluate(() => document.getElementById("scrollbar").scrollTo(0, 1e6));
  await screen.painted();
  assert.equal((await rows()).at(-1), "rank-999");
  await screen.page.fill("#search", "rank-567");
  await screen.page.keyboard.press("Enter");
  assert((await rows()).includes("rank-567"));
});

test("past the limit the page is aggregated, and says how to cut a part", async (t) => {
  const { path, stderr } = shared.session.write(
    "long.trace",
    `${ring(2, 1000)}`,
    "--max-items",
    "500",
  );
  const screen = await open(t, path);
  const notice = await screen.text("#notices");
  assert.match(notice, /aggregates states within .* and links within .* --from/);
  assert(stderr.includes(notice));
  assert.match((await screen.at(0.5))[0].Aggregated, /^stands for \d+/);
  assert.match(
    await screen.page.locator(".entry", { hasText: "pack" }).textContent(),
    /2,000×100 ms/,
  );
  await screen.page.fill("#search", "pack");
  assert.equal(await screen.text("#matches"), "2,000 matches");
  await screen.page.keyboard.press("Enter");
  assert.match(await screen.text("#matches"), /^1–\d+ of 2,000$/);

  await screen.page.click("#tab-durations");
  await screen.page.selectOption("[name=state]", "pack");
  assert.match(await screen.text(".chart"), /2,000 calls · median 50\.\d+ µs/);
  assert.equal((await screen.table("Slowest calls"))[0].Duration, "50 µs");
  await screen.page.click("#select-view");
  assert.match(await screen.text(".warning"), /^Aggregated calls count at their mean/);
});
