// Wires the page together. state/ follows the daemon; view/ draws that and sends what the user asks for.

import { decide, draftActions, drop, runActions } from "./actions.js";
import { host } from "./host.js";
import { goTo, INBOX, NEW_SESSION, shownPlace, shownSession } from "./route.js";
import { isLost } from "./state/connection.js";
import { Feed } from "./state/feed.js";
import { Workspace } from "./state/workspace.js";
import { Approvals } from "./view/approvals.js";
import { Composer } from "./view/composer.js";
import { closeDialogs, drawDialogs } from "./view/dialog.js";
import { part } from "./view/dom.js";
import { tellOfElsewhere } from "./view/elsewhere.js";
import { drawFrame } from "./view/frame.js";
import { openGrants } from "./view/grants.js";
import { openJobs, watchJobs } from "./view/jobs.js";
import { Keys } from "./view/keys.js";
import { openPrune } from "./view/prune.js";
import { openRename } from "./view/rename.js";
import { Search } from "./view/search.js";
import { Sidebar } from "./view/sidebar.js";
import { drawStanding } from "./view/standing.js";
import { bindTheme } from "./view/theme.js";
import { dismissAll, dismissErrors, report, tell } from "./view/toasts.js";
import { Transcript } from "./view/transcript.js";
import { openUsage } from "./view/usage.js";

const FRAME_MS = 16;
const CLOCK_MS = 1000;

/** @type {Feed | undefined} */
export let feed;
let drawPending = false;
let nextDrawAt = 0;

const { connection } = host;
const workspace = new Workspace(connection, redraw, reportUnlessLost);
const sidebar = new Sidebar(workspace);
const search = new Search(connection);
const approvals = new Approvals((decision) => decide(connection, decision), (approval) => workspace.sessionOf(approval), raiseMode);
export const composer = new Composer(connection, sent, [
  { name: "new", about: "Start a new session", run: () => goTo(NEW_SESSION) },
  { name: "rename", argument: "[TITLE]", about: "Give the session a title", run: rename },
  { name: "usage", argument: "[DAYS]", about: "Show tokens and cost, by day, model and session", run: (days) => openUsage(connection, days) },
  { name: "search", argument: "[WORDS]", about: "Find a place in any session", run: openSearch },
  { name: "diff", argument: "[session]", about: "Show the latest changes to files, or all of the session's", run: showDiff },
  { name: "undo", about: "Choose which of the latest changes to take back", run: latestChanges },
  { name: "redo", about: "Bring back what the latest undo took", run: () => transcript.openRedo(() => tell("Nothing has been undone in this session.")) },
  { name: "land", about: "Read the draft's diff, and land it", run: () => openDraft().review() },
  { name: "update", about: "Bring your changes into the draft, for its model to resolve", run: () => openDraft().update() },
  { name: "discard", about: "Drop the draft", run: () => openDraft().discard() },
  { name: "resume", about: "Go on with an interrupted run", run: resumeLatest },
  { name: "retry", about: "Try a failed run again", run: retryLatest },
  { name: "grants", about: "List and revoke saved approvals", run: () => openGrants(connection, workspace) },
  { name: "jobs", about: "Show and stop background commands", run: () => openJobs(connection) },
  { name: "prune", argument: "[DAYSd [undo]]", about: "Erase old sessions, or only their undo data", run: (typed) => openPrune(connection, typed) },
  { name: "help", about: "List the keys and commands", run: help },
]);
const transcript = new Transcript(report);

/** A lost connection has its banner, and the next one reads everything again. @param {unknown} error */
function reportUnlessLost(error) {
  if (!isLost(error)) report(error);
}

function latestChanges() {
  transcript.openChanges(() => tell("This session has changed no files."));
}

/** @param {string} scope */
function showDiff(scope) {
  if (scope && scope.toLowerCase() !== "session") throw new Error("After /diff, write session or nothing.");
  if (scope && feed) runActions(connection, feed).sessionChanges();
  else latestChanges();
}

function rename(title = "") {
  if (!feed) return tell("There is no session to name until you have sent a message.");
  if (title) return connection.call("session/rename", { session_id: feed.id, title });
  return openRename(connection, feed.id, workspace.sessions.get(feed.id)?.title ?? "");
}

function openDraft() {
  if (!feed?.state?.worktree || feed.closedAs) throw new Error("This session is no open draft. The list of sessions marks those that are.");
  return draftActions(connection, feed, workspace.drafts.get(feed.id)?.summary?.title ?? feed.question(feed.run?.run_id));
}

function resumeLatest() {
  if (feed?.run?.status === "interrupted") runActions(connection, feed).resume(feed.run.run_id);
  else tell("There is no interrupted run to resume.");
}

function retryLatest() {
  if (feed?.run?.status === "failed") runActions(connection, feed).retry(feed.run.run_id);
  else tell("There is no failed run to try again.");
}

/** @param {string} query */
function openSearch(query) {
  if (!part("search").offsetParent) sidebar.setOpen(true);
  search.open(query);
}

function help() {
  keys.help(composer.commands.all);
}

function currentView() {
  if (connection.state === "unauthorized") return "locked";
  if (feed) return feed.missing ? "missing" : "session";
  return location.hash === INBOX ? "inbox" : "new";
}

function draw() {
  const view = currentView();
  drawFrame(view, connection, workspace, feed);
  sidebar.draw();
  if (view !== "locked") composer.draw();
  drawStanding(view === "session" ? feed : undefined, feed && workspace.drafts.get(feed.id));
  approvals.draw(workspace.approvals.filter(({ run_id }) => view === "inbox" || run_id === feed?.run?.run_id));
  transcript.draw();
  if (view === "session") drawDialogs();
  else closeDialogs();
}

/** Drawing gets a quarter of the time at most, so that a flood of events leaves room for typing. */
function redraw() {
  if (drawPending) return;
  drawPending = true;
  setTimeout(() => {
    const start = performance.now();
    drawPending = false;
    draw();
    nextDrawAt = start + Math.max(FRAME_MS, 4 * (performance.now() - start));
  }, nextDrawAt - performance.now());
}

function navigate() {
  const id = shownSession();
  feed?.close();
  feed = id ? new Feed(connection, id, redraw, reportUnlessLost) : undefined;
  feed?.follow();
  closeDialogs();
  transcript.open(feed, feed && runActions(connection, feed), shownPlace());
  composer.open(feed);
  draw();
  if (currentView() === "inbox") part("scroller").scrollTop = 0;
  else if (currentView() === "new" || !keys.on) composer.focus();
}

connection.onChange = redraw;
connection.onOpen = () => {
  dismissErrors();
  workspace.watch();
  tellOfElsewhere(connection).catch(reportUnlessLost);
  watchJobs(connection).catch(() => {}); // the next connection watches again
  feed?.follow();
  composer.commands.readTemplates();
  composer.outbox.flush();
};

bindTheme();
const keys = new Keys(
  [
    ["/", "Write a message", () => part("message").focus()],
    ["n", "Start a new session", () => goTo(NEW_SESSION)],
    ["i", "Open the inbox", () => goTo(INBOX)],
    ["j", "Next session", () => sidebar.step(1)],
    ["k", "Previous session", () => sidebar.step(-1)],
    ["a", "Go to the call that waits; Tab then reaches its answers", () => approvals.focus()],
    ["t", "Timeline of the latest run", () => transcript.openTimeline()],
    ["d", "Diff and undo of the latest run that changed files", latestChanges],
    ["g", "Go to the session's start", () => transcript.toStart()],
    ["G", "Go to its end", () => transcript.toEnd()],
    ["?", "Show these keys", help],
  ],
  () => {
    dismissAll();
    sidebar.setOpen(false);
    part("scroller").focus();
  },
);
part("jobs").onclick = () => openJobs(connection).catch(report);
part("keys").onclick = help;
part("rename").onclick = () => rename();
part("spending").onclick = () => openUsage(connection);
part("review").onclick = () => openDraft().review();
addEventListener("focus", () => workspace.refreshDrafts());
part("grants").onclick = () => openGrants(connection, workspace).catch(report);
// The browser would give the focus back to the button that opened a dialog, where a typed space opens it again.
document.addEventListener("close", () => keys.on || composer.focus(), { capture: true });
setInterval(() => {
  composer.outbox.flush();
  redraw();
}, CLOCK_MS);
host.connect();
addEventListener("hashchange", navigate);
navigate();

/** A steer does not wait behind the call that is shown. @param {import("./protocol.js").RunResult} result */
function sent({ run_id, queued_id }) {
  transcript.toEnd();
  const waiting = workspace.approvals.find((approval) => approval.run_id === run_id);
  if (queued_id && waiting) drop(connection, waiting).catch(report);
}

/** @param {import("./protocol.js").Methods["session/mode"][0]} params */
function raiseMode(params) {
  return connection.call("session/mode", params).then(({ mode }) => {
    feed?.refresh();
    tell(`The mode is ${mode}.`);
  }, report);
}
