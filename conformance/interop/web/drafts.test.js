// A draft, from its first message to its landing.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { button, call, inWorkspace, model, open, phone, reach, ready, root, screenshot, see, send, tap, texts, tool, write } from "./browser.js";

const retry = (tries) => `def retry(call):\n    for _ in range(${tries}):\n        if call():\n            return True\n    return False\n`;
const read = tool("file.read", { path: "retry.py" });
const git = (...args) => execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", ...args], { cwd: root, encoding: "utf8" });
const inDialog = (page, text) => page.locator("dialog").getByText(text).first().waitFor();

writeFileSync(inWorkspace("retry.py"), retry(1));
writeFileSync(inWorkspace(".gitignore"), "*.log\n");
git("init", "-q");
git("config", "user.name", "Test");
git("config", "user.email", "test@example.invalid");
git("add", ".");
git("commit", "-qm", "Begin");

test("a draft is checked, read, brought up to date and landed, and a yes is only for what was shown", async (t) => {
  model({
    conflict: [read, write("retry.py", retry(5)), { text: "Both changes are in." }],
    flaky: [read, write("retry.py", retry(3)), write("run.log", "ran\n"), { text: "It now tries three times." }, write("NOTES.md", "Retries.\n"), { text: "The notes are written too." }],
  });
  const page = await open(t);
  await ready(page);
  await button(page, "Draft").click();
  await button(page, "Checks").click();
  await page.getByLabel("Commands, one a line").fill("test -f NOTES.md\n");
  await screenshot(page, "checks");
  await button(page, "Done").click();
  await screenshot(page, "draft-new");
  await send(page, "fix the flaky retry test");
  await reach(page, "finished");
  await page.locator("#sessions .mark", { hasText: "2 files · checks passed" }).waitFor();
  await page.locator("#checks-standing", { hasText: "checks passed" }).waitFor();
  await see(page, "Check failed: test -f NOTES.md");
  assert.equal(readFileSync(inWorkspace("retry.py"), "utf8"), retry(1));
  await screenshot(page, "draft");

  await button(page, "Review and land").click();
  await button(page, "Land 2 files").click({ trial: true });
  await inDialog(page, "Does not land: run.log");
  const [{ worktree }] = (await call("draft/list", {})).drafts;
  writeFileSync(join(worktree.path, "plato.toml"), "# mine\n");
  // The page may be reading the draft again just now. A click that waited for that would be a yes to the new diff.
  await button(page, /^Land \d files$/).click({ force: true });
  await button(page, "Land 3 files").click({ trial: true });
  assert.equal(existsSync(inWorkspace("NOTES.md")), false);
  assert.match((await texts(page, "dialog footer .warnings")).join(), /Protected: plato\.toml.*nothing has landed.*stale/);
  await screenshot(page, "landing");

  writeFileSync(inWorkspace("retry.py"), retry(2));
  await page.getByLabel("Land plato.toml").uncheck();
  await inDialog(page, "Nothing can land, for 1 conflict");
  await screenshot(page, "landing-conflict");
  await button(page, "Update the draft").click();
  await see(page, "Both changes are in.");
  await button(page, "Review and land").click();
  await page.getByLabel("Land plato.toml").uncheck();
  await button(page, "Land 2 files").click();
  await see(page, "landed 2 files");
  assert.equal(readFileSync(inWorkspace("retry.py"), "utf8"), retry(5));
  assert.equal(existsSync(inWorkspace("plato.toml")), false);

  await button(page, "Review and land").click();
  await button(page, "Discard…").click();
  await button(page, "Discard the draft").click();
  await see(page, "It was discarded");
  await page.locator("dialog").first().waitFor({ state: "detached" });
  await screenshot(page, "draft-closed");
  await button(page, "Undo the landing…").click();
  await button(page, "Undo 2 changes").click();
  await inDialog(page, "2 taken back");
  assert.equal(readFileSync(inWorkspace("retry.py"), "utf8"), retry(2));
});

test("on a phone, a draft lands as a branch", async (t) => {
  model({ "": [write("new.txt", "fresh\n"), { text: "Written." }] });
  const page = await open(t, { ...phone, colorScheme: "dark" });
  await screenshot(page, "draft-new-phone");
  await send(page, "/draft write it");
  await button(page, "Review and land").waitFor();
  await screenshot(page, "draft-phone");
  await tap(button(page, "Review and land"));
  await page.getByLabel("As a branch").check();
  await page.getByLabel("The branch's name").fill("written");
  await button(page, "Make the branch").click({ trial: true });
  await screenshot(page, "landing-phone");
  await button(page, "Make the branch").click();
  await see(page, "It was landed");
  assert.equal(git("show", "written:new.txt"), "fresh\n");
  assert.equal(existsSync(inWorkspace("new.txt")), false);

  await send(page, "now also this");
  await see(page, "goes on in a new copy of the workspace");
  await button(page, "Review and land").waitFor();
});
