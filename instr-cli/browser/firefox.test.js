// A short tour of the page in Firefox, which is driven over WebDriver BiDi.

import assert from "node:assert/strict";
import { test } from "node:test";
import playwright from "playwright-core";
import { Screen, named } from "./screen.js";
import { Session, findBrowser } from "./session.js";
import { chainOfWaits } from "./traces.js";

test("a finding, its root cause, the panels and the address work in Firefox", async (t) => {
  const executablePath = findBrowser("FIREFOX", "firefox-esr", "firefox");
  // Playwright's `firefox` needs its own build of that browser.
  const session = await Session.start(() => playwright._bidiFirefox.launch({ executablePath }));
  try {
    const screen = await Screen.open(t, session, session.write("run.trace", chainOfWaits()).path);
    const { page } = screen;
    const solve = named(await screen.at(2.5), "solve");
    assert.notDeepEqual(await screen.colorOf(solve), [255, 255, 255]);
    await page.locator("button.finding", { hasText: "late sender" }).click();
    await screen.press("r");
    assert.match(await screen.text("#caption"), /^Root cause: rank-0 spends 5 s longer in solve/);
    await page.click("#tab-flames");
    await screen.address(/tab=flames/);
    await screen.reload();
    assert.equal((await screen.pinned()).title, "solve");
    assert.match(await screen.text(".flames"), /solve · 5 s/);
  } finally {
    await session.end();
  }
});
