// A page as its user meets it: by pointing, and by what it says.

import assert from "node:assert/strict";

const SECONDS = { s: 1, ms: 1e-3, µs: 1e-6, ns: 1e-9, ps: 1e-12 };

export class Screen {
  constructor(page, faults) {
    this.page = page;
    this.faults = faults;
  }

  /** When the test ends, the page must have logged nothing and asked for nothing. */
  static async open(test, session, path, settings) {
    const { page, faults } = await session.open(path, settings);
    test.after(() => assert.deepEqual(faults.splice(0), []));
    return new Screen(page, faults);
  }

  painted() {
    return this.page.evaluate(() => new Promise((done) => requestAnimationFrame(() => done())));
  }

  async text(selector) {
    await this.painted();
    return this.page.textContent(selector);
  }

  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /** Waits until the address matches, and returns its part from the `#` on. */
  async address(pattern) {
    await this.page.waitForFunction(
      (source) => new RegExp(source).test(location.hash),
      pattern.source,
    );
    return this.page.evaluate(() => location.hash);
  }

  async reload() {
    await this.page.reload();
    await this.page.waitForSelector("body[aria-busy=false]");
  }

  /** The pinned details, or null. */
  pinned() {
    return this.page.evaluate(() => {
      const box = document.getElementById("pinned");
      const facts = [...box.querySelectorAll("dt")].map((it) => [
        it.textContent,
        it.nextSibling.textContent,
      ]);
      const [title, caption] = ["h2", "p"].map((tag) => box.querySelector(tag)?.textContent);
      return box.hidden ? null : { ...Object.fromEntries(facts), title, caption };
    });
  }

  /** The rows of the table with a caption, each by the titles of the columns. */
  table(caption) {
    const table = this.page.locator("table", {
      has: this.page.locator(`caption:text-is("${caption}")`),
    });
    return table.evaluate(({ rows: [head, ...rows] }) => {
      const titles = [...head.cells].map((cell) => cell.textContent);
      return rows.map(({ cells }) =>
        Object.fromEntries(titles.map((it, at) => [it, cells[at].textContent])),
      );
    });
  }

  /** Types the times in view. */
  async show(start, end) {
    for (const [field, time] of [
      ["#from", start],
      ["#to", end],
    ]) {
      await this.page.fill(field, `${time}`);
      await this.press("Enter");
    }
  }

  /** The first and the last time shown, in seconds. */
  async window() {
    await this.painted();
    const texts = await this.page
      .locator("#from, #to")
      .evaluateAll((all) => all.map((it) => it.value));
    return texts.map((text) => text.split(" ")).map(([number, unit]) => number * SECONDS[unit]);
  }

  async assertWindow(start, end) {
    const shown = await this.window();
    const miss = Math.max(Math.abs(shown[0] - start), Math.abs(shown[1] - end));
    assert(miss < (end - start) * 0.02, `${shown} is shown, not ${[start, end]}`);
  }

  /** The details at each of some points, or null. */
  async detailsAt(points) {
    await this.painted();
    const read = (points) =>
      points.map(([clientX, clientY]) => {
        const event = new PointerEvent("pointermove", { clientX, clientY, isPrimary: true });
        document.getElementById("timeline").dispatchEvent(event);
        const box = document.getElementById("tooltip");
        if (box.hidden) return null;
        const facts = [...box.querySelectorAll("dt")].map((name) => [
          name.textContent,
          name.nextSibling.textContent,
        ]);
        return {
          ...Object.fromEntries(facts),
          title: box.firstChild.textContent,
          x: clientX,
          y: clientY,
        };
      });
    return this.page.evaluate(read, points);
  }

  /** What a pointer meets on its way down at `x`, each at the middle of its height. */
  async column(x) {
    const { y, height } = await this.page.locator("#timeline").boundingBox();
    const points = Array.from({ length: Math.floor(height / 2) }, (_, step) => [x, y + step * 2]);
    const met = new Map();
    for (const details of (await this.detailsAt(points)).filter(Boolean)) {
      const key = JSON.stringify({ ...details, y: 0 });
      met.set(key, [...(met.get(key) ?? []), details]);
    }
    return [...met.values()].map((all) => all[all.length >> 1]);
  }

  /** Where the plot shows a share of its width. Short names leave it 110 pixels from the left. */
  async across(share, left = 110) {
    const { width } = await this.page.locator("#timeline").boundingBox();
    return Math.round(left + share * (width - left));
  }

  /** What is shown at a time. The window's margins make that a little inexact. */
  async at(time, left) {
    const [start, end] = await this.window();
    return this.column(await this.across((time - start) / (end - start), left));
  }

  /** The colours in a box of the timeline, as lists of red, green and blue. */
  async pixels(x, y, width = 1, height = 1) {
    await this.painted();
    const read = ([x, y, width, height]) => {
      const canvas = document.getElementById("timeline");
      const copy = new OffscreenCanvas(width, height).getContext("2d");
      copy.drawImage(canvas, -x, -Math.round(y - canvas.getBoundingClientRect().top));
      const { data } = copy.getImageData(0, 0, width, height);
      return Array.from({ length: width * height }, (_, at) => [...data.slice(at * 4, at * 4 + 3)]);
    };
    return this.page.evaluate(read, [x, y, width, height]);
  }

  async colorOf({ x, y }) {
    return (await this.pixels(x, y))[0];
  }

  async drag([x0, y0], [x1, y1]) {
    await this.page.mouse.move(x0, y0);
    await this.page.mouse.down();
    await this.page.mouse.move(x1, y1, { steps: 3 });
    await this.page.mouse.up();
  }
}

export const titles = (met) => met.map((details) => details.title);
export const named = (met, title) =>
  met.find((details) => details.title === title) ??
  assert.fail(`${title} is not in ${titles(met)}`);
