// Numbers as people read them.

/** @import { Usage } from "./protocol.js" */

/** @param {number} n @param {string} noun */
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

/** @param {number} n */
export function thousands(n) {
  if (n < 1000) return String(n);
  return n < 999_950 ? `${(n / 1e3).toFixed(1)}k` : `${(n / 1e6).toFixed(2)}M`;
}

/** @param {number} ms */
export function duration(ms) {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ms`;
  if (ms < 59_950) return `${Math.round(ms / 100) / 10} s`;
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** @param {number} then in milliseconds since 1970 */
export function age(then) {
  const minutes = Math.floor((Date.now() - then) / 60_000);
  if (minutes < 1) return "now";
  if (minutes < 60) return `${minutes} min`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)} h`;
  return new Date(then).toLocaleDateString("en", { month: "short", day: "numeric" });
}

/** @param {number} usd @param {unknown} partly is set if some calls are left out */
const dollars = (usd, partly) => `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}${partly ? "+?" : ""}`;

/** @param {Usage} usage */
export const cost = ({ cost_usd, partly_priced }) => (cost_usd === undefined ? "" : dollars(cost_usd, partly_priced));

/** Names a person and their client. Older records have only the client. @param {string | undefined} account @param {string | undefined} actor */
export const who = (account, actor) => (account ? `${account} in ${actor}` : actor);

/** Never passes calls of unknown price off as free. It is empty if nothing has been spent. @param {{ cost_usd?: number, unpriced_calls?: number }} spent */
export function price({ cost_usd, unpriced_calls }) {
  if (!cost_usd) return unpriced_calls ? "unknown" : "";
  return dollars(cost_usd, unpriced_calls);
}

/** @param {Usage} usage */
export const tokens = (usage) => `${usage.estimated ? "about " : ""}${thousands(usage.input_tokens)} in, ${thousands(usage.output_tokens)} out`;

/** @param {{ files: number, added: number, removed: number }} draft */
export const size = ({ files, added, removed }) => (files ? `${count(files, "file")}, +${added} −${removed}` : "No changes");

/** Joins the facts that there are. @param {(string | false | undefined)[]} parts */
export const facts = (...parts) => parts.filter(Boolean).join(" · ");
