// The search, and the panels of the first screen.

import assert from "node:assert/strict";
import { test } from "node:test";
import { apart, open, openTrace, pick } from "../fixture.js";
import { named, titles } from "../screen.js";
import { ranks, ring } from "../traces.js";

test("a search counts its matches, dims the rest, and steps through them", async (t) => {
  const screen = await open(t);
  const { page } = screen;
  const [solve, factor] = await screen.at(1.9);
  const colors = async () => [await screen.colorOf(solve), await screen.colorOf(factor)];
  const plain = await colors();
  await page.keyboard.press("/");
  await page.keyboard.type("FACT");
  assert.equal(await screen.text("#matches"), "2 matches");
  const searched = await colors();
  assert(apart(searched[0], plain[0]) > 100);
  assert.deepEqual(searched[1], plain[1]);
  await page.keyboard.press("Enter");
  await screen.assertWindow(0, 3);
  await page.click("#next");
  assert.equal(await screen.text("#matches"), "2 of 2");
  await screen.assertWindow(4.5, 6);
  await page.click("#previous");
  await screen.assertWindow(0, 3);
  const counts = {
    "note=first": "1 match",
    "rank-": "2 matches",
    retry: "1 match",
    ".*": "0 matches",
  };
  for (const [text, count] of Object.entries(counts)) {
    await page.fill("#search", text);
    assert.equal(await screen.text("#matches"), count);
  }
  await page.keyboard.press("Escape");
  await page.keyboard.press("0");
  assert.deepEqual(await colors(), plain);
});

test("the legend has each value's total, and hides or finds it", async (t) => {
  const screen = await open(t);
  const entry = screen.page.locator(".entry", { hasText: "factor" });
  assert.equal(await entry.textContent(), "factor2×1.5 s");
  await entry.locator("button").click();
  assert.equal(await screen.text("#matches"), "2 matches");
  await entry.locator("input").uncheck();
  assert.equal(await screen.text("#matches"), "0 matches");
  assert.deepEqual(titles(await screen.at(1.5)), ["solve", "assemble", "queue"]);
});

test("a finding leads to its call and explains it, and the critical path is drawn", async (t) => {
  const screen = await open(t);
  const { y } = named(await screen.at(1.5), "solve");
  const x = await screen.across(0.3);
  const hasPath = async () =>
    (await screen.pixels(x, y, 1, 150)).some((it) => apart(it, [232, 89, 12]) < 5);
  assert(!(await hasPath()));
  await screen.page.click("#path");
  assert(await hasPath());

  await screen.page
    .locator("button.finding", { hasText: /late sender/i })
    .first()
    .click();
  const [start, end] = await screen.window();
  assert(start > 0.5 && start <= 4 && end >= 6, `${start} to ${end}`);
  const middle = named(await screen.column(await screen.across(0.5)), "MPI_Recv");
  assert.equal(middle.Container, "rank-1");
  const caption = "rank-1 waits 2 s in MPI_Recv for rank-0 to send (late sender).";
  assert.equal(await screen.text("#caption"), caption);
  assert(await screen.page.isVisible("#caption"));
  assert.deepEqual(pick(await screen.pinned(), "title", "Start", "End"), [
    "MPI_Recv",
    "4 s",
    "7 s",
  ]);
});

test("the matrix has senders as rows, and a cell finds its messages", async (t) => {
  const screen = await openTrace(t, ring(4, 5));
  const matrix = screen.page.locator("#matrix");
  const cell = ((await matrix.boundingBox()).width - 58) / 4;
  const at = (from, to) => ({
    position: { x: 56 + (to + 0.5) * cell, y: 56 + (from + 0.5) * cell },
  });
  await matrix.hover(at(2, 1));
  assert.equal(await screen.text("#tooltip"), "rank-2 → rank-1Messages0Size0 B");
  await matrix.hover(at(1, 2));
  assert.equal(await screen.text("#tooltip"), "rank-1 → rank-2Messages5Size10.24 kB");
  await matrix.click(at(1, 2));
  assert.equal(await screen.text("#matches"), "5 matches");
  const edited = {
    "rank-1 → rank-3": 0,
    "rank-2 -> rank-3": 5,
    "→ rank-0": 5,
    "rank-0 … rank-2 →": 15,
  };
  for (const [text, count] of Object.entries(edited)) {
    await screen.page.fill("#search", text);
    assert.equal(await screen.text("#matches"), `${count} matches`, text);
  }
  const scale = "Most: rank-3 → rank-0, 20.48 kB. Palest: 5.12 kB.";
  assert.equal(await screen.text("#matrix-scale"), scale);
  await screen.page.selectOption("#measure", "messages");
  assert.equal(await screen.text("#matrix-scale"), "Each pair has 5 messages.");
});

test("the finding about the critical path shows the path, at the state that it names", async (t) => {
  const screen = await open(t);
  await screen.page.getByLabel("Show solve").uncheck();
  const finding = screen.page.locator("button.finding", { hasText: "The critical path" });
  assert.equal(await finding.locator("strong").first().textContent(), "solve");
  await finding.click();
  assert.equal(await screen.page.getAttribute("#path", "aria-pressed"), "true");
  assert.equal(await screen.text("#caption"), "rank-0 spends 6 s in solve.");
  assert(await screen.page.getByLabel("Show solve").isChecked());
});

test("stepping keeps its place when a value is hidden and shown again", async (t) => {
  const screen = await openTrace(t, ring(2, 20));
  const { page } = screen;
  await page.fill("#search", "pack");
  for (let step = 0; step < 4; step++) await page.keyboard.press("Enter");
  for (const name of ["compute", "pack"]) {
    await page.getByLabel(`Show ${name}`).uncheck();
    await page.getByLabel(`Show ${name}`).check();
  }
  await page.click("#next");
  assert.equal(await screen.text("#matches"), "5 of 40");

  // The tooltip follows what moves under a resting pointer.
  const { x, y } = named(await screen.column(await screen.across(0.5)), "pack");
  await page.mouse.move(x, y);
  const before = await screen.text("#tooltip");
  await page.dispatchEvent("#next", "click");
  await page.dispatchEvent("#next", "click");
  await screen.painted();
  assert((await page.isHidden("#tooltip")) || (await screen.text("#tooltip")) !== before);
});

test("the legend counts a recursive state once, and tells MPI's calls apart", async (t) => {
  const paje = ranks(1);
  const greens = ["MPI_Init", "MPI_Reduce", "MPI_Finalize"].map((name) => [name, "0 1 0"]);
  const calls = [...greens, ["MPI_Test", "0.8 0.1 0.1"], ["MPI_Testany", "0.8 0.15 0.1"]];
  for (const [name, color] of calls) paje.add("value", name, "M", name, color);
  for (let depth = 0; depth < 10; depth++) paje.add("push", 0, "S", "r0", "rec");
  for (let depth = 0; depth < 10; depth++) paje.add("pop", 1, "S", "r0");
  calls.forEach(([name], at) => paje.state("M", "r0", name, 1 + at, 2 + at));
  const { page } = await openTrace(t, paje);
  assert.equal(await page.locator(".entry", { hasText: "rec" }).textContent(), "rec10×1 s");
  const read = (boxes) => boxes.map((box) => box.style.color.match(/\d+/g).map(Number));
  const colors = await page.locator("#legend .swatch").evaluateAll(read);
  assert.equal(colors.length, 6);
  for (const [at, color] of colors.entries()) {
    for (const other of colors.slice(at + 1)) assert(apart(color, other) > 70, `${color} ${other}`);
  }
});
