// Where time went when it did not go to work: off the CPU, and waiting for locks.

import { el, fill } from "../core/dom.js";
import { count, duration } from "../core/format.js";
import { search } from "../core/search.js";
import { Choice } from "../widgets/controls.js";
import { nameOf } from "../widgets/labels.js";
import { Table } from "../widgets/table.js";
import { Panel } from "./panel.js";

/** @typedef {import("../core/types.js").TimeSplit} TimeSplit */

export class WaitsPanel extends Panel {
  #scheduling = this.feed("scheduling");
  #locks = this.feed("locks");
  #status = el("span", "status");
  /** @type {Table<TimeSplit>} */
  #splits = new Table({
    key: "splits",
    identify: (row) => row.name,
    onSelect: ({ name }) =>
      this.#subject.value === "scopes" && this.profile.pick({ kind: "scope", name }),
  });
  /** @type {Table<import("../core/types.js").Lock>} */
  #lockTable = new Table({ key: "locks", identify: (row) => row.name });

  get #subject() {
    const { has } = this.profile.info;
    return new Choice(
      "waits",
      [
        has.switches && has.scopes && ["scopes", "Scopes"],
        has.switches && ["threads", "Threads"],
        has.locks && ["locks", "Locks"],
      ],
      this.update,
    );
  }

  /** @override */
  tools() {
    return [this.#subject.buttons(), this.#status];
  }

  /** @override */
  ask() {
    const feed = this.#subject.value === "locks" ? this.#locks : this.#scheduling;
    feed.ask(this.profile.query, this.patient);
  }

  /** @override */
  draw() {
    if (this.#subject.value === "locks") this.#drawLocks();
    else this.#drawSplits();
  }

  #drawSplits() {
    const { scopes, threads, limit } = this.#scheduling.answer ?? {};
    const isOfScopes = this.#subject.value === "scopes";
    const rows = ((isOfScopes ? scopes : threads) ?? []).filter((row) => search.matches(row.name));
    const columns = [
      splitColumn("Running", "running_ns"),
      splitColumn("Off the CPU", "off_cpu_ns"),
      splitColumn("Blocked", "blocked_ns"),
      splitColumn("Preempted", "preempted_ns"),
    ];
    fill(this.#status, limit);
    if (!this.#splits.element.parentNode) fill(this.body, this.#splits.element);
    this.#splits.show(
      [
        {
          title: "Name",
          value: (row) => row.name,
          cell: ({ name }) => (isOfScopes ? nameOf(this.profile, { name }) : name),
        },
        ...columns,
      ],
      rows,
    );
  }

  #drawLocks() {
    const { locks = [], holders = [] } = this.#locks.answer ?? {};
    /** @param {string} name */
    const mainHolder = (name) => {
      const { thread, scope } = holders.find(({ lock }) => lock === name) ?? {};
      return [this.profile.threadName(thread ?? 0), scope].filter(Boolean).join(" in ");
    };
    fill(this.#status);
    if (!this.#lockTable.element.parentNode) fill(this.body, this.#lockTable.element);
    this.#lockTable.show(
      [
        { title: "Lock", value: (row) => row.name },
        { title: "Taken", value: (row) => row.acquisitions, format: count },
        { title: "Waits", value: (row) => row.waits, format: count },
        { title: "Waited", value: (row) => row.wait_ns, format: duration },
        {
          title: "Longest wait",
          value: (row) => row.max_wait_ns,
          format: duration,
          width: "100px",
        },
        { title: "Held", value: (row) => row.hold_ns, format: duration },
        {
          title: "Longest hold",
          value: (row) => row.max_hold_ns,
          format: duration,
          width: "100px",
        },
        {
          title: "Others mostly waited for",
          value: (row) => mainHolder(row.name),
        },
      ],
      locks.filter((row) => search.matches(row.name)),
    );
  }
}

/**
 * A part that was not measured is blank, not zero.
 * @param {string} title
 * @param {Exclude<keyof TimeSplit, "name">} field
 * @returns {import("../widgets/table.js").Column<TimeSplit>}
 */
function splitColumn(title, field) {
  return {
    title,
    value: (row) => row[field] ?? -1,
    format: (ns) => (ns < 0 ? "" : duration(ns)),
    bar: (row) => (row[field] ?? 0) / (row.total_ns ?? 1),
    width: "130px",
  };
}
