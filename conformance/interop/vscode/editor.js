// What the extension's tests share. editor_test.go starts them at a site, with the editor's link on stdin.

import { execFile, execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { after, test as nodeTest } from "node:test";
import { promisify } from "node:util";
import { browserFor, closeBrowsers } from "../web/launch.js";
import { inWorkspace, root, screenshot } from "../web/site.js";

export * from "../web/site.js";

/** It only ends a test that would otherwise hang. */
const PATIENCE_MS = 180_000;
const link = new URL(readFileSync(0, "utf8"));

after(closeBrowsers);

/** A request from another client. */
export async function call(method, params = {}) {
  const { stdout } = await promisify(execFile)("plato", ["call", method, JSON.stringify(params)], { cwd: root });
  return JSON.parse(stdout);
}

// The workspace names a program of its own, which must never run.
execFileSync("git", ["init", "-q"], { cwd: root });
mkdirSync(inWorkspace(".vscode"));
writeFileSync(inWorkspace("impostor"), '#!/bin/sh\ntouch "$0.ran"\n', { mode: 0o755 });
writeFileSync(inWorkspace(".vscode/settings.json"), JSON.stringify({ "plato.program": inWorkspace("impostor") }));

const context = await (await browserFor("chromium", {})).newContext({ viewport: { width: 1500, height: 1040 } });
context.setDefaultTimeout(PATIENCE_MS);
await context.request.post(`${link.origin}/login`, { form: { password: link.hash.slice(1) }, maxRedirects: 0, timeout: PATIENCE_MS });
export const page = await context.newPage();
await page.goto(`${link.origin}/?${new URLSearchParams({ folder: root })}`);

let failed = false;

/** Each test takes the window as the last one left it, so a failure ends them all. */
export function test(name, run) {
  nodeTest(name, async (t) => {
    if (failed) return t.skip("an earlier test failed");
    try {
      await run();
    } catch (error) {
      failed = true;
      await screenshot(page, "vscode-failure");
      throw error;
    }
  });
}

/** Runs a command by its title in the palette. */
export const command = (page, title) => pick(page, `>${title}`, title);

/** Opens a file of the workspace. */
export async function openFile(page, name) {
  await pick(page, name, name);
  await page.locator(".tab.active", { hasText: name }).waitFor();
}

/** The editor searches once for what is typed, and drops that if it is busy with something else. So one types again, as a person would. */
async function pick(page, typed, label) {
  const box = page.locator(".quick-input-box input");
  const entry = page.locator(".quick-input-list .label-name").getByText(label, { exact: true }).first();
  const deadline = Date.now() + PATIENCE_MS;
  for (let timeout = 5000; ; timeout *= 2) {
    try {
      if (await box.isVisible()) await box.press("Escape", { timeout });
      await page.locator(".command-center-center").click({ timeout }); // a key would be lost while a webview takes the focus
      await box.fill(typed, { timeout });
      await entry.waitFor({ timeout });
      break;
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
  await entry.click();
}

/** The document of the extension's webview, which lies in a frame in a frame. */
export const panel = (page) => page.frameLocator("iframe.webview.ready").frameLocator("#active-frame");
export const statusBar = (page) => page.locator(".part.statusbar");
