// The address holds the place: reloading, Back and shared links.

import assert from "node:assert/strict";
import { test } from "node:test";
import { open, pick, shared } from "../fixture.js";

test("a shared address shows the same view, search, selection and panel", async (t) => {
  const screen = await open(t);
  const { page } = screen;
  assert.equal(await screen.address(/^/), "");
  await page.fill("#search", "factor");
  await screen.press("Enter", "Enter");
  await page.getByLabel("Show tidy").uncheck();
  await screen.show("4500 ms", 5.75);
  await page.click("#tab-states");
  await page.click("#select-view");
  const hash = await screen.address(/stretch=/);

  for (const load of [() => screen.reload(), () => open(t, shared.small, { hash })]) {
    await load();
    await screen.assertWindow(4.5, 5.75);
    assert.equal(await screen.text("#matches"), "2 of 2");
    assert.deepEqual(pick(await screen.pinned(), "title", "Start"), ["factor", "5 s"]);
    assert.equal(await screen.text("#scope"), "4.5 s to 5.75 s");
    assert.equal((await screen.table("States"))[0].State, "MPI_Recv");
    assert(!(await screen.page.getByLabel("Show tidy").isChecked()));
  }
});

test("Back returns to the previous place, and Forward leaves it again", async (t) => {
  const screen = await open(t);
  const { page } = screen;
  await screen.press("+");
  await screen.address(/time=/);
  await page.locator("button.finding", { hasText: "late sender" }).click();
  await screen.address(/pin=/);
  const found = await screen.window();
  await page.goBack();
  await screen.assertWindow(1.61, 8.39);
  assert.equal(await screen.pinned(), null);
  await page.goBack();
  await screen.assertWindow(0, 10);
  await page.goForward();
  await page.goForward();
  await screen.assertWindow(...found);
  assert.equal((await screen.pinned()).title, "MPI_Recv");
});

test("an address or a typed time that makes no sense is ignored", async (t) => {
  const hash = "#time=9,1&pin=77,0,1&rows=-1&top=x&fold=5&hide=1e9&run=3&tab=%3Cb%3E&stretch=1&%";
  const screen = await open(t, shared.small, { hash });
  await screen.assertWindow(0, 10);
  assert(await screen.page.isVisible("#findings"));
  await screen.page.evaluate(() => (location.hash = "#time=2,3&pin=1,1,2,0,1,9"));
  await screen.page.waitForSelector("#pinned");
  await screen.assertWindow(2, 3);
  for (const text of ["soon", "50 s"]) {
    await screen.page.fill("#from", text);
    await screen.press("Enter");
    const message = await screen.page.locator("#from").evaluate((it) => it.validationMessage);
    assert.equal(message, "Type a time between 0 s and 10 s.");
  }
  await screen.press("Tab");
  await screen.assertWindow(2, 3);
});
