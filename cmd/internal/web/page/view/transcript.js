// A session's items. Only a stretch of them is in the document, and it grows as the reader scrolls.

import { holdsSelection, List, part } from "./dom.js";
import { entryRow, isShown } from "./entry.js";
import { footerRow, withFooters } from "./footer.js";

/** @import { SessionStateResult, ViewItem, ViewRun } from "../protocol.js" */
/** @import { Footer, RunActions } from "./footer.js" */
/** @import { Row } from "./dom.js" */

/**
 * @typedef {object} Source
 * @property {Map<string, ViewItem>} items
 * @property {ViewRun} [run]
 * @property {SessionStateResult} [state]
 * @property {number} heardAtMS
 * @property {boolean} hasEarlier
 * @property {(enough: () => boolean) => Promise<void>} readBack
 */

const ROWS_AT_A_TIME = 150;
const NEAR_END_PX = 40;
/** This near to either edge of the stretch, more is added. */
const NEAR_EDGE_PX = 400;

export class Transcript {
  #scroller = part("scroller");
  #rows = part("transcript");
  #list;
  #onError;
  /** @type {Source | undefined} */
  #source;
  /** @type {RunActions | undefined} */
  #actions;
  /** @type {string | undefined} The id of the first row in the document. */
  #first;
  /** How many rows the stretch has, if it stops short of the end. */
  #length = Infinity;
  /** Set while the reader is at the end, and is to be kept there. */
  #following = true;
  #lastTop = 0;
  /** @type {string | undefined} The id of the item to go to, once the first items have come. */
  #sought;

  /** @param {(error: unknown) => void} onError */
  constructor(onError) {
    this.#onError = onError;
    /** @param {ViewItem | Footer} row */
    const create = (row) => /** @type {Row<ViewItem | Footer>} */ ("kind" in row ? entryRow(row, () => this.#actions) : footerRow(row, () => this.#actions));
    this.#list = new List(this.#rows, create, (row) => row.id);
    this.#scroller.onscroll = () => this.#scrolled();
    // What the reader has just unfolded stays in view.
    this.#scroller.addEventListener("click", ({ target }) => {
      if (!(target instanceof Element && target.closest("summary, .more"))) return;
      this.#following = false;
      setTimeout(() => this.#follow(this.#toGo < NEAR_END_PX));
    });
    const sizes = new ResizeObserver(() => this.#keepAtEnd());
    for (const box of [this.#scroller, part("column")]) sizes.observe(box);
    part("to-end").onclick = () => this.toEnd();
    part("to-start").onclick = () => this.toStart();
    part("earlier").onclick = () => this.#showEarlier();
  }

  /** @param {Source} [source] @param {RunActions} [actions] @param {string} [itemID] where to, if not the end */
  open(source, actions, itemID) {
    this.#sought = itemID;
    this.#source = source;
    this.#actions = actions;
    this.#list.show([]);
    this.toEnd();
  }

  toEnd() {
    this.#length = Infinity;
    this.#first = undefined;
    this.#follow(true);
    this.draw();
    this.#scrollToEnd();
  }

  toStart() {
    this.#afterReading(() => false, () => {
      this.#first = this.#allRows()[0]?.id;
      this.#length = ROWS_AT_A_TIME;
      this.#follow(false);
      this.draw();
      this.#lastTop = this.#scroller.scrollTop = 0;
      this.#follow(this.#toGo < 2);
      this.#scroller.focus();
    });
  }

  /** @param {string} id */
  #toItem(id) {
    this.#afterReading(() => this.#source?.items.has(id) ?? true, () => {
      const rows = this.#allRows();
      const at = rows.findIndex((row) => row.id === id);
      if (at < 0) return;
      const above = Math.min(at, ROWS_AT_A_TIME / 3);
      this.#first = rows[at - above].id;
      this.#length = ROWS_AT_A_TIME;
      this.#follow(false);
      this.draw();
      const node = this.#rows.children[above];
      node.classList.add("found");
      node.scrollIntoView({ block: node.clientHeight < this.#scroller.clientHeight ? "center" : "start" });
      this.#lastTop = this.#scroller.scrollTop;
    });
  }

  openTimeline() {
    if (this.#source?.run) this.#actions?.timeline(this.#source.run.run_id);
  }

  /** Of the latest run or landing that changed files. @param {() => void} otherwise */
  openChanges(otherwise) {
    const latest = () => this.#allRows().flatMap((row) => ("changed" in row && row.changed ? [row.runID] : "kind" in row ? (row.draft?.landing_id ?? []) : [])).at(-1);
    this.#actOnLatest("changes", latest, otherwise);
  }

  /** Of the latest undo. @param {() => void} otherwise */
  openRedo(otherwise) {
    this.#actOnLatest("redo", () => [...(this.#source?.items.values() ?? [])].findLast(({ undo }) => undo && !undo.redo)?.undo?.undone_run_id, otherwise);
  }

  /** @param {"changes" | "redo"} action @param {() => string | undefined} latest finds its run in what has been read @param {() => void} otherwise */
  #actOnLatest(action, latest, otherwise) {
    if (!this.#source) return otherwise();
    this.#afterReading(() => latest() !== undefined, () => {
      const runID = latest();
      return runID ? this.#actions?.[action](runID) : otherwise();
    });
  }

  /** @param {number} earlier how many rows to add at the top */
  draw(earlier = 0) {
    if (this.#sought && this.#source?.items.size) {
      this.#toItem(this.#sought);
      this.#sought = undefined;
    }
    const rows = this.#allRows();
    let start = this.#following && !holdsSelection(this.#rows) ? -1 : this.#indexOfFirst(rows);
    if (start < 0) start = Math.max(0, rows.length - ROWS_AT_A_TIME);
    start = Math.max(0, start - earlier);
    if (start + this.#length >= rows.length) this.#length = Infinity;
    this.#first = rows[start]?.id;

    const anchor = earlier > 0 ? this.#rows.firstElementChild : null;
    const anchorTop = anchor?.getBoundingClientRect().top ?? 0;
    part("earlier").hidden = start === 0 && !this.#source?.hasEarlier;
    const changed = this.#list.show(rows.slice(start, start + this.#length));
    if (anchor) {
      const moved = anchor.getBoundingClientRect().top - anchorTop;
      this.#scroller.scrollTop += moved;
      this.#lastTop = this.#scroller.scrollTop;
    } else if (changed) {
      this.#keepAtEnd();
    }
  }

  #allRows() {
    return this.#source ? withFooters(this.#source).filter((row) => !("kind" in row) || isShown(row)) : [];
  }

  /** @param {{ id: string }[]} rows */
  #indexOfFirst(rows) {
    return rows.findIndex((row) => row.id === this.#first);
  }

  #scrolled() {
    const top = this.#scroller.scrollTop;
    const wentUp = top < this.#lastTop;
    this.#lastTop = top;
    if (this.#length < Infinity && this.#toGo < NEAR_EDGE_PX) {
      this.#length += ROWS_AT_A_TIME;
      this.draw();
    }
    // Content that has grown since our own scroll is not the reader leaving the end.
    this.#follow(wentUp ? this.#toGo < 2 : this.#following || this.#toGo < NEAR_END_PX);
    if (wentUp && !this.#following && top < NEAR_EDGE_PX && !part("earlier").hidden) this.#showEarlier();
  }

  #showEarlier() {
    const first = this.#first;
    this.#follow(false);
    this.#afterReading(() => this.#indexOfFirst(this.#allRows()) > 0, () => first === this.#first && !this.#following && this.draw(ROWS_AT_A_TIME));
  }

  /** @param {() => boolean} enough @param {() => unknown} show is skipped if the reader has gone to another session */
  #afterReading(enough, show) {
    const source = this.#source;
    source?.readBack(enough).then(() => source === this.#source && show(), this.#onError);
  }

  /** Text that is being selected must not move. */
  #keepAtEnd() {
    if (!this.#following) return;
    if (holdsSelection(this.#rows) && this.#toGo > NEAR_END_PX) this.#follow(false);
    else this.#scrollToEnd();
  }

  #scrollToEnd() {
    if (this.#source) this.#scroller.scrollTop = this.#scroller.scrollHeight;
    this.#lastTop = this.#scroller.scrollTop;
  }

  /** How far it is to the end of the stretch. */
  get #toGo() {
    const { scrollHeight, scrollTop, clientHeight } = this.#scroller;
    return scrollHeight - scrollTop - clientHeight;
  }

  /** @param {boolean} following */
  #follow(following) {
    this.#following = following && this.#length === Infinity;
    part("to-end").hidden = this.#following || !this.#source;
    part("to-start").hidden = part("to-end").hidden || (this.#lastTop === 0 && part("earlier").hidden);
  }
}
