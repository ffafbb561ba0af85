// The workspace and the scripted model that a Go test gives a browser test.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export const [root, configFile, scriptFile, browserName] = process.argv.slice(2);

/** Scripts the model: for each part of a question, the replies to it. */
export function model(conversations) {
  writeFileSync(scriptFile, JSON.stringify({ conversations: Object.entries(conversations).map(([match, steps]) => ({ match, steps })) }));
}

export const tool = (name, input) => ({ calls: [{ tool: name, input }] });
export const write = (path, content) => tool("file.write", { path, content });
export const shell = (command, more) => tool("shell.exec", { command, ...more });
export const inWorkspace = (path) => join(root, path);
export const onDisk = (path) => readFileSync(inWorkspace(path), "utf8");
export const button = (scope, name) => scope.getByRole("button", { name, exact: true });

/** Saves a picture for a person to look at, if SCREENSHOTS names a folder. */
export async function screenshot(page, name) {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${browserName}-${name}.png`), animations: "disabled" });
}
