// Runs the `instr` command, and opens its pages in a browser.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** The first of some commands that is on PATH, unless a variable names another. */
export function findBrowser(variable, ...names) {
  const folders = process.env.PATH.split(delimiter);
  const paths = names.flatMap((name) => folders.map((at) => join(at, name)));
  const path = process.env[variable] ?? paths.find(existsSync);
  assert(path, `There is no ${names[0]} on PATH. scripts/test installs it; or set ${variable}.`);
  return path;
}

const launchChromium = () =>
  chromium.launch({
    executablePath: findBrowser("CHROMIUM", "chromium", "chromium-browser"),
    args: ["--disable-quic"],
  });

export class Session {
  /** Every error, complaint, dialog and request of the pages. */
  faults = [];
  opened = 0;

  static async start(launch = launchChromium) {
    assert(process.env.INSTR, "Set INSTR to the path of the instr command.");
    const session = new Session();
    session.browser = await launch();
    // One tab shows all pages in turn, since a new one takes far longer than a page does.
    const page = (session.page = await session.browser.newPage());
    // A loaded machine may take long over anything.
    page.setDefaultTimeout(120_000);
    page.on("pageerror", (error) => session.faults.push(error.stack));
    page.on("console", (message) => session.faults.push(message.text()));
    page.on("dialog", (dialog) => session.faults.push(dialog.message()) && dialog.dismiss());
    page.on(
      "request",
      (it) => it.url().startsWith(session.allowed) || session.faults.push(it.url()),
    );
    session.folder = mkdtempSync(join(tmpdir(), "instr-page-"));
    return session;
  }

  async end() {
    await this.browser.close();
    rmSync(this.folder, { recursive: true });
  }

  /** Writes a trace and its page. */
  write(name, text, ...options) {
    return this.view(this.save(name, text), ...options);
  }

  save(name, text) {
    const trace = join(this.folder, name);
    writeFileSync(trace, `${text}`);
    return trace;
  }

  run(...command) {
    const output = spawnSync(process.env.INSTR, command, { encoding: "utf8" });
    assert.equal(output.status, 0, output.stderr);
    return output;
  }

  view(trace, ...options) {
    const path = join(mkdtempSync(join(this.folder, "page-")), "page.html");
    return { path, stderr: this.run("view", trace, "-o", path, ...options).stderr };
  }

  /** Starts `instr view --serve`, until the test ends or `stop` is called. */
  async serve(test, ...options) {
    const server = spawn(process.env.INSTR, ["view", "--serve", ...options]);
    let complaints = "";
    server.stderr.on("data", (text) => (complaints += text));
    const ended = once(server, "close");
    const stop = () => (server.kill(), ended);
    test.after(stop);
    const [line] = await Promise.race([once(server.stdout, "data"), ended]);
    assert.match(`${line}`, /^http:/, complaints);
    return { address: `${line}`.trim(), pid: server.pid, stop };
  }

  /** Opens a page's file, or an address of `instr view --serve`. */
  async open(path, { hash = "", colorScheme = "light" } = {}) {
    const { page } = this;
    this.allowed = path.startsWith("http:") ? path : pathToFileURL(path).href;
    await page.mouse.move(0, 0);
    await page.setViewportSize({ width: 1400, height: 800 });
    await page.emulateMedia({ colorScheme });
    // The number makes the browser load the same page anew.
    await page.goto(`${this.allowed}?${this.opened++}${hash}`);
    await page
      .waitForSelector("body[aria-busy=false]")
      .catch((error) => assert.fail(this.faults[0] ?? error));
    return { page, faults: this.faults };
  }
}
