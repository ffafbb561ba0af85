// The keyboard, the mode, files, commands and grants.

import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { button, call, inWorkspace, model, open, phone, raiseMode, reach, ready, screenshot, see, send, texts, write } from "./browser.js";

const done = { text: "Done." };
const written = (page) => page.locator("#message").inputValue();
const focused = (page) => page.locator("#message:focus").waitFor();
const sessionOf = (page) => ({ session_id: page.url().split("/").at(-1) });
const modeOf = async (page) => (await call("session/state", sessionOf(page))).mode;
const messagesOf = async (page) => (await call("session/view", sessionOf(page))).items.filter(({ kind }) => kind === "message");

async function start(t, steps = [done], status = "finished") {
  model({ "": steps });
  const page = await open(t);
  await send(page, "begin");
  await reach(page, status);
  return page;
}

test("no typing raises the mode; a yes does, and it shows", async (t) => {
  const page = await start(t);
  await page.keyboard.press("Tab");
  await page.keyboard.type("and then");
  assert.equal(await written(page), "and then");
  for (const key of ["Tab", "ArrowDown"]) await page.keyboard.press(key);
  await page.getByRole("dialog", { name: "Raise the mode to autonomous?" }).waitFor();
  await page.keyboard.type("yes do\n");
  await screenshot(page, "raise");
  await page.keyboard.press("Escape");
  await focused(page);
  assert.deepEqual([await modeOf(page), await page.locator("#mode").inputValue()], ["suggesting", "suggesting"]);
  await raiseMode(page, "autonomous");
  await see(page, "The mode is autonomous");
  await page.locator("#mode[data-mode=autonomous]").waitFor();
  assert.equal(await modeOf(page), "autonomous");
});

test("words land in the composer after a cancel, a reload, a dialog, a click and Escape", async (t) => {
  const page = await start(t, [{ text: "Busy", hang: true }], "running");
  const session = page.url();
  const ways = [
    () => button(page, "Cancel run").click({ trial: true }).then(() => button(page, "Cancel run").press("Enter")).then(() => reach(page, "canceled")).then(() => focused(page)),
    () => page.reload().then(() => focused(page)),
    () => button(page, "Keys").click().then(() => button(page, "Close").click()).then(() => focused(page)),
    () => page.locator("#title").click(),
    () => page.keyboard.press("Escape"),
  ];
  for (const way of ways) {
    await page.locator("#message").fill("");
    await way();
    await page.keyboard.type("now do it");
    assert.deepEqual([await written(page), page.url()], ["now do it", session]);
  }
});

test("a new session's mode stays with its unsent message", async (t) => {
  model({ "": [done] });
  const page = await open(t);
  await page.locator("#mode").selectOption("locked");
  await page.locator("#message").fill("only read");
  await page.reload();
  await ready(page);
  assert.equal(await page.locator("#mode").inputValue(), "locked");
  await page.keyboard.press("Enter");
  await reach(page, "finished");
  assert.equal(await modeOf(page), "locked");
});

for (const [screen, options] of Object.entries({ desk: {}, phone })) {
  test(`files are picked, pasted, dropped and named, and outlast a reload: ${screen}`, async (t) => {
    model({ "": [done] });
    for (const name of ["my notes.md", "picked.txt", "unwanted.txt"]) writeFileSync(inWorkspace(name), "text");
    writeFileSync(inWorkspace("huge.bin"), Buffer.alloc((5 << 20) + 1));
    const page = await open(t, options);
    await ready(page);
    await page.locator("#picker").setInputFiles(["picked.txt", "huge.bin", "unwanted.txt"].map(inWorkspace));
    await see(page, "huge.bin is not attached: it is over 5 MiB");
    await button(page, "Remove unwanted.txt").click();
    await page.locator("#message").evaluate((input, png) => {
      for (const [type, member] of [["paste", "clipboardData"], ["drop", "dataTransfer"]]) {
        const transfer = new DataTransfer();
        transfer.items.add(new File([new Uint8Array(png)], `${type}.png`, { type: "image/png" }));
        input.dispatchEvent(Object.assign(new Event(type, { bubbles: true, cancelable: true }), { [member]: transfer }));
      }
    }, [...readFileSync("../../../docs/web.png")]);
    await page.locator("#uploads canvas").nth(1).waitFor();
    await page.reload();
    await page.locator("#uploads canvas").nth(1).waitFor();
    await screenshot(page, `${screen}-uploads`);
    await page.locator("#message").pressSequentially("ask @nobody about @note");
    await page.getByRole("option", { name: "my notes.md" }).click();
    assert.equal(await written(page), 'ask @nobody about @"my notes.md" ');
    await page.locator("#send").click();
    await reach(page, "finished");
    assert.deepEqual((await messagesOf(page))[0].message.attachments, ["my notes.md", "picked.txt", "paste.png", "drop.png"]);
    await page.locator("#message").pressSequentially("/");
    await screenshot(page, `${screen}-commands`);
    assert.deepEqual(await texts(page, "#uploads li"), []);
  });
}

test("a file that is refused comes back with its message", async (t) => {
  writeFileSync(inWorkspace("a.bin"), Buffer.from([0, 255, 0, 254]));
  const page = await open(t);
  await page.locator("#picker").setInputFiles(inWorkspace("a.bin"));
  await send(page, "look at this");
  await page.locator(".toast.bad", { hasText: "a.bin" }).waitFor();
  assert.deepEqual([await written(page), await texts(page, "#uploads li")], ["look at this", ["a.bin"]]);
});

test("a picker sets the model and the effort", async (t) => {
  const page = await start(t);
  await page.locator("#model").click();
  await page.getByLabel("Effort", { exact: true }).selectOption("xhigh");
  await page.getByLabel("Filter the models").fill("ollama");
  assert.equal(await page.locator("dialog li:visible").count(), 1);
  await page.getByLabel("Filter the models").press("Enter");
  await send(page, "hello");
  await page.locator(".run[data-status=finished]").nth(1).waitFor();
  const { provider, effort } = await call("session/state", sessionOf(page));
  assert.deepEqual([provider, effort], ["ollama", "xhigh"]);
});

test("commands complete and run by keyboard", async (t) => {
  const page = await start(t);
  mkdirSync(inWorkspace(".agents/commands"), { recursive: true });
  writeFileSync(inWorkspace(".agents/commands/greet.md"), "Say hello to $1.");
  await page.keyboard.type("/effort high\n");
  await see(page, "The effort is high");
  await page.keyboard.type("/gre");
  await page.getByRole("option", { name: "/greet" }).waitFor();
  await page.keyboard.press("Tab");
  await page.keyboard.type("Ada\n");
  await page.locator(".run[data-status=finished]").nth(1).waitFor();
  assert.equal((await messagesOf(page))[1].message.command, "greet");
  assert.equal((await call("session/state", sessionOf(page))).effort, "high");

  for (const [line, answer] of [["/nosuch thing", /nosuch/], ["/mode wild", /locked, suggesting or autonomous/], ["/new thing", /takes nothing/]]) {
    await send(page, line);
    await page.locator(".toast.bad", { hasText: answer }).waitFor();
    assert.equal(await written(page), line);
  }
  await send(page, "/compact");
  await see(page, /Compacted|nothing to compact/);
  await send(page, "/rewind");
  await button(page, "Fork before this").first().click();
  await see(page, "Forked");
  await page.locator(".user", { hasText: "Ada" }).waitFor({ state: "detached" });
  await page.locator(".run[data-status=finished]").waitFor();
  assert.match(await written(page), /Ada/);
  assert.deepEqual(await texts(page, ".user"), ["begin"]);
});

test("a wider rule covers later edits", async (t) => {
  const page = await start(t, [write("wide.txt", "1"), write("wider.txt", "2"), done], "waiting");
  const offer = page.locator(".always", { hasText: "all that matches file.write **" });
  await offer.waitFor();
  await screenshot(page, "offers");
  await offer.getByRole("button", { name: "for the session" }).click();
  await reach(page, "finished");
  await button(page, "Grants").click();
  await page.locator("dialog li", { hasText: "All that matches file.write **" }).getByRole("button", { name: "Revoke" }).click();
  await button(page, "Revoked").waitFor();
});

test("the widest answer raises the mode", async (t) => {
  const page = await start(t, [write("first.txt", "1"), write("second.txt", "2"), done], "waiting");
  await button(page, "Stop asking inside the sandbox").click();
  await reach(page, "finished");
  await page.locator("select[data-mode=autonomous]").waitFor();
});

test("a double click revokes one grant", async (t) => {
  const page = await start(t, [write("one.txt", "1"), write("two.txt", "2"), done], "waiting");
  for (const name of ["one.txt", "two.txt"]) await page.locator(".approval", { hasText: name }).getByRole("button", { name: "in this session" }).click();
  await reach(page, "finished");
  await button(page, "Grants").dblclick();
  await button(page, "Revoke").first().dblclick();
  await button(page, "Revoked").waitFor();
  await screenshot(page, "grants");
  assert.deepEqual((await call("grants/list")).grants.map(({ rule }) => rule), ["file.write two.txt"]);
});
