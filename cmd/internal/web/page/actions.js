// What can be done with a session's runs and calls. It stands between the connection and the drawing, which knows of none.

import { host } from "./host.js";
import { goTo, placeLink } from "./route.js";
import { hasCode } from "./state/connection.js";
import { unsentOf } from "./state/unsent.js";
import { openBlame } from "./view/blame.js";
import { openChanges } from "./view/changes.js";
import { confirmDiscard, openLanding } from "./view/landing.js";
import { openTimeline } from "./view/timeline.js";
import { report, tell } from "./view/toasts.js";

/** @import { Review } from "./host.js" */
/** @import { PendingApproval } from "./protocol.js" */
/** @import { Connection } from "./state/connection.js" */
/** @import { Feed } from "./state/feed.js" */
/** @import { Decision } from "./view/approvals.js" */
/** @import { RunActions } from "./view/footer.js" */

/** @param {Review} review */
const inEditor = (review) => host.editor?.review.bind(undefined, review);

/** Resolves to whether the call has its answer. @param {Connection} connection @param {Decision} decision */
export async function decide(connection, decision) {
  try {
    await connection.call("approval/decide", decision);
  } catch (error) {
    if (hasCode(error, "not_found")) tell("That call had been answered already.");
    else report(error);
    return hasCode(error, "not_found");
  }
  return true;
}

/** Denies a call that stands in a message's way. @param {Connection} connection @param {PendingApproval} approval */
export async function drop(connection, { run_id, tool_call_id }) {
  try {
    await connection.call("approval/decide", { run_id, tool_call_id, decision: "deny", reason: "a new message came first" });
  } catch (error) {
    if (!hasCode(error, "not_found")) throw error;
  }
}

/** @param {Connection} connection @param {Feed} feed @returns {RunActions} */
export function runActions(connection, feed) {
  const itemsOf = (/** @type {string} */ runID) => [...feed.items.values()].filter((item) => item.run_id === runID);
  const revision = () => feed.revision;
  /** @param {string} path @param {boolean} inWorktree */
  const blame = (path, inWorktree) => openBlame(path, connection.call("file/blame", { path, session_id: inWorktree ? feed.id : undefined }), (session, item) => goTo(placeLink(session, item)));
  const sessionChanges = () => openChanges("The whole session", { revision, blame, inEditor: inEditor({ kind: "changes", session_id: feed.id }), diff: () => connection.call("session/diff", { session_id: feed.id }) });
  return {
    resume: (run_id) => connection.call("run/resume", { run_id }).catch(report),
    // Another model is often the way past a refusal, so what has been chosen for the next message goes along.
    retry(run_id) {
      const unsent = unsentOf(feed.id);
      return connection.call("run/retry", { run_id, attended: true, ...unsent.settings }).then(() => unsent.set({ settings: { verify: unsent.settings.verify } }), report);
    },
    changes: (run_id) =>
      openChanges(feed.question(run_id), {
        revision,
        blame,
        inEditor: inEditor({ kind: "changes", session_id: feed.id, run_id }),
        diff: () => connection.call("run/diff", { run_id }),
        undo: (scope) => connection.call("run/undo", { run_id, ...scope }),
        instead: { label: "Whole session", act: sessionChanges },
      }),
    sessionChanges,
    redo: (run_id) =>
      openChanges(feed.question(run_id), {
        title: "Redo",
        revision,
        diff: () => connection.call("run/redo", { run_id, dry_run: true }),
        redo: () => connection.call("run/redo", { run_id }),
      }),
    timeline(runID) {
      const pastItsStart = () => [...feed.items.values()].find((item) => item.run_id)?.run_id !== runID;
      feed.readBack(pastItsStart).then(() => openTimeline(feed.question(runID), () => itemsOf(runID)), report);
    },
  };
}

/** What can be done with a session that is an open draft. @param {Connection} connection @param {Feed} feed @param {string} question */
export function draftActions(connection, feed, question) {
  const session_id = feed.id;
  const drop = () => connection.call("draft/discard", { session_id }).then(({ warning }) => warning && tell(warning));
  const discard = () => confirmDiscard(question, session_id, drop);
  const update = async () => {
    const { files, conflicts, run } = await connection.call("draft/update", { session_id, verify: unsentOf(session_id).settings.verify });
    if (!files && !conflicts?.length && !run) tell("The draft is up to date already.");
  };
  const review = () =>
    openLanding(question, {
      revision: () => feed.revision,
      isClosed: () => feed.closedAs !== undefined,
      land: (params) => connection.call("draft/land", { session_id, ...params }),
      update,
      discard,
      inEditor: inEditor({ kind: "draft", session_id }),
      branch: `plato/draft-${session_id.slice(4, 12)}`,
    });
  return { review, update, discard };
}
