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
    test.after(async () => {
      await page.close();
      assert.deepEqual(faults, []);
    });
    return new Screen(page, faults);
  }

  painted() {
    return this.page.evaluate(() => new Promise((done) => requestAnimationFrame(() => done())));
  }

  async text(selector) {
    await this.painted();
    return this.page.textContent(selector);
  }

  /** The first and the last time shown, in seconds. */
  async window() {
    const times = [...(await this.text("#window")).matchAll(/(\S+) (\S?s)\b/g)];
    return times.slice(0, 2).map(([, number, unit]) => number * SECONDS[unit]);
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
        const box = document.getElementById("details");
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
  async across(share) {
    const { width } = await this.page.locator("#timeline").boundingBox();
    return Math.round(110 + share * (width - 110));
  }

  /** What is shown at a time. The window's margins make that a little inexact. */
  async at(time) {
    const [start, end] = await this.window();
    return this.column(await this.across((time - start) / (end - start)));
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
