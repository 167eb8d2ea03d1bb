// Pinned details, waits and their causes, and hung runs.

import assert from "node:assert/strict";
import { test } from "node:test";
import { apart, open, openTrace, pick, shared } from "../fixture.js";
import { named } from "../screen.js";
import { chainOfWaits, lockedOut } from "../traces.js";

const step = (screen, name) => screen.page.locator("#pinned").getByRole("button", { name }).click();
const countColors = (pixels) => new Set(pixels.map(String)).size;

test("a click pins a call, whose wait leads to its cause and on to the root cause", async (t) => {
  const screen = await openTrace(t, chainOfWaits());
  const { page } = screen;
  const { x, y } = (await screen.at(3)).findLast(({ title }) => title === "MPI_Recv");
  await page.mouse.click(x, y);
  await page.mouse.move(5, 5);
  assert.deepEqual(
    pick(await screen.pinned(), "Container", "Duration", "Waiting", "Not waiting", "Waits for"),
    ["rank-2", "5.5 s", "5 s", "500 ms", "rank-1 (late sender)"],
  );
  await step(screen, "From rank-1");
  assert.deepEqual(pick(await screen.pinned(), "Posted", "Size"), ["1 s", "8 B"]);
  await page.goBack();
  await step(screen, "What it waited for");
  assert.deepEqual(pick(await screen.pinned(), "title", "Container"), ["MPI_Send", "rank-1"]);
  assert.match(
    await screen.text("#caption"),
    /Before that, rank-1 waits 4.5 s in MPI_Recv for rank-0/,
  );
  await screen.press("g");
  assert.deepEqual(pick(await screen.pinned(), "title", "Container"), ["MPI_Send", "rank-0"]);
  await page.goBack();
  await page.goBack();
  await step(screen, "Root cause");
  // `pack` comes last before the send, but `solve` is what took the time.
  const cause = await screen.pinned();
  assert.deepEqual(pick(cause, "title", "Source"), ["solve", "src/solver.rs:42"]);
  assert.equal(
    cause.caption,
    "Root cause: rank-0 spends 5 s longer in solve than rank-1. The delay reaches rank-2 through 2 waits.",
  );

  await screen.address(/via=root/);
  await screen.reload();
  assert.equal(await screen.text("#caption"), cause.caption);

  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await step(screen, "Copy");
  await page.getByText("Copied").waitFor();
  const copied = await page.evaluate(() => navigator.clipboard.readText());
  assert.match(copied, /^solve\n.*\nContainer: rank-0\nStart: 0 s\nEnd: 5 s\n/);

  await page.click("#tab-waits");
  assert.deepEqual(pick((await screen.table("Root causes"))[0], "Container", "State"), [
    "rank-0",
    "solve",
  ]);
  await page.getByRole("row", { name: "rank-1 rank-0" }).click();
  assert.match(await screen.text("#caption"), /^rank-1 waits 4.5 s in MPI_Recv for rank-0/);
});

test("a thread's running time is told from its waiting, ready and blocked time", async (t) => {
  const screen = await openTrace(t, lockedOut());
  const [update, lock] = ["update", "lock"].map(named.bind(null, await screen.at(2.5)));
  assert.deepEqual(pick(update, "Not waiting", "Waiting", "Ready to run", "Blocked"), [
    "2 s",
    "3 s",
    "1 s",
    "2 s",
  ]);
  assert.equal(named(await screen.at(4.5), "wake").From, "holder");
  const sleep = named(await screen.at(7), "sleep");
  assert(apart(await screen.colorOf(lock), await screen.colorOf(sleep)) > 50);
  const colorsAt = async (share) =>
    countColors(await screen.pixels(await screen.across(share), update.y, 14));
  assert.deepEqual([await colorsAt(0.3), await colorsAt(0.65), await colorsAt(0.8)], [2, 1, 2]);
  await screen.page.uncheck("#show-waits");
  assert.equal(await colorsAt(0.3), 1);

  await screen.page.mouse.click(lock.x, lock.y);
  assert.equal(
    await screen.text("#caption"),
    "worker waits 3 s in update for holder to release a lock.",
  );
  await screen.press("r");
  assert.equal(
    await screen.text("#caption"),
    "Root cause: holder spends 3 s in rehash while worker waits.",
  );
});

test("a hung run says so at the top, and shows who is stuck", async (t) => {
  const screen = await open(t, shared.session.view("browser/hung.trace").path);
  assert.match(await screen.text("#notices"), /^The run was cut short/);
  const [call] = await screen.at(1);
  const flag = await screen.pixels(await screen.across(0.97), call.y - 15, 1, 30);
  assert(flag.filter((color) => apart(color, [192, 21, 48]) < 5).length > 8);
  await screen.page.locator("button.finding", { hasText: "Deadlock" }).click();
  assert.match(
    await screen.text("#caption"),
    /^rank-2 is stuck in MPI_Recv for .*, waiting for rank-0\.$/,
  );
  await step(screen, "Go to rank-0");
  assert.deepEqual(pick(await screen.pinned(), "title", "Container", "Source"), [
    "MPI_Recv",
    "rank-0",
    "hang.c:17",
  ]);
  assert.equal((await screen.pinned())["Not waiting"], "0 s");
  await screen.page.fill("#search", "work from hang.c");
  assert.match(await screen.text("#matches"), / of 8$/);
  await screen.page.click("#tab-waits");
  const stuck = await screen.table("Stuck calls");
  assert.deepEqual(
    stuck.map((row) => row["Waits for"]),
    ["rank-1", "rank-2", "rank-0", "rank-0, rank-1, rank-2"],
  );
});
