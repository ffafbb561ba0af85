// Messages that the daemon has not confirmed. Each keeps its key, so it can be sent until it is, and still runs once.

import { coalesce } from "./coalesce.js";
import { isLost } from "./connection.js";
import { unsentOf } from "./unsent.js";
import { mentionsIn } from "./mentions.js";
import { keep, recall } from "./storage.js";

/** @import { RunResult } from "../protocol.js" */
/** @import { Connection } from "./connection.js" */
/** @import { Content } from "./unsent.js" */
/** @typedef {{ name: string, arguments: string }} Template */
/** @typedef {Content & { session: string, key: string, token: string, template?: Template, tried?: boolean }} Message */

export class Outbox {
  /** Oldest first. */
  messages = recall("outbox", /** @type {Message[]} */ ([]));
  /** @type {(message: Message, result: RunResult) => void} */
  onSent = () => {};
  /** Sends what can be sent, in order. */
  flush;

  #connection;
  #onRefused;

  /** @param {Connection} connection @param {(error: unknown) => void} onRefused */
  constructor(connection, onRefused) {
    this.#connection = connection;
    this.#onRefused = onRefused;
    this.flush = coalesce(() => this.#sendAll(), onRefused);
  }

  /** @param {string} session @param {Template} [template] */
  sendComposed(session, template) {
    const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
    this.#store([...this.messages, { ...unsentOf(session).take(), session, key, template, token: this.#connection.token }]);
    this.flush();
  }

  /**
   * A message from before this gateway started waits for a yes: it may be stale, meant for
   * another workspace, or the work of whatever else has had this address. @param {Message} message
   */
  isHeld(message) {
    return message.token !== this.#connection.token;
  }

  /** @param {Message} message */
  release(message) {
    message.token = this.#connection.token;
    this.#store(this.messages);
    this.flush();
  }

  /** @param {Message} message */
  takeBack(message) {
    if (!this.messages.includes(message)) return;
    this.#store(this.messages.filter((other) => other !== message));
    unsentOf(message.session).restore(message);
  }

  async #sendAll() {
    while (this.#connection.state === "open") {
      const message = this.messages.find((message) => !this.isHeld(message));
      if (!message) return;
      message.tried = true;
      this.#store(this.messages);
      try {
        this.#confirm(message, await this.#send(message));
      } catch (error) {
        if (isLost(error)) return;
        // Those that were to follow it would make no sense alone.
        for (const each of this.messages.toReversed()) if (each.session === message.session && !this.isHeld(each)) this.takeBack(each);
        this.#onRefused(error);
      }
    }
  }

  /** @param {Message} message */
  async #send({ session, key, text, uploads, settings, template }) {
    const named = mentionsIn(text);
    const paths = named.length ? await this.#connection.files(named) : [];
    const options = { key, attended: true, ...settings, attachments: [...paths.map((path) => ({ path })), ...uploads] };
    if (template) return this.#connection.call("command/run", { ...template, session_id: session || undefined, when_busy: "steer", ...options });
    if (session) return this.#connection.call("message/append", { message: text, session_id: session, when_busy: "steer", ...options });
    return this.#connection.call("run/start", { question: text, ...options });
  }

  /** What has been written since a first message belongs to the session that it started. @param {Message} message @param {RunResult} result */
  #confirm(message, result) {
    const rest = this.messages.filter((other) => other !== message);
    for (const other of rest) {
      if (message.session || other.session || this.isHeld(other)) continue;
      other.session = result.session_id;
      other.settings = { ...other.settings, draft: undefined };
    }
    this.#store(rest);
    this.onSent(message, result);
  }

  /** @param {Message[]} messages */
  #store(messages) {
    this.messages = messages;
    keep("outbox", messages);
  }
}
