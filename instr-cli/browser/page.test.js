// The pages that `instr view` writes, in Chromium. `cargo test -p instr-cli --test view` runs this.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { Screen, named, titles } from "./screen.js";
import { Session } from "./session.js";
import { Paje, lateSender, ranks, ring } from "./traces.js";

let session;
let small;
before(async () => {
  session = await Session.start();
  small = session.write("late.trace", `${lateSender()}`).path;
});
after(() => session?.end());

const open = (t, path = small, settings) => Screen.open(t, session, path, settings);
const openTrace = (t, paje, ...options) =>
  open(t, session.write("run.trace", `${paje}`, ...options).path);
const apart = (a, b) => Math.hypot(...a.map((part, index) => part - b[index]));
const pick = (details, ...names) => names.map((name) => details[name]);

test("hovering tells of states, events, variables, arrows and containers", async (t) => {
  const screen = await open(t);
  assert.equal(await screen.text("#counts"), "10 s · 2 containers · 8 states · 1 link · 1 event");
  const early = await screen.at(1.5);
  assert.deepEqual(titles(early), ["solve", "factor", "assemble", "queue"]);
  assert.deepEqual(pick(early[0], "Container", "Type", "Note"), ["rank-0", "Phase", "first try"]);
  assert.deepEqual(pick(early[1], "Start", "End", "Duration"), ["1 s", "2 s", "1 s"]);
  assert.deepEqual(pick(early[3], "Value", "End"), ["3", "5 s"]);
  assert.equal(named(await screen.at(8), "queue").Value, "12");
  assert.equal(named(await screen.at(3.03), "retry").Time, "3 s");
  const arrow = named(await screen.at(6.7), "PTP");
  assert.deepEqual(pick(arrow, "From", "To", "Size"), ["rank-0", "rank-1", "4096 (4.096 kB)"]);
  assert.deepEqual(titles(await screen.column(40)), ["rank-0", "rank-1"]);
  assert.equal(await screen.text("#aggregated"), "");

  await screen.page.mouse.move(early[1].x, early[1].y);
  assert.match(await screen.page.innerText("#details"), /^factor/);
  await screen.page.mouse.move(5, 5);
  assert(await screen.page.isHidden("#details"));
});

test("the wheel zooms about the pointer, and dragging and keys pan", async (t) => {
  const screen = await open(t);
  const { mouse, keyboard } = screen.page;
  const [quarter, half] = [await screen.across(0.25), await screen.across(0.5)];
  await screen.assertWindow(0, 10);
  await mouse.move(quarter, 300);
  await mouse.wheel(0, -240);
  await screen.page.waitForFunction(
    () => !document.getElementById("window").textContent.startsWith("0 s"),
  );
  await screen.assertWindow(1.19, 6.27);
  await screen.drag([half, 300], [quarter, 300]);
  await screen.assertWindow(2.46, 7.54);
  assert.equal(named(await screen.column(await screen.across(0.55)), "factor").Start, "5 s");
  await keyboard.press("ArrowLeft");
  await screen.assertWindow(1.83, 6.91);
  await keyboard.press("+");
  await screen.assertWindow(2.67, 6.06);
  await keyboard.press("0");
  await screen.assertWindow(0, 10);
  await screen.drag([quarter, 52], [half, 52]);
  await screen.assertWindow(2.46, 5);
  await screen.page.click("#zoom-out");
  await screen.assertWindow(1.83, 5.64);
});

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

test("a finding leads to its place, and the critical path is drawn", async (t) => {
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
});

test("the matrix has senders as rows, and a cell finds its messages", async (t) => {
  const screen = await openTrace(t, ring(4, 5));
  const matrix = screen.page.locator("#matrix");
  const cell = ((await matrix.boundingBox()).width - 56) / 4;
  const at = (from, to) => ({
    position: { x: 56 + (to + 0.5) * cell, y: 56 + (from + 0.5) * cell },
  });
  await matrix.hover(at(2, 1));
  assert.equal(await screen.text("#details"), "rank-2 → rank-1Messages0Size0 B");
  await matrix.hover(at(1, 2));
  assert.equal(await screen.text("#details"), "rank-1 → rank-2Messages5Size10.24 kB");
  await matrix.click(at(1, 2));
  assert.equal(await screen.text("#matches"), "5 matches");
  assert.equal(await screen.text("#matrix-scale"), "Full colour is 20.48 kB.");
  await screen.page.selectOption("#measure", "messages");
  assert.equal(await screen.text("#matrix-scale"), "Full colour is 5.");
});

test("colours are the trace's or far apart, and captions are readable in both themes", async (t) => {
  const screen = await open(t, small, { colorScheme: "dark" });
  const [early, late] = [await screen.at(1.9), await screen.at(8.8)];
  const [solve, tidy] = [named(early, "solve"), named(late, "tidy")];
  const blank = { x: early[0].x, y: 440 };
  assert(apart(await screen.colorOf(blank), [0, 0, 0]) < 80);
  assert.deepEqual(await screen.colorOf(tidy), [255, 255, 204]);
  await screen.page.click("#theme");
  assert.deepEqual(await screen.colorOf(blank), [255, 255, 255]);
  assert.deepEqual(await screen.colorOf(solve), [26, 51, 102]);

  const caption = async (share, { y }) => screen.pixels(await screen.across(share), y - 4, 30, 8);
  assert((await caption(0.012, solve)).some((it) => apart(it, [255, 255, 255]) < 90));
  assert((await caption(0.7, tidy)).some((it) => apart(it, [0, 0, 0]) < 90));
  const plain = [named(early, "factor"), named(early, "assemble"), named(late, "output")];
  const colors = await Promise.all(plain.map((details) => screen.colorOf(details)));
  colors.forEach((color, index) => assert(apart(color, colors.at(index - 1)) > 60));
});

test("what is below a pixel is shown by its share of time, said to be, and still found", async (t) => {
  const paje = ranks(1)
    .add("value", "a", "S", "a", "0.8 0.2 0.2")
    .add("value", "b", "S", "b", "0.2 0.2 0.8");
  paje.add("value", "rare", "S", "rare", "0.2 0.8 0.2");
  for (let at = 0; at < 40_000; at += 4) {
    paje
      .state("S", "r0", "a", at, at + 3)
      .state("S", "r0", at === 30_000 ? "rare" : "b", at + 3, at + 4);
  }
  const screen = await openTrace(t, paje);
  assert.match(await screen.text("#aggregated"), /^Aggregated: 20,000 items below a pixel/);
  const [state] = await screen.at(10_000);
  const stack = await screen.pixels(state.x, state.y - 30, 1, 60);
  const lines = (color) => stack.filter((it) => apart(it, color) < 2).length;
  assert(Math.abs(lines([204, 51, 51]) / lines([51, 51, 204]) - 3) < 0.7);
  await screen.page.fill("#search", "rare");
  const near = await screen.pixels((await screen.across(0.75)) - 10, state.y - 30, 20, 60);
  assert(near.filter((it) => apart(it, [51, 204, 51]) < 2).length > 5);
  await screen.page.keyboard.press("Enter");
  await screen.assertWindow(30_002, 30_005);
  assert.equal(await screen.text("#aggregated"), "");
  assert.equal(await screen.text("#notices"), "");
});

test("rows thinner than a pixel blend their colours by time", async (t) => {
  const paje = ranks(1200).add("value", "a", "S", "a", "0.8 0.2 0.2");
  paje.add("value", "b", "S", "b", "0.2 0.2 0.8");
  for (let rank = 0; rank < 1200; rank++) {
    paje.state("S", `r${rank}`, rank % 4 ? "a" : "b", 0, 1).state("S", `r${rank}`, "b", 2, 3);
  }
  const screen = await openTrace(t, paje);
  const mean = async (share) => {
    const colors = await screen.pixels(await screen.across(share), 100, 1, 300);
    return [0, 1, 2].map((part) => colors.reduce((sum, it) => sum + it[part], 0) / colors.length);
  };
  assert(apart(await mean(0.2), [166, 51, 89]) < 6);
  assert.deepEqual(
    [await mean(0.55), await mean(0.9)],
    [
      [255, 255, 255],
      [51, 51, 204],
    ],
  );
});

test("a thousand rows fit, scroll, and are found by name", async (t) => {
  const screen = await openTrace(t, ring(1000, 3));
  assert.match(await screen.text("#aggregated"), /rows blended, [\d,]+ of 3,000 arrows drawn/);
  assert.match(await screen.text("#matrix-scale"), /Aggregated: 13 containers/);
  await screen.page.click("#fit");
  const rows = async () => titles(await screen.column(40));
  assert.deepEqual((await rows()).slice(9, 12), ["rank-9", "rank-10", "rank-11"]);
  assert.doesNotMatch(await screen.text("#aggregated"), /rows|arrows/);
  await screen.drag([500, 400], [500, 180]);
  assert.equal((await rows()).at(1), "rank-10");
  const few = (await rows()).length;
  await screen.page.keyboard.press("p");
  await screen.painted();
  assert((await rows()).length > few + 10);
  await screen.page.evaluate(() => document.getElementById("scrollbar").scrollTo(0, 1e6));
  await screen.painted();
  assert.equal((await rows()).at(-1), "rank-999");
  await screen.page.fill("#search", "rank-567");
  await screen.page.keyboard.press("Enter");
  assert((await rows()).includes("rank-567"));
});

test("past the limit the page is aggregated, and says how to cut a part", async (t) => {
  const { path, stderr } = session.write("long.trace", `${ring(2, 1000)}`, "--max-items", "500");
  const screen = await open(t, path);
  const notice = await screen.text("#notices");
  assert.match(notice, /aggregates states within .* and links within .* instr convert .* --from/);
  assert(stderr.includes(notice));
  assert.match((await screen.at(0.5))[0].Aggregated, /^stands for \d+/);
  assert.match(
    await screen.page.locator(".entry", { hasText: "pack" }).textContent(),
    /2,000×100 ms/,
  );
});

test("containers fold, and a search unfolds them", async (t) => {
  const paje = new Paje()
    .add("containerType", "H", 0, "Host")
    .add("containerType", "W", "H", "Worker");
  paje.add("stateType", "S", "W", "Phase").add("variableType", "V", "H", "speed");
  paje
    .add("create", 0, "a", "H", 0, "a")
    .add("create", 0, "b", "H", 0, "b")
    .add("set", 0, "V", "a", 1e9);
  paje.add("create", 1, "w", "W", "a", "w").state("S", "w", "work", 1, 2);
  const screen = await openTrace(t, paje);
  const [host, worker] = await screen.column(40);
  assert.deepEqual([host.speed, worker.In, worker.Start], ["1000000000", "a", "1 s"]);
  await screen.page.mouse.click(host.x, host.y);
  assert.deepEqual(titles(await screen.column(40)), ["a", "b"]);
  await screen.page.fill("#search", "work");
  await screen.page.keyboard.press("Enter");
  assert.deepEqual(titles(await screen.column(40)), ["a", "w", "b"]);
});

test("times far from zero, negative or tiny keep their digits", async (t) => {
  const cases = [
    ["1700000000.000001", "1700000000.000004", "1700000000.000001 s", "3 µs"],
    ["-2.5", "-1", "-2.5 s", "1.5 s"],
    ["1e-12", "4e-12", "1 ps", "3 ps"],
    ["7", "7", "7 s", "0 s"],
    ["1e25", "3e25", "1e+25 s", "2e+25 s"],
  ];
  for (const [start, end, ...shown] of cases) {
    const screen = await openTrace(t, ranks(1, start).state("S", "r0", "work", start, end));
    await screen.page.fill("#search", "work");
    await screen.page.keyboard.press("Enter");
    const [state] = await screen.column(await screen.across(0.5));
    assert.deepEqual(pick(state, "Start", "Duration"), shown);
  }
});

test("a variable that is not a number leaves a gap", async (t) => {
  const paje = ranks(1);
  [-4, "nan", "inf", 8, 0].forEach((level, time) => paje.add("set", time, "V", "r0", level));
  const screen = await openTrace(t, paje);
  assert.deepEqual(pick((await screen.at(0.5))[0], "Value", "Scale"), ["-4", "-4 to 8"]);
  assert.deepEqual(await screen.colorOf((await screen.at(2.3))[0]), [255, 255, 255]);
});

test("markup in any name stays text", async (t) => {
  const markup = (word) => `</script><!--<img src=x onerror=alert('${word}')>&amp;\\`;
  const field = '</script><b>"x"';
  const paje = new Paje(field).add("containerType", "R", 0, markup("container type"));
  paje
    .add("stateType", "S", "R", markup("state type"))
    .add("eventType", "E", "R", markup("event type"));
  paje
    .add("variableType", "V", "R", markup("variable"))
    .add("linkType", "L", 0, "R", "R", markup("link type"));
  paje.add("create", 0, "a", "R", 0, markup("a")).add("create", 0, "b", "R", 0, markup("b"));
  paje.add("pushWith", 0, "S", "a", markup("state"), markup("extra")).add("set", 1, "V", "a", 1);
  paje
    .add("start", 1, "L", 0, markup("link"), "a", "k", 8)
    .add("event", 2, "E", "a", markup("event"));
  paje.add("end", 3, "L", 0, markup("link"), "b", "k").add("pop", 4, "S", "a");
  paje.add("pop", 4, "S", markup("missing"));
  const name = `<img src=x onerror=alert("file")><!--'.trace`;
  const screen = await open(t, session.write(name, `${paje}`).path);
  const { page } = screen;

  assert.equal(await screen.text("h1"), name);
  assert.equal(await page.title(), `${name} · instr`);
  assert.match(await screen.text("#notices"), /<\/script><!--<img/);
  assert.match(await screen.text("#findings"), /<\/script><!--<img/);
  const legend = await page.locator("#legend .name").allTextContents();
  assert.deepEqual(legend, ["state", "event", "variable", "link"].map(markup));
  const [container] = await screen.column(40);
  assert.deepEqual(pick(container, "title", "Type"), [markup("a"), markup("container type")]);
  const met = await screen.column(700);
  assert.deepEqual(
    pick(met[0], "title", "Type", field),
    ["state", "state type", "extra"].map(markup),
  );
  assert.equal(named(met, markup("link")).To, markup("b"));
  await page.locator("#matrix").click({ position: { x: 180, y: 100 } });
  assert.equal(await page.inputValue("#search"), `${markup("a")} → ${markup("b")}`);
  assert.equal(await page.locator("img, b").count(), 0);
});

test("the page's policy refuses any other script, and any request", async (t) => {
  const screen = await open(t);
  const outcomes = await screen.page.evaluate(async () => {
    const refused = await fetch("data:,text").then(
      () => false,
      () => true,
    );
    try {
      document.body.append(
        Object.assign(document.createElement("script"), { text: "window.ran = true" }),
      );
    } catch {
      // Either way of refusing will do.
    }
    return [refused, window.ran ?? false];
  });
  assert.deepEqual(outcomes, [true, false]);
  await screen.painted();
  assert.match(screen.faults.splice(0).join(), /Content Security Policy/);
});
