// `instr view --serve`: a page that came with aggregates must show what a page with every mark does.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { KINDS, marksIn, unpackMarks } from "../../src/page/script/data/marks.js";
import { spliceMarks } from "../../src/page/script/data/splice.js";
import { loadTrace } from "../../src/page/script/data/trace.js";
import { open, pick, shared } from "../fixture.js";
import { named } from "../screen.js";
import { pipeline } from "../traces.js";

const save = () => shared.session.save("pipeline.trace", pipeline(3, 600));
const waitFor = (screen, selector, text) =>
  screen.page.locator(selector, { hasText: text }).waitFor();

test("a served page fetches the calls in view, behind a finding, and on the way to a cause", async (t) => {
  const { address, stop } = await shared.session.serve(t, save(), "--max-items", "100");
  const screen = await open(t, address, { hash: "#time=41.9,42.3" });
  const { page } = screen;
  assert.equal(await screen.text("#notices"), "");
  await page.waitForFunction(() => !document.getElementById("aggregated").textContent);
  const met = await screen.at(42.05);
  assert.deepEqual(pick(named(met, "step"), "Start", "End", "Note"), [
    "42 s",
    "42.1 s",
    "round-42",
  ]);
  assert.equal(named(met, "MPI_Recv")["Waits for"], "rank-0 (late sender)");
  assert.equal(named(met, "queue").Value, "2");

  await page.locator("button.finding", { hasText: "late sender" }).click();
  await waitFor(screen, "#caption", "rank-2 waits 500 ms in MPI_Recv for rank-1 to send");
  await screen.press("r");
  await waitFor(
    screen,
    "#caption",
    /^Root cause: rank-0 spends 490 ms longer in refine.*2 waits\.$/,
  );
  await screen.address(/pin=1,300.01,/);
  await screen.reload();
  await waitFor(screen, "#pinned h2", "refine");

  await page.fill("#search", "refine");
  for (const start of ["450.01 s", "10 ms", "150.01 s", "300.01 s"]) {
    await screen.press("Enter");
    await waitFor(screen, "#pinned dl", `Start${start}`);
    assert.match(await screen.text("#matches"), / of 4$/);
  }

  await page.evaluate(() => (location.hash = "#tab=states&stretch=500,510&time=0,1"));
  await waitFor(screen, "#tab-panel tr", /^solve101\.23 s/);
  await page.locator(".warning").waitFor({ state: "detached" });

  await stop();
  await screen.show(200, 201);
  await waitFor(screen, "#aggregated", "The server doesn't answer.");
  await page.goto("about:blank");
  for (const fault of screen.faults.splice(0)) assert.match(fault, /net::ERR_/);
});

test("fetched parts fit into the aggregates, whatever their order", async (t) => {
  const trace = save();
  const { address } = await shared.session.serve(t, trace, "--max-items", "100");
  const load = (html) => loadTrace(/id="trace">(.*)<\/script>/.exec(html)[1]);
  const served = await load(await (await fetch(address)).text());
  const whole = await load(readFileSync(shared.session.view(trace).path, "utf8"));
  assert(whole.isExact && !served.isExact);
  const list = (marks, { start, end, rows }) =>
    KINDS.flatMap((kind) => {
      const tracks = marks[kind].tracks.filter(
        (it) => rows.has(it.container) || rows.has(it.target),
      );
      const { starts, ends, values, extras, merged, levels } = marks[kind];
      const isSpan = kind !== "links";
      const within = [...marksIn(tracks, start, end)].filter(
        ({ index }) => isSpan || (starts[index] >= start && starts[index] <= end),
      );
      // The last level's end, and an aggregate that is cut at the edge, lie outside the part.
      const inside = within.filter(
        ({ index }) => !merged[index] || (ends[index] > start && starts[index] < end),
      );
      return inside.map(({ index }) => {
        const { name } = marks.values[values[index]];
        const last = kind === "variables" ? levels[index] : ends[index];
        return [kind, name, starts[index], last, marks.extras[extras[index]]].join();
      });
    }).sort();

  const parts = [];
  for (let step = 1; step <= 12; step++) {
    const start = ((step * 331.37) % 590) + (step % 2) * 0.06;
    const rows = [[1, 2, 3], [2], [1, 2]][step % 3];
    const part = { start, end: start + ((step * 13.9) % 70), rows: new Set(rows) };
    const query = `from=${part.start}&to=${part.end}&rows=${rows[0]}-${rows.at(-1)}`;
    spliceMarks(served, unpackMarks(await (await fetch(`${address}marks?${query}`)).json()), part);
    parts.push(part);
  }
  for (const part of parts) {
    assert(list(whole, part).length > 0);
    assert.deepEqual(list(served, part), list(whole, part));
  }
  for (const { table, first, last } of [...served.states.tracks, ...served.waits.tracks]) {
    for (let index = first + 1; index < last; index++) {
      assert(table.ends[index - 1] <= table.starts[index] + 1e-9, `${table.starts[index]}`);
    }
  }
});
