import assert from "node:assert/strict";
import { test } from "node:test";
import { button, call, model, open, phone, screenshot, send, texts, visit, write } from "./browser.js";

test("a session keeps its title, can be renamed, and shows what it cost", async (t) => {
  const usage = { input_tokens: 1000, cached_input_tokens: 500, output_tokens: 10, cost_usd: 0.25 };
  model({ "a note": [{ ...write("note.txt", "x"), usage }, { text: "Done.", usage }], thanks: [{ text: "Welcome." }] });
  const run = await call("run/start", { question: "write a note", mode: "autonomous", wait: true });
  const page = await open(t);
  await visit(page, run);
  await send(page, "thanks");
  await page.locator("#sessions .facts", { hasText: "1 file · $0.50+?" }).waitFor();
  await page.locator("#usage", { hasText: "$0.50+?" }).waitFor();
  assert.deepEqual(await texts(page, "#title, #sessions .question"), ["write a note", "write a note"]);

  await button(page, "Rename the session").click();
  await page.getByLabel("Title", { exact: true }).fill("<b>Notes</b>");
  await screenshot(page, "rename");
  await page.keyboard.press("Enter");
  await page.locator("#title", { hasText: "<b>Notes</b>" }).waitFor();
  await send(page, "/rename Notes of the day");
  await page.locator("#sessions a", { hasText: "Notes of the day" }).waitFor();

  await button(page, "Usage").click();
  await page.getByText("The price of 1 call is unknown").waitFor();
  await screenshot(page, "usage");
  const [title, calls, , , , cost] = await texts(page, '[aria-label="By session"] td');
  assert.deepEqual([title, calls, cost], ["Notes of the day", "3", "$0.50+?"]);
  await page.setViewportSize(phone.viewport);
  await screenshot(page, "usage-phone");
  await page.getByLabel("Period").selectOption("All days");
  await page.getByRole("dialog").getByRole("link", { name: "Notes of the day" }).click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
});
