// Cards for the calls that wait: all of them in the inbox, and a session's own below its transcript.

import { count } from "../format.js";
import { host } from "../host.js";
import { sessionLink, shownSession } from "../route.js";
import { diffView, editorButton } from "./diff.js";
import { h, List, part, setText } from "./dom.js";
import { guardedButton } from "./guard.js";
import { exact, line, prose } from "./text.js";

/** @import { Methods, PendingApproval, Session } from "../protocol.js" */
/** @typedef {Methods["approval/decide"][0]} Decision */

const SHORT_LINES = 8;
const SHORT_CHARACTERS = 400;
/** A diff may be this many times as long as a command before its start is out of sight. */
const DIFF_ALLOWANCE = 2;

export class Approvals {
  #node = part("approvals");
  #list;
  #decide;
  #sessionOf;
  #raise;

  /**
   * @param {(decision: Decision) => Promise<boolean>} decide resolves to whether the call has its answer
   * @param {(approval: PendingApproval) => Session | undefined} sessionOf
   * @param {(params: Methods["session/mode"][0]) => Promise<void>} raise
   */
  constructor(decide, sessionOf, raise) {
    this.#raise = raise;
    this.#decide = decide;
    this.#sessionOf = sessionOf;
    this.#list = new List(this.#node, (/** @type {PendingApproval} */ approval) => this.#card(approval), JSON.stringify);
  }

  /** @param {PendingApproval[]} approvals */
  draw(approvals) {
    this.#list.show(approvals);
  }

  focus() {
    this.#node.querySelector("article")?.focus();
  }

  /** @param {PendingApproval} approval */
  #card(approval) {
    const { run_id, tool_call_id, tool_name, grant, diff_preview, allowed_in } = approval;
    const preview = approval.approval_preview || approval.input_preview || "";
    const answers = h("fieldset", "answers", reminder(approval, preview));

    const stored = `reason ${run_id} ${tool_call_id}`;
    const reason = h("input", { placeholder: "Tell the model why not (optional)", ariaLabel: "Reason for denying" });
    reason.value = host.storage.getItem(stored) ?? "";
    reason.oninput = () => host.storage.setItem(stored, reason.value);
    /** @param {Omit<Decision, "run_id" | "tool_call_id">} decision */
    const decide = async (decision) => {
      const answered = await this.#decide({ run_id, tool_call_id, ...decision });
      if (answered) host.storage.removeItem(stored);
      return answered;
    };
    const deny = guardedButton("", () => decide({ decision: "deny", reason: reason.value.trim() || undefined }), "Deny");
    reason.onkeydown = (event) => {
      if (event.key === "Enter" && !event.isComposing) deny.click();
    };
    answers.append(h("div", "choice", guardedButton("primary", () => decide({ decision: "grant" }), "Allow"), deny, reason));
    for (const rule of approval.grant_options ?? (grant ? [grant] : [])) {
      const grant_rule = rule === grant ? undefined : rule;
      const shown = !grant_rule && rule === `${tool_name} ${preview}` ? "exactly this" : h("code", {}, exact(rule));
      const always = /** @type {const} */ (["session", "workspace"]).map((remember) =>
        guardedButton("quiet small", () => decide({ decision: "grant", remember, grant_rule }), grant_rule ? `for the ${remember}` : `in this ${remember}`),
      );
      answers.append(h("div", "always", h("span", {}, grant_rule ? "Always allow all that matches " : "Always allow ", shown), ...always));
    }
    if (allowed_in === "autonomous") {
      // The grant goes first, since an editor checks it against unsaved files.
      const raise = async () => {
        const session = this.#sessionOf(approval);
        if (session && (await decide({ decision: "grant" }))) await this.#raise({ session_id: session.session_id, mode: "autonomous" });
      };
      answers.append(h("div", "always", guardedButton("quiet small", raise, "Stop asking inside the sandbox"), h("span", {}, "Allows this, and makes the session autonomous")));
    }

    const { editor } = host;
    const inEditor = editor && diff_preview ? () => editor.review({ kind: "approval", run_id, tool_call_id }) : undefined;
    // Whoever is typing in a file keeps that in view.
    if (shownSession() && document.hasFocus()) inEditor?.();

    const origin = h("a", "origin");
    const danger = risk(approval);
    const title = `Allow ${line(tool_name)}?`;
    const node = h(
      "article",
      { className: danger ? "approval risky" : "approval", tabIndex: -1, ariaLabel: title },
      h("header", {}, h("h2", {}, title), danger && h("span", "tag", danger), editorButton(inEditor), origin),
      h("p", "reason", prose(approval.reason ?? "")),
      h("pre", "command", exact(preview)),
      diff_preview && diffView(diff_preview),
      answers,
    );
    const update = () => {
      const session = this.#sessionOf(approval);
      origin.hidden = !session;
      if (!session) return;
      origin.href = sessionLink(session.session_id);
      setText(origin, line(session.title ?? session.latest_question));
    };
    return { node, update };
  }
}

/** The top of a long card is out of sight from its buttons, so what matters of it is said again. @param {PendingApproval} approval @param {string} preview */
function reminder(approval, preview) {
  /** @param {string} text @param {number} allowance */
  const isLong = (text, allowance) => text.split("\n").length > allowance * SHORT_LINES || text.length > allowance * SHORT_CHARACTERS;
  const diff = approval.diff_preview ?? "";
  const long = isLong(preview, 1) ? preview : isLong(diff, DIFF_ALLOWANCE) && diff.trimEnd();
  if (!long) return undefined;
  const danger = risk(approval);
  return h(
    "div",
    "reminder",
    h("p", {}, h("strong", {}, line(approval.tool_name)), " ", long !== preview && h("code", {}, exact(preview)), " ", danger && h("span", "tag", danger)),
    h("p", "why", prose(approval.reason ?? "")),
    h("p", "length", `Read it from the top: ${count(long.split("\n").length, "line")}, ${count(long.length, "character")}.`),
  );
}

/** How a call would reach beyond the workspace. @param {PendingApproval} approval */
function risk({ effect, reach }) {
  if (reach === "unsandboxed") return "Outside the sandbox";
  if (effect === "network" || reach === "network") return "Uses the network";
  if (reach === "secret_files") return "Opens secret files";
  return reach === "port" ? "Opens a port" : undefined;
}
