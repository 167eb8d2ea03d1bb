// The page without a mouse.

import assert from "node:assert/strict";
import { test } from "node:test";
import { open, openTrace, pick } from "../fixture.js";
import { titles } from "../screen.js";
import { Paje } from "../traces.js";

/** Presses Tab until a control has the focus. Each on the way must have a name and show the focus. */
async function tabTo({ page }, selector) {
  for (let step = 0; step < 60; step++) {
    await page.keyboard.press("Tab");
    const control = await page.evaluate((selector) => {
      const it = document.activeElement;
      const name = it.ariaLabel || it.labels?.[0]?.textContent || it.textContent;
      const isSound =
        it === document.body || (name && getComputedStyle(it).outlineStyle !== "none");
      return { isSound, isWanted: it.matches(selector), html: it.outerHTML.slice(0, 80) };
    }, selector);
    assert(control.isSound, control.html);
    if (control.isWanted) return;
  }
  assert.fail(`Tab never reaches ${selector}`);
}

test("the keyboard reaches calls, their causes, the matrix and the tabs", async (t) => {
  const screen = await open(t);
  const pinned = async () => pick(await screen.pinned(), "title", "Start");
  await tabTo(screen, "#timeline");
  assert(await screen.page.isVisible("#hint"));
  await screen.press("Enter", "ArrowDown");
  assert.deepEqual(await pinned(), ["factor", "1 s"]);
  await screen.press("ArrowRight");
  assert.deepEqual(await pinned(), ["factor", "5 s"]);
  await screen.press("ArrowDown", "ArrowDown", "ArrowDown");
  assert.deepEqual(await pinned(), ["MPI_Recv", "4 s"]);
  assert.match(await screen.text("#announcement"), /^MPI_Recv\. rank-1 waits 2 s/);
  await screen.press("g");
  assert.deepEqual(await pinned(), ["MPI_Send", "6 s"]);
  await screen.press("Escape", "0", "+");

  const window = await screen.window();
  await tabTo(screen, "#measure");
  await screen.press("ArrowDown");
  assert.equal(await screen.page.inputValue("#measure"), "messages");
  await tabTo(screen, "#matrix");
  await screen.press("ArrowLeft");
  assert.match(await screen.text("#announcement"), /^rank-0 → rank-0: Messages 0/);
  await screen.press("ArrowRight", "Enter");
  assert.equal(await screen.text("#matches"), "1 match");
  await tabTo(screen, "[role=tab]");
  await screen.press("ArrowRight", "ArrowRight", "Enter");
  await tabTo(screen, ".frame");
  await screen.press("ArrowDown", "ArrowDown");
  assert.match(await screen.text("#tooltip"), /^factorTotal1.5 s/);
  assert.deepEqual(await screen.window(), window);
});

test("the keyboard folds a row", async (t) => {
  const paje = new Paje()
    .add("containerType", "H", 0, "Host")
    .add("containerType", "W", "H", "Worker");
  paje.add("stateType", "S", "W", "Phase").add("create", 0, "a", "H", 0, "a");
  paje.add("create", 0, "w", "W", "a", "w").state("S", "w", "work", 1, 2);
  const screen = await openTrace(t, paje);
  await screen.press("Enter", "Enter");
  assert.deepEqual(titles(await screen.column(40)), ["a"]);
  await screen.press("ArrowRight", "ArrowDown");
  assert.equal((await screen.pinned()).title, "work");
});

test("Escape ends one thing at a time", async (t) => {
  const screen = await open(t);
  const { page } = screen;
  await page.fill("#search", "factor");
  await page.getByRole("button", { name: "Mouse and keys" }).click();
  await screen.press("Escape");
  assert(await page.isHidden("#help"));
  await page.mouse.move(300, 52);
  await page.mouse.down();
  await page.mouse.move(600, 52, { steps: 2 });
  await screen.press("Escape");
  await page.mouse.up();
  await screen.assertWindow(0, 10);
  assert.equal(await screen.text("#matches"), "2 matches");
  await page.click("#next");
  await screen.press("Escape");
  assert.deepEqual([await screen.pinned(), await screen.text("#matches")], [null, "2 matches"]);
  await screen.press("Escape");
  assert.equal(await screen.text("#matches"), "");
});
