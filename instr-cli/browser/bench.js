// Frame times of large pages: `INSTR=target/release/instr node instr-cli/browser/bench.js [TRACE]...`

import { statSync } from "node:fs";
import { basename } from "node:path";
import { Session } from "./session.js";
import { ring } from "./traces.js";

/** Runs in the page: zooms in 4,000 times and out again, and times each frame's work. */
async function timeFrames() {
  const canvas = document.getElementById("timeline");
  const frame = () => new Promise(requestAnimationFrame);
  const times = [];
  for (let step = 0; step < 120; step++) {
    await frame();
    const deltaY = step < 60 ? -48 : 48;
    // These two callbacks run just before the page's own, and just after it.
    const before = new Promise((done) => requestAnimationFrame(() => done(performance.now())));
    canvas.dispatchEvent(new WheelEvent("wheel", { deltaY, clientX: 600, clientY: 300 }));
    await frame();
    // Reading a pixel makes the browser finish its drawing.
    await createImageBitmap(canvas, 0, 0, 1, 1);
    times.push(performance.now() - (await before));
  }
  return times.sort((a, b) => a - b);
}

const session = await Session.start();
const cases = [
  ["4 rows, 1 M states, 250 k links", () => session.write("few.trace", `${ring(4, 62_500)}`)],
  ["1,000 rows, 1 M states, 250 k links", () => session.write("many.trace", `${ring(1000, 250)}`)],
  ...process.argv.slice(2).map((trace) => [basename(trace), () => session.view(trace)]),
];
const table = {};
for (const [name, write] of cases) {
  const { path } = write();
  const started = performance.now();
  const { page, faults } = await session.open(path);
  const opens = performance.now() - started;
  if ((await page.getAttribute("#fit", "aria-pressed")) === "false") await page.click("#fit");
  const times = await page.evaluate(timeFrames);
  if (faults.length > 0) throw new Error(faults[0]);
  const frameAt = (share) => Number(times[Math.floor(share * (times.length - 1))].toFixed(1));
  table[name] = {
    "page, MB": Number((statSync(path).size / 1e6).toFixed(2)),
    "opens, ms": Math.round(opens),
    "median frame, ms": frameAt(0.5),
    "95th, ms": frameAt(0.95),
    "worst, ms": frameAt(1),
  };
}
console.table(table);
await session.end();
