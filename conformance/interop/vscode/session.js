// One session from its first question on: an approval in the diff view, kills of the daemon, and a second client.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { button, call, inWorkspace, model, onDisk, page, panel, statusBar, test, tool, write } from "./editor.js";
import { above, ask, see, tab } from "./steps.js";

const reach = (status) => panel(page).locator(`.run:last-child[data-status=${status}]`).waitFor();
const said = () => panel(page).locator(".user, .assistant").allTextContents();
const waitingSign = () => statusBar(page).getByText("Plato: 1 waiting");
const killDaemon = async () => process.kill((await call("daemon/status")).pid, "SIGKILL");

test("a question is answered in the panel", async () => {
  writeFileSync(inWorkspace("greeting.txt"), "hello\n");
  model({ "": [tool("file.read", { path: "greeting.txt" }), { deltas: ["It says ", "**hello**."] }] });
  await ask(page, "What is the greeting?");
  await reach("finished");
  assert.deepEqual(await said(), ["What is the greeting?", "It says hello."]);
});

test("an edit is allowed from the diff view", async () => {
  model({ "": [write("greeting.txt", "goodbye\n"), { text: "Changed." }] });
  await ask(page, "Change it.");
  await page.locator(".editor.original").getByText("hello").waitFor();
  await page.locator(".editor.modified .view-lines").getByText("goodbye").waitFor();
  await waitingSign().waitFor();
  assert.equal(onDisk("greeting.txt"), "hello\n");
  await above(page, "Allow").click();
  await see(page, "Changed.");
  assert.equal(onDisk("greeting.txt"), "goodbye\n");
  await tab(page, "greeting.txt").waitFor({ state: "detached" });
  await waitingSign().waitFor({ state: "detached" });
});

test("a second client's question shows, and its decision closes the diff", async () => {
  const long = `${"\n".repeat(999)}last\n`;
  writeFileSync(inWorkspace("other.txt"), long);
  model({ "": [tool("file.edit", { path: "other.txt", old_text: "last", new_text: "other" }), { text: "Left alone." }] });
  const [{ session_id }] = (await call("sessions/list")).sessions;
  const { run_id } = await call("message/append", { session_id, message: "From the terminal." });
  await see(page, "From the terminal.");
  const widths = await panel(page).locator(".approval .lines").evaluate((lines) => [...lines.querySelectorAll(".gutter")].map((each) => each.offsetWidth));
  assert.equal(new Set(widths).size, 1, "line 1000 outgrows its column");
  await waitingSign().click();
  await tab(page, "other.txt").waitFor();
  await call("approval/decide", { run_id, tool_call_id: "call_1", decision: "deny" });
  await see(page, "Left alone.");
  await tab(page, "other.txt").waitFor({ state: "detached" });
  assert.equal(onDisk("other.txt"), long);
});

test("a killed daemon's run is resumed, and its approval and the editor's bindings outlast another kill", async () => {
  model({ "": [{ text: "A lost attempt", hang: true }] });
  await ask(page, "Write a note.");
  await see(page, "A lost attempt");
  await killDaemon();
  await reach("interrupted");

  model({ "": [write("note.txt", "noted\n"), tool("client.plato.notify", { message: "Still here." }), { text: "Written." }] });
  await button(panel(page), "Resume").click();
  await reach("waiting");
  await waitingSign().waitFor();
  await killDaemon();
  const [{ session_id }] = (await call("sessions/list")).sessions;
  await call("session/rename", { session_id, title: "Back again" });
  await see(page, "Back again");
  await waitingSign().click();
  await above(page, "Allow").click();
  await page.locator(".notifications-toasts").getByText("Still here.").waitFor();
  await reach("finished");
  assert.equal(onDisk("note.txt"), "noted\n");
  assert.deepEqual(await said(), ["What is the greeting?", "It says hello.", "Change it.", "Changed.", "From the terminal.", "Left alone.", "Write a note.", "Written."]);
});
