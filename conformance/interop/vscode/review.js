// An approval, a run's changes and a draft in the diff view.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { button, inWorkspace, model, onDisk, page, panel, root, screenshot, test, tool, write } from "./editor.js";
import { above, ask, dialog, reveal, see, tab } from "./steps.js";

const retry = (attempts) =>
  `import time\n\n\ndef fetch(client, url):\n    """Get a page, and try again if the network fails."""\n    for attempt in range(${attempts}):\n        try:\n            return client.get(url)\n        except OSError:\n            time.sleep(${attempts > 1 ? "2**attempt" : "0"})\n    raise TimeoutError(url)\n`;
const git = (...args) => execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...args], { cwd: root });
const read = tool("file.read", { path: "src/retry.py" });

async function setUp() {
  mkdirSync(inWorkspace("src"));
  writeFileSync(inWorkspace("src/retry.py"), retry(1));
  git("add", ".");
  git("commit", "-qm", "Begin");
  model({
    flaky: [
      read,
      { text: "The loop at `src/retry.py:6` runs once, so one dropped packet fails the test. I'll try **three times**, and wait longer after each.", ...write("src/retry.py", retry(3)) },
      write("NOTES.md", "Retries.\n"),
      { text: "It waits at retry.py:10 now (like `app/(shop)/[id]/page.tsx:3`, routes/$id.tsx:4), since 12:30." },
    ],
    "in a copy": [read, write("src/retry.py", retry(5)), { text: "Five times." }],
  });
  await reveal(page);
  const { x, width } = await page.locator(".part.sidebar").boundingBox();
  await page.mouse.move(x + width, 400);
  await page.mouse.down();
  await page.mouse.move(470, 400);
  await page.mouse.up();
}

test("a grant's options stand above the diff, and path:line is a link", async () => {
  await setUp();
  await screenshot(page, "vscode-empty");
  await ask(page, "Why is the retry test flaky? Fix it.");
  await tab(page, "retry.py (proposed)").waitFor();
  await page.locator(".editor.original").getByText("import time").waitFor();
  await above(page, "Allow").click({ trial: true });
  await page.mouse.move(900, 600);
  await screenshot(page, "vscode-approval");
  await above(page, "Always Allow…").click();
  await page.locator(".quick-input-list").getByText("in this session").first().click();
  await see(page, "Allow file.write?");
  await see(page, "create NOTES.md");
  await tab(page, "NOTES.md (proposed, added)").waitFor();
  await button(panel(page), "Allow").click();
  await see(page, "since 12:30");
  assert.equal(onDisk("src/retry.py"), retry(3));

  assert.deepEqual(await panel(page).locator(".assistant a").allTextContents(), ["src/retry.py:6", "retry.py:10", "app/(shop)/[id]/page.tsx:3", "routes/$id.tsx:4"]);
  await panel(page).getByRole("link", { name: "retry.py:10" }).click();
  await page.locator(".part.statusbar").getByText("Ln 10, Col 1").waitFor();
});

test("a run is undone from its diff", async () => {
  await button(panel(page), "Diff and undo").click();
  await tab(page, "NOTES.md (added, 1 of 2)").waitFor();
  await above(page, "Next File").click();
  await page.locator(".editor.original").getByText("import time").waitFor();
  await screenshot(page, "vscode-changes");
  await above(page, "Undo…").click();
  await dialog(page).getByText("Undo 2 changes?").waitFor();
  await button(dialog(page), "Undo").click();
  await panel(page).getByText("2 taken back").waitFor();
  await button(panel(page), "Close").click();
  await tab(page, "2 of 2)").waitFor({ state: "detached" });
  assert.equal(onDisk("src/retry.py"), retry(1));
  assert.equal(existsSync(inWorkspace("NOTES.md")), false);
});

test("a draft lands from its diff, and only as it was shown", async () => {
  await ask(page, "/draft try it in a copy");
  await button(panel(page), "Review and land").click();
  await tab(page, "retry.py (draft)").waitFor();
  await above(page, "Land…").click({ trial: true });
  await screenshot(page, "vscode-draft");
  writeFileSync(inWorkspace("src/retry.py"), `# mine\n${retry(1)}`);
  await above(page, "Land…").click();
  await page.locator(".notifications-toasts").getByText("nothing has landed").waitFor();
  await page.locator(".editor.modified").getByText("# mine").waitFor();
  await above(page, "Land…").click();
  await button(dialog(page), "Land").click();
  await tab(page, "retry.py (draft)").waitFor({ state: "detached" });
  assert.equal(onDisk("src/retry.py"), `# mine\n${retry(5)}`);
});
