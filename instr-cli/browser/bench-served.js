// Browses large traces through `instr view --serve`, on Linux:
// `INSTR=target/release/instr node instr-cli/browser/bench-served.js TRACE...`

import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { Screen } from "./screen.js";
import { Session } from "./session.js";

const session = await Session.start();
session.page.setDefaultTimeout(600_000);
const table = {};
for (const trace of process.argv.slice(2)) {
  const started = performance.now();
  const seconds = (since) => Number(((performance.now() - since) / 1000).toFixed(2));
  const { address, pid, stop } = await session.serve(
    { after: (stop) => process.on("exit", stop) },
    trace,
  );
  const serves = seconds(started);
  const { page, faults } = await session.open(address);
  const screen = new Screen(page, faults);
  const [start, end] = await screen.window();
  const firstPicture = seconds(started);
  const windows = [];
  for (const share of [0.1, 0.3, 0.5, 0.7, 0.9]) {
    const [from, to] = [share, share + 0.001].map((it) => start + it * (end - start));
    const asked = performance.now();
    await page.evaluate((hash) => (location.hash = hash), `#time=${from},${to}&rows=1`);
    await screen.painted();
    await page.waitForFunction(
      () => !/merged|Fetching/.test(document.getElementById("aggregated").textContent),
    );
    windows.push(seconds(asked));
  }
  if (faults.length > 0) throw new Error(faults[0]);
  const [, kilobytes] = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"));
  table[basename(trace)] = {
    "serves after, s": serves,
    "first picture, s": firstPicture,
    "median window, s": windows.sort((a, b) => a - b)[2],
    "peak, MB": Math.round(kilobytes * 0.001024),
  };
  await stop();
}
console.table(table);
await session.end();
