// Buffers that are not saved.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { button, call, command, inWorkspace, model, onDisk, openFile, page, panel, screenshot, test, tool, write } from "./editor.js";
import { above, ask, dialog, reveal, see, tab } from "./steps.js";

const read = tool("file.read", { path: "notes.txt" });

async function setUp() {
  writeFileSync(inWorkspace("notes.txt"), "first\n");
  model({
    rewrite: [read, write("notes.txt", "wrong\n"), write("notes.txt", "second\n"), { text: "Rewritten." }],
    unasked: [read, write("notes.txt", "third\n"), { text: "Done." }],
  });
  await reveal(page);
}

async function answer(about, choice) {
  await dialog(page).getByText("notes.txt has unsaved changes.").waitFor();
  await dialog(page).getByText(about).waitFor();
  await button(dialog(page), choice).click();
}

test("asking, granting and undoing each say that a buffer is unsaved", async () => {
  await setUp();
  await openFile(page, "notes.txt");
  await page.locator(".editor-instance .view-lines").getByText("first").click();
  await page.keyboard.type("mine");
  await page.locator(".tab.dirty").waitFor();

  const { sessions } = await call("sessions/list");
  await ask(page, "rewrite the notes");
  await answer("does not see what is unsaved", "Cancel");
  await see(page, "Nothing was done");
  assert.equal(await panel(page).locator("#message").inputValue(), "rewrite the notes");
  assert.equal((await call("sessions/list")).sessions.length, sessions.length);
  await button(panel(page), "Send").click();
  await answer("does not see what is unsaved", "Go On Without Saving");

  await button(panel(page), "Open diff").click();
  await above(page, "Deny…").click();
  const reason = page.getByPlaceholder("Tell the model why not");
  await reason.fill("not that word");
  await reason.press("Enter");
  await see(page, "+second");
  await page.locator(".editor.modified").getByText("second").waitFor();
  await above(page, "Allow").click();
  await dialog(page).waitFor();
  await screenshot(page, "vscode-unsaved");
  await answer("The call changes the file on disk", "Cancel");
  assert.equal(onDisk("notes.txt"), "first\n");
  await button(panel(page), "Allow").click();
  await answer("The call changes the file on disk", "Go On Without Saving");
  await see(page, "Rewritten.");
  assert.equal(onDisk("notes.txt"), "second\n");

  await button(panel(page), "Diff and undo").click();
  await button(panel(page), "Undo 1 change").click();
  await answer("This changes the file on disk", "Go On Without Saving");
  await panel(page).getByText("1 taken back").waitFor();
  assert.equal(onDisk("notes.txt"), "first\n");
  await button(panel(page), "Close").click();
});

test("an edit that needed no approval is told of, and the buffer stays", async () => {
  await command(page, "Notifications: Clear All Notifications");
  const warning = page.locator(".notification-toast", { hasText: "notes.txt changed on disk" });
  await Promise.all([call("run/start", { question: "change it unasked", mode: "autonomous", wait: true }), button(warning, "Compare").click()]);
  assert.equal(onDisk("notes.txt"), "third\n");
  await tab(page, "in file").waitFor();
  await page.locator(".editor.modified").getByText("mine").waitFor();
});
