// No stray click destroys anything, and what a run did to files is said.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { test } from "node:test";
import { button, call, inWorkspace, model, open, phone, reach, screenshot, see, send, shell, tap, texts, visit, write } from "./browser.js";

const done = { text: "Done." };
const exist = (...names) => names.map((name) => existsSync(inWorkspace(name)));

async function afterRun(t, steps, options) {
  model({ "": [...steps, done] });
  const run = await call("run/start", { question: t.name, mode: "autonomous", wait: true });
  const page = await open(t, options);
  await page.goto(new URL(`#/sessions/${run.session_id}`, page.url()).href);
  await reach(page, "finished");
  return { page, run };
}

/** Counts the requests that the page makes of a method from now on. */
async function spyOn(page, method) {
  await page.evaluate((method) => {
    const send = WebSocket.prototype.send;
    window.sent = 0;
    WebSocket.prototype.send = function (message) {
      if (JSON.parse(message).method === method) window.sent++;
      send.call(this, message);
    };
  }, method);
  return () => page.evaluate(() => window.sent);
}

test("changes that were only seen need their own yes", async (t) => {
  const { page } = await afterRun(t, [write("sure.txt", "a\n"), shell("echo 1 > mine1.txt; echo 2 > mine2.txt")], phone);
  await tap(button(page, "Diff and undo"));
  await button(page, "Undo 1 change").click({ trial: true });
  await screenshot(page, "inferred");
  assert.deepEqual(await texts(page, ".inferred summary code"), ["mine1.txt", "mine2.txt"]);
  await tap(button(page, "Undo 1 change"));
  await page.getByText("1 taken back").waitFor();
  assert.deepEqual(exist("sure.txt", "mine1.txt", "mine2.txt"), [false, true, true]);
  await tap(button(page, "Undo 2 changes that may be mine"));
  await page.getByText("3 taken back").waitFor();
  assert.deepEqual(exist("mine1.txt", "mine2.txt"), [false, false]);
});

test("a double click does one thing, and so do two quick clicks", async (t) => {
  const { page } = await afterRun(t, ["a", "b", "c", "d"].map((name) => write(`${name}.txt`, "x\n")));
  const undos = await spyOn(page, "run/undo");
  await button(page, "Diff and undo").dblclick();
  await button(page, "Undo 4 changes").click({ trial: true });
  assert.equal(await undos(), 0);
  await button(page, "Undo only this").first().dblclick({ delay: 120 });
  await button(page, "Undo 3 changes").click({ trial: true });
  assert.equal(await undos(), 1);
  // Where the undo was quick, the second click has folded the row that moved under it.
  for (const folded of await page.locator("dialog .undoable:not([open]) summary").all()) await folded.click();

  await page.evaluate(() => {
    const clickAll = () => document.querySelectorAll("dialog .guarded").forEach((each) => void each.click());
    document.querySelector("dialog .undoable button:last-child:not(.more)").addEventListener("click", clickAll, { once: true });
    new MutationObserver(clickAll).observe(document.querySelector("dialog"), { childList: true, subtree: true });
  });
  await button(page, "Undo only this").first().click();
  await button(page, "Undo 2 changes").click({ trial: true });
  assert.equal(await undos(), 2);
  assert.deepEqual(exist("a.txt", "b.txt", "c.txt", "d.txt"), [false, false, true, true]);
});

test("undoing a folder's mode leaves the files under it", async (t) => {
  mkdirSync(inWorkspace("dir"), { mode: 0o755 });
  writeFileSync(inWorkspace("dir/kept.txt"), "old\n");
  const { page } = await afterRun(t, [shell("chmod 700 dir; echo new > dir/kept.txt")]);
  await button(page, "Diff and undo").click();
  await button(page.locator(".file", { hasNotText: "kept.txt" }), "Undo only this").click();
  await page.getByText("1 taken back").waitFor();
  assert.equal(statSync(inWorkspace("dir")).mode & 0o777, 0o755);
  assert.equal(readFileSync(inWorkspace("dir/kept.txt"), "utf8"), "new\n");
});

test("an undo from elsewhere shows in the dialog and the transcript, and a deletion closes the dialog", async (t) => {
  const { page, run } = await afterRun(t, [write("elsewhere.txt", "x")]);
  await button(page, "Diff and undo").click();
  await button(page, "Undo 1 change").waitFor();
  await call("run/undo", { run_id: run.run_id });
  await button(page, "Undo 1 change").waitFor({ state: "hidden" });
  await page.locator(".undo", { hasText: /undid 1 change.*elsewhere.txt/ }).waitFor();
  await call("session/delete", { session_id: run.session_id });
  await page.locator("dialog").waitFor({ state: "detached" });
});

test("the transcript tells of changes that undo does not cover, and of a worktree", async (t) => {
  writeFileSync(inWorkspace(".gitignore"), "ignored.log\n");
  const { page } = await afterRun(t, [shell("echo x > ignored.log; mkfifo pipe")]);
  await see(page, "Changed 1 ignored path. Undo does not cover changes to 1 path");
  await button(page, "Diff and undo").click();
  await button(page, "Undo 1 change that may be mine").click();
  await page.getByText("Tick the box").waitFor();
  assert.deepEqual(await texts(page, ".file .tag"), ["added", "ignored"]);
  assert.deepEqual(exist("ignored.log"), [true]);
  await screenshot(page, "uncovered");
  await page.getByRole("checkbox").check();
  await button(page, "Undo 1 change that may be mine").click();
  await page.getByText("1 taken back").waitFor();
  await page.keyboard.press("Escape");
  execFileSync("sh", ["-c", "git init -q && git -c user.name=Test -c user.email=test@example.test commit -q --allow-empty -m first"], { cwd: inWorkspace(""), env: { PATH: process.env.PATH } });
  model({ "": [write("task.txt", "x"), done] });
  await visit(page, await call("task/start", { goal: "in a worktree", worktree: true }));
  await button(page, "Allow").click();
  await see(page, "The files are in the worktree");
});

test("a run that only removed the repository can be undone", async (t) => {
  execFileSync("git", ["init", "-q", "nested"], { cwd: inWorkspace(""), env: { PATH: process.env.PATH } });
  const { page } = await afterRun(t, [shell("rm -rf nested/.git")]);
  await button(page, "Diff and undo").click();
  await page.locator("dialog .git", { hasText: "nested/.git was removed" }).waitFor();
  await button(page, "Undo 1 change that may be mine").click();
  await page.getByText("1 taken back").waitFor();
  assert.deepEqual(exist("nested/.git/HEAD"), [true]);
});

test("an undo can be redone, a session has one diff, and a rewind takes the files along", async (t) => {
  const { page, run } = await afterRun(t, [write("first.txt", "1\n")]);
  model({ "": [write("second.txt", "2\n"), done] });
  const second = await call("message/append", { message: "more", session_id: run.session_id, wait: true });
  await call("run/undo", { run_id: second.run_id });
  await button(page, "Redo").click({ trial: true });
  await screenshot(page, "undone");
  await button(page, "Redo").click();
  await button(page, "Bring back 1 change").click();
  await page.locator(".undo", { hasText: "brought back 1 change" }).waitFor();
  await page.keyboard.press("Escape");

  await send(page, "/diff session");
  await page.locator("dialog").getByText("2 changes", { exact: true }).waitFor();
  assert.deepEqual(await texts(page, "dialog summary code"), ["first.txt", "second.txt"]);
  await page.keyboard.press("Escape");

  await send(page, "/rewind");
  await button(page, "Fork before this").first().click();
  await button(page, "Undo 1 change").click({ trial: true });
  await screenshot(page, "rewind");
  assert.deepEqual(exist("first.txt", "second.txt"), [true, true]);
  await button(page, "Undo 1 change").click();
  await page.getByText("Forked. The files are taken back.").waitFor();
  assert.deepEqual(exist("first.txt", "second.txt"), [true, false]);
});

test("a long approval has its path and warning by the buttons, and keeps a reason across a reload", async (t) => {
  model({ "": [write(".github/workflows/ci.yml", "line\n".repeat(300)), done] });
  const page = await open(t, phone);
  await send(page, "write a lot");
  await button(page, "Allow").click({ trial: true });
  await screenshot(page, "long-approval");
  const [{ reason }] = (await call("approvals/list")).approvals;
  const inView = await page.locator(".reminder").evaluate((node) => node.getBoundingClientRect().top > 52 && node.textContent);
  assert.ok(inView.includes(".github/workflows/ci.yml") && inView.includes(reason), inView);
  await page.getByLabel("Reason for denying").fill("too long");
  await page.reload();
  await tap(button(page, "Deny"));
  await see(page, `denied by ${userInfo().username} in plato-web: too long`);
});

test("/undo says that there is nothing to take back", async (t) => {
  const { page } = await afterRun(t, []);
  await send(page, "/undo");
  await page.getByText("This session has changed no files.").waitFor();
});
