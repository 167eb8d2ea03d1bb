// Fails unless each trace's page draws and can be zoomed: `node browser/open.js TRACE...`

import assert from "node:assert/strict";
import { Screen } from "./screen.js";
import { Session } from "./session.js";

const session = await Session.start();
try {
  for (const trace of process.argv.slice(2)) {
    const { page, faults } = await session.open(session.view(trace).path);
    const screen = new Screen(page, faults);
    const steps = [await screen.text("#counts"), await screen.text("#window")];
    for (const key of "f++") await page.keyboard.press(key);
    for (const finding of await page.locator("button.finding").all()) {
      await finding.dispatchEvent("click");
      steps.push(await screen.text("#window"));
    }
    steps.push(await screen.text("#window"), await screen.text("#legend"));
    assert.doesNotMatch(steps.join(), /NaN|undefined/, trace);
    assert.deepEqual(faults, [], trace);
    console.log(`${trace}: ${steps[0]}`);
    await page.close();
  }
} finally {
  await session.end();
}
