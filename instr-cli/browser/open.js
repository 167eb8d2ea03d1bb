// Fails unless each trace's page draws, can be zoomed, and shows every tab: `node browser/open.js TRACE...`

import assert from "node:assert/strict";
import { Screen } from "./screen.js";
import { Session } from "./session.js";

const session = await Session.start();
try {
  for (const trace of process.argv.slice(2)) {
    const { page, faults } = await session.open(session.view(trace).path);
    const screen = new Screen(page, faults);
    const steps = [await screen.text("#counts"), await screen.window()];
    for (const key of "f++") await page.keyboard.press(key);
    for (const finding of await page.locator("button.finding").all()) {
      await finding.dispatchEvent("click");
      steps.push(await screen.window(), await screen.text("#lower"));
    }
    await page.keyboard.press("m");
    for (const tab of await page.getByRole("tab").all()) {
      await tab.dispatchEvent("click");
      steps.push(await screen.text("#lower"));
    }
    assert.doesNotMatch(steps.join(), /NaN|undefined/, trace);
    assert.deepEqual(faults, [], trace);
    console.log(`${trace}: ${steps[0]}`);
  }
} finally {
  await session.end();
}
