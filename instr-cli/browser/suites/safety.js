// A trace's text stays text, and the page reaches nothing outside itself.

import assert from "node:assert/strict";
import { test } from "node:test";
import { open, pick, shared } from "../fixture.js";
import { named } from "../screen.js";
import { Paje } from "../traces.js";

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
  const screen = await open(t, shared.session.write(name, `${paje}`).path);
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
  assert.equal(await screen.text("#matches"), "1 match");
  await page.mouse.click(met[0].x, met[0].y);
  assert.equal((await screen.pinned())[field], markup("extra"));
  await page.getByRole("button", { name: "Durations" }).click();
  const tabs = {
    durations: "state",
    flames: "state",
    states: "state",
    waits: "link type",
    containers: "a",
  };
  for (const [tab, word] of Object.entries(tabs)) {
    await page.click(`#tab-${tab}`);
    assert((await screen.text("#tab-panel")).includes(markup(word)), tab);
    assert.equal(await page.locator("img, b").count(), 0);
  }
  assert.doesNotMatch(await screen.address(/tab=containers/), /[<>"' ]/);
  await screen.reload();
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
