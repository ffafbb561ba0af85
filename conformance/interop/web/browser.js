// What the page's tests share. page_test.go starts each of them, with the link on stdin.

import assert from "node:assert/strict";
import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { after } from "node:test";
import { browserFor, closeBrowsers } from "./launch.js";
import { browserName, button } from "./site.js";

export * from "./site.js";

/** It only ends a test that would otherwise hang. */
const PATIENCE_MS = 45_000;
/** Firefox reports these as if the page had thrown: a WebSocket that fails, and a style that Playwright adds for a screenshot. */
const HARMLESS = ["/v1/socket", hash("sha256", "body {}", "base64")];

export const link = new URL(readFileSync(0, "utf8"));
export const phone = { viewport: { width: 390, height: 780 }, isMobile: true, hasTouch: true, deviceScaleFactor: 2 };

after(closeBrowsers);

/** A request from another client. */
export async function call(method, params) {
  const response = await fetch(`${link.origin}/v1/call`, {
    method: "POST",
    headers: { Authorization: `Bearer ${link.hash.replace("#token=", "")}` },
    body: JSON.stringify({ v: 1, kind: "request", method, params }),
  });
  const { result, error } = await response.json();
  assert.equal(error, undefined);
  return result;
}

/** Opens the page. The test fails if that throws, breaks its content policy or asks another site for anything. */
export async function open(t, { url = link.href, ...options } = {}) {
  const browser = await browserFor(browserName, options);
  const context = await browser.newContext({ viewport: { width: 1200, height: 950 }, ...options });
  context.setDefaultTimeout(PATIENCE_MS);
  const faults = [];
  await context.route((to) => to.origin !== new URL(url).origin, (route) => faults.push(route.request().url()) && route.abort());
  const page = await context.newPage();
  page.on("pageerror", (error) => HARMLESS.some((sign) => error.message.includes(sign)) || faults.push(error.stack));
  page.on("console", (message) => /Content.Security.Policy|Trusted/i.test(message.text()) && faults.push(message.text()));
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

export const ready = (page) => page.locator("#workspace", { hasText: "repo" }).waitFor({ state: "attached" });
export const see = (page, text) => page.locator("main").getByText(text).locator("visible=true").first().waitFor();
export const texts = (page, selector) => page.locator(selector).allTextContents();

/** Playwright's tap does nothing in Firefox, so there it is a click. It has no trial, which would make the next tap a double one. */
export const tap = (target) => (browserName === "firefox" ? target.click() : target.tap());

/** Waits until the last run on the page has a status. */
export const reach = (page, status) => page.locator(`.run:last-child[data-status=${status}]`).waitFor();

export async function send(page, text) {
  await ready(page);
  await page.getByLabel("Message", { exact: true }).fill(text);
  await page.locator("#send").click();
}

export async function raiseMode(page, mode) {
  await page.getByLabel("Mode", { exact: true }).selectOption(mode);
  await button(page, "Raise the mode").click();
}

/** Opens a session that another client has started. */
export async function visit(page, { session_id }) {
  await page.locator(`#sessions a[href$="${session_id}"]`).click();
}
