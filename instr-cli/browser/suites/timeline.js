// What the timeline draws, and what the pointer finds there.

import assert from "node:assert/strict";
import { test } from "node:test";
import { apart, open, openTrace, pick, shared } from "../fixture.js";
import { named, titles } from "../screen.js";
import { Paje, ranks } from "../traces.js";

test("hovering tells of states, events, variables, arrows and containers", async (t) => {
  const screen = await open(t);
  assert.equal(await screen.text("#counts"), "10 s · 2 containers · 8 states · 1 link · 1 event");
  const early = await screen.at(1.5);
  assert.deepEqual(titles(early), ["solve", "factor", "assemble", "queue"]);
  assert.deepEqual(pick(early[0], "Container", "Type", "Note"), ["rank-0", "Phase", "first try"]);
  assert.deepEqual(pick(early[1], "Start", "End", "Duration"), ["1 s", "2 s", "1 s"]);
  assert.deepEqual(pick(early[3], "Value", "End"), ["3", "5 s"]);
  assert.equal(named(await screen.at(8), "queue").Value, "12");
  assert.equal(named(await screen.at(3.03), "retry").Time, "3 s");
  const arrow = named(await screen.at(6.7), "PTP");
  assert.deepEqual(pick(arrow, "From", "To", "Size"), ["rank-0", "rank-1", "4096 (4.096 kB)"]);
  assert.deepEqual(titles(await screen.column(40)), ["rank-0", "rank-1"]);
  assert.equal(await screen.text("#aggregated"), "");

  await screen.page.mouse.move(early[1].x, early[1].y);
  assert.match(await screen.page.innerText("#tooltip"), /^factor/);
  await screen.page.mouse.move(5, 5);
  assert(await screen.page.isHidden("#tooltip"));
});

test("the wheel zooms about the pointer, and dragging and keys pan", async (t) => {
  const screen = await open(t);
  const { mouse, keyboard } = screen.page;
  const [quarter, half] = [await screen.across(0.25), await screen.across(0.5)];
  await screen.assertWindow(0, 10);
  await mouse.move(quarter, 300);
  await mouse.wheel(0, -240);
  await screen.page.waitForFunction(() => document.getElementById("from").value !== "0 s");
  await screen.assertWindow(1.19, 6.27);
  await screen.drag([half, 300], [quarter, 300]);
  await screen.assertWindow(2.46, 7.54);
  assert.equal(named(await screen.column(await screen.across(0.55)), "factor").Start, "5 s");
  await keyboard.press("ArrowLeft");
  await screen.assertWindow(1.83, 6.91);
  await keyboard.press("+");
  await screen.assertWindow(2.67, 6.06);
  await keyboard.press("0");
  await screen.assertWindow(0, 10);
  await screen.drag([quarter, 52], [half, 52]);
  await screen.assertWindow(2.46, 5);
  await screen.page.click("#zoom-out");
  await screen.assertWindow(1.83, 5.64);
});

test("colours are the trace's or far apart, and captions are readable in both themes", async (t) => {
  const screen = await open(t, shared.small, { colorScheme: "dark" });
  const [early, late] = [await screen.at(1.9), await screen.at(8.8)];
  const [solve, tidy] = [named(early, "solve"), named(late, "tidy")];
  const blank = { x: early[0].x, y: 400 };
  assert(apart(await screen.colorOf(blank), [0, 0, 0]) < 80);
  assert.deepEqual(await screen.colorOf(tidy), [255, 255, 204]);
  await screen.page.click("#theme");
  assert.deepEqual(await screen.colorOf(blank), [255, 255, 255]);
  assert.deepEqual(await screen.colorOf(solve), [26, 51, 102]);

  const caption = async (share, { y }) => screen.pixels(await screen.across(share), y - 4, 30, 8);
  assert((await caption(0.012, solve)).some((it) => apart(it, [255, 255, 255]) < 90));
  assert((await caption(0.7, tidy)).some((it) => apart(it, [0, 0, 0]) < 90));
  const plain = [named(early, "factor"), named(early, "assemble"), named(late, "output")];
  const colors = await Promise.all(plain.map((details) => screen.colorOf(details)));
  colors.forEach((color, index) => assert(apart(color, colors.at(index - 1)) > 60));
});

test("a folded container sums up its contents, and a search unfolds it", async (t) => {
  const paje = new Paje()
    .add("containerType", "H", 0, "Host")
    .add("containerType", "W", "H", "Worker");
  paje.add("stateType", "S", "W", "Phase").add("variableType", "V", "H", "speed");
  paje
    .add("create", 0, "a", "H", 0, "a")
    .add("create", 0, "b", "H", 0, "b")
    .add("set", 0, "V", "a", 1e9);
  paje.add("create", 1, "w", "W", "a", "w").state("S", "w", "work", 1, 2);
  const screen = await openTrace(t, paje);
  const [host, worker] = await screen.column(40);
  assert.deepEqual([host.speed, worker.In, worker.Start], ["1000000000", "a", "1 s"]);
  const color = await screen.colorOf(named(await screen.at(1.9), "work"));
  await screen.page.mouse.click(host.x, host.y);
  assert.deepEqual(titles(await screen.column(40)), ["a", "b"]);
  const summary = named(await screen.at(1.9), "Inside a");
  assert.equal(summary.work, "1 of 1");
  assert.deepEqual(await screen.colorOf(summary), color);
  await screen.page.fill("#search", "work");
  await screen.page.keyboard.press("Enter");
  assert.deepEqual(titles(await screen.column(40)), ["a", "w", "b"]);
});

test("times far from zero, negative or tiny keep their digits", async (t) => {
  const cases = [
    ["1700000000.000001", "1700000000.000004", "1700000000.000001 s", "3 µs"],
    ["-2.5", "-1", "-2.5 s", "1.5 s"],
    ["1e-12", "4e-12", "1 ps", "3 ps"],
    ["7", "7", "7 s", "0 s"],
    ["1", "40705", "1 s", "40704 s"],
    ["1e25", "3e25", "1e+25 s", "2e+25 s"],
  ];
  for (const [start, end, ...shown] of cases) {
    const screen = await openTrace(t, ranks(1, start).state("S", "r0", "work", start, end));
    await screen.page.fill("#search", "work");
    await screen.page.keyboard.press("Enter");
    const [state] = await screen.column(await screen.across(0.5));
    assert.deepEqual(pick(state, "Start", "Duration"), shown);
  }
});

test("a variable that is not a number leaves a gap", async (t) => {
  const paje = ranks(1);
  [-4, "nan", "inf", 8, 0].forEach((level, time) => paje.add("set", time, "V", "r0", level));
  const screen = await openTrace(t, paje);
  assert.deepEqual(pick((await screen.at(0.5))[0], "Value", "Scale"), ["-4", "-4 to 8"]);
  assert.deepEqual(await screen.colorOf((await screen.at(2.3))[0]), [255, 255, 255]);
});

test("a use is drawn as a share of its capacity", async (t) => {
  const screen = await open(t, shared.session.view("tests/samples/platform.trace").path);
  const uses = (await screen.at(0.17, 130)).filter(({ title }) => title === "bandwidth_used");
  assert.deepEqual(
    uses.map(({ Use }) => Use),
    ["9.7 %", "97 %"],
  );
  const [low, high] = await Promise.all(uses.map((use) => screen.colorOf(use)));
  assert(apart(low, [255, 255, 255]) < 40 && apart(high, low) > 80, `${low} ${high}`);
});

test("a narrow window keeps every control within reach", async (t) => {
  const screen = await open(t);
  const { page } = screen;
  await page.locator("button.finding").first().click();
  for (const width of [640, 400]) {
    await page.setViewportSize({ width, height: 700 });
    await screen.painted();
    const cutOff = await page.evaluate(() =>
      [...document.querySelectorAll("button, input, select, canvas")]
        .filter((it) => it.checkVisibility())
        .filter((it) => it.getBoundingClientRect().right > innerWidth + 0.5)
        .map((it) => it.id || it.textContent),
    );
    assert.deepEqual(cutOff, [], `${width}`);
    await page.locator("#matrix").click();
  }
});
