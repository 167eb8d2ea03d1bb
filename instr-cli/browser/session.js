// Runs the `instr` command, and opens its pages in the Chromium on PATH.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

function findChromium() {
  const folders = process.env.PATH.split(delimiter);
  const paths = ["chromium", "chromium-browser"].flatMap((name) =>
    folders.map((at) => join(at, name)),
  );
  const path = process.env.CHROMIUM ?? paths.find(existsSync);
  assert(path, "There is no chromium on PATH. scripts/test installs it; or set CHROMIUM.");
  return path;
}

export class Session {
  static async start() {
    assert(process.env.INSTR, "Set INSTR to the path of the instr command.");
    const session = new Session();
    session.browser = await chromium.launch({
      executablePath: findChromium(),
      args: ["--disable-quic"],
    });
    // One context for all pages, since a new one takes far longer than a page does.
    session.context = await session.browser.newContext({ viewport: { width: 1400, height: 800 } });
    session.folder = mkdtempSync(join(tmpdir(), "instr-page-"));
    return session;
  }

  async end() {
    await this.browser.close();
    rmSync(this.folder, { recursive: true });
  }

  /** Writes a trace and its page. */
  write(name, text, ...options) {
    const trace = join(this.folder, name);
    writeFileSync(trace, text);
    return this.view(trace, ...options);
  }

  view(trace, ...options) {
    const path = join(mkdtempSync(join(this.folder, "page-")), "page.html");
    const command = ["view", trace, "-o", path, ...options];
    const { status, stderr } = spawnSync(process.env.INSTR, command, { encoding: "utf8" });
    assert.equal(status, 0, stderr);
    return { path, stderr };
  }

  /** `faults` gathers every error, complaint, dialog and request of the page. */
  async open(path, settings = {}) {
    const page = await this.context.newPage();
    await page.emulateMedia(settings);
    const url = pathToFileURL(path).href;
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("console", (message) => faults.push(message.text()));
    page.on("request", (request) => request.url() === url || faults.push(request.url()));
    page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
    await page.goto(url);
    await page
      .waitForSelector("body[aria-busy=false]")
      .catch((error) => assert.fail(faults[0] ?? error));
    return { page, faults };
  }
}
