// The table of states, the flame graph, the histogram, and two runs on one page.

import assert from "node:assert/strict";
import { test } from "node:test";
import { formatDuration } from "../../src/page/script/format.js";
import { open, openTrace, pick, shared } from "../fixture.js";
import { chainOfWaits, lateSender, lockedOut, ranks } from "../traces.js";

test("the table of states is sorted, and covers the run or a stretch", async (t) => {
  const screen = await open(t);
  const { page } = screen;
  const states = async (...titles) =>
    (await screen.table("States")).map((row) => pick(row, ...titles));
  await page.click("#tab-states");
  assert.deepEqual((await states("State", "Calls", "Self", "Total"))[0], [
    "solve",
    "1",
    "4.5 s",
    "6 s",
  ]);
  await page.getByRole("button", { name: "State", exact: true }).click();
  assert.deepEqual((await states("State")).flat().slice(0, 2), ["assemble", "factor"]);
  await page.getByRole("button", { name: "Calls" }).click();
  assert.deepEqual((await states("State"))[0], ["factor"]);

  await screen.drag([await screen.across(0.3), 52], [await screen.across(0.45), 52]);
  assert.deepEqual((await states("State")).flat().sort(), ["MPI_Recv", "assemble", "solve"]);
  await page.click("#whole-run");
  await page.getByRole("button", { name: "factor" }).click();
  assert.deepEqual(pick(await screen.pinned(), "title", "Duration"), ["factor", "1 s"]);
});

test("the figures of a stretch are those of the summary of that stretch", async (t) => {
  const crossing = ranks(1).state("S", "r0", "phase", 0, 4).state("M", "r0", "late", 2, 6);
  const { session } = shared;
  const cases = [
    [session.save("late.trace", lateSender()), 1.5, 6.25],
    [session.save("locked.trace", lockedOut()), 2, 7],
    [session.save("crossing.trace", crossing), 1, 5],
    ["tests/samples/mpi-computing.trace", 0.001, 0.02],
  ];
  for (const [trace, from, to] of cases) {
    const window = ["--from", `${from}`, "--to", `${to}`];
    const { states } = JSON.parse(session.run("summary", trace, "--json", ...window).stdout);
    const expected = states.map((row) => [
      row.state,
      `${row.calls}`,
      ...[row.self_seconds, row.total_seconds].map(formatDuration),
      row.wait_seconds ? formatDuration(row.wait_seconds) : "",
    ]);
    const hash = `#tab=states&stretch=${from},${to}`;
    const screen = await open(t, session.view(trace).path, { hash });
    const shown = (await screen.table("States")).map((row) => [
      ...pick(row, "State", "Calls", "Self", "Total"),
      row.Waiting ?? "",
    ]);
    assert(expected.length > 1);
    assert.deepEqual(shown.sort(), expected.sort(), trace);
  }
});

test("a source line is listed, and finds its calls", async (t) => {
  const screen = await openTrace(t, chainOfWaits());
  await screen.page.click("#tab-states");
  const lines = await screen.table("Source lines");
  assert.deepEqual(lines, [
    { Place: "src/solver.rs:42", State: "solve", Calls: "1", Total: "5 s" },
  ]);
  await screen.page.getByRole("button", { name: "src/solver.rs:42" }).click();
  assert.equal(await screen.text("#matches"), "1 match");
});

test("the flame graph has callees under their callers, and zooms", async (t) => {
  const screen = await open(t, shared.small, { hash: "#tab=flames" });
  const frame = (name) => screen.page.locator(".frame", { hasText: name });
  const shareOf = async (name) =>
    Number(
      (
        (await frame(name).boundingBox()).width / (await frame("All states").boundingBox()).width
      ).toFixed(2),
    );
  const [solve, factor] = await Promise.all(
    ["solve", "factor"].map((it) => frame(it).boundingBox()),
  );
  assert(factor.y > solve.y && factor.x === solve.x);
  assert.equal(await shareOf("solve"), 0.32);
  await frame("solve").click();
  assert.deepEqual([await shareOf("factor"), await frame("assemble").count()], [0.25, 0]);
  await screen.show(4.75, 5.75);
  await screen.page.click("#select-view");
  assert.deepEqual([await shareOf("solve"), await shareOf("factor")], [0.5, 0.25]);
});

test("the tail of a histogram leads to the slowest calls", async (t) => {
  const paje = ranks(1);
  for (let call = 0; call < 200; call++) {
    const length = call === 123 ? 0.9 : call === 40 ? 0.3 : 0.001 * (1 + (call % 2));
    paje
      .add("pushWith", call, "S", "r0", "request", `id-${call}`)
      .add("pop", call + length, "S", "r0");
  }
  const screen = await openTrace(t, paje);
  await screen.page.click("#tab-durations");
  assert.match(await screen.text(".chart"), /200 calls · median 2 ms · 90 %: 2 ms · 99 %: 2 ms/);
  const slowest = (await screen.table("Slowest calls")).slice(0, 2);
  assert.deepEqual(
    slowest.map((row) => row.Duration),
    ["900 ms", "300 ms"],
  );
  const bars = screen.page.locator(".bar:enabled");
  const labels = await bars.evaluateAll((all) => all.map((bar) => parseInt(bar.ariaLabel)));
  assert.deepEqual(labels, [99, 99, 1, 1]);
  await bars.last().click();
  await screen.page.locator(".calls tbody tr").click();
  assert.deepEqual(pick(await screen.pinned(), "Start", "Note"), ["123 s", "id-123"]);
  await screen.assertWindow(122.1, 124.8);
});

test("two runs share one time axis, and their states are compared", async (t) => {
  const { session } = shared;
  const before = ranks(1).state("S", "r0", "solve", 0, 6).state("S", "r0", "write", 6, 10);
  const after = ranks(1, 500)
    .state("S", "r0", "solve", 500, 503)
    .state("S", "r0", "write", 503, 507);
  const traces = [session.save("before.trace", before), session.save("after.trace", after)];
  const screen = await open(t, session.view(...traces).path);
  assert.equal(await screen.text("h1"), "before.trace and after.trace");
  assert.match(await screen.text("#notices"), /^after.trace: It starts at 500 s/);
  assert.match(await screen.text("#findings"), /^after.trace takes 7 s, 30 % less than the 10 s/);
  await screen.assertWindow(0, 10);
  const met = await screen.at(4.5);
  assert.deepEqual(
    met.map((it) => pick(it, "title", "Run")),
    [
      ["solve", "before.trace"],
      ["write", "after.trace"],
    ],
  );
  const early = await screen.at(2.5);
  assert.deepEqual(await screen.colorOf(early[0]), await screen.colorOf(early[1]));
  await screen.page.selectOption("#run", "after.trace");
  await screen.page.locator("button.finding", { hasText: "most self time" }).click();
  assert.deepEqual(pick(await screen.pinned(), "title", "Run", "Start"), [
    "write",
    "after.trace",
    "3 s",
  ]);
  await screen.page.click("#tab-states");
  assert.deepEqual((await screen.table("Self time in both runs"))[0], {
    State: "solve",
    "before.trace": "6 s",
    "after.trace": "3 s",
    Change: "−3 s",
  });
});

test("the efficiencies, the gains and the curve against latency are the summary's", async (t) => {
  const { session } = shared;
  const trace = session.save("chain.trace", chainOfWaits());
  const summary = JSON.parse(session.run("summary", trace, "--json").stdout);
  const screen = await open(t, session.view(trace).path, { hash: "#tab=efficiency" });
  // The ranks compute for 5.5 s, 1 s and 2.5 s of a run of 8 s.
  const shares = await screen.page.locator(".metric strong").allTextContents();
  assert.deepEqual(shares.slice(0, 3), ["38 %", "55 %", "69 %"]);
  const [gain] = await screen.table("If a state were faster");
  assert.deepEqual(pick(gain, "State", "Saves"), ["solve", "2.5 s"]);
  const { one_percent_seconds: one, curve } = summary.latency_tolerance;
  assert((await screen.text(".curve p")).startsWith(`${formatDuration(one)} more on each link`));
  const dots = await screen.page.locator(".curve circle").allTextContents();
  assert.equal(
    dots[1],
    `+${formatDuration(curve[1].added_seconds)}: ${formatDuration(curve[1].seconds)}`,
  );
});

test("a run and its prediction share a page", async (t) => {
  const { session } = shared;
  const trace = session.save("chain.trace", chainOfWaits());
  const predicted = trace.replace("chain", "predicted");
  session.run("predict", trace, "--faster", "solve=2", "-o", predicted);
  const screen = await open(t, session.view(trace, predicted).path);
  assert.match(
    await screen.text("#findings"),
    /^predicted.trace takes 5.5 s, 31 % less than the 8 s/,
  );
});
