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
    const { scopes = [], threads = [], limit = "" } = this.#scheduling.answer ?? {};
    const isOfScopes = this.#subject.value === "scopes";
    const rows = (isOfScopes ? scopes : threads).filter((row) => search.matches(row.name));
    const parts = /** @type {const} */ ([
      ["Running", "running_ns"],
      ["Blocked", "blocked_ns"],
      ["Preempted", "preempted_ns"],
      ["Off the CPU", "off_cpu_ns"],
    ]).filter(([, field]) => rows.some((row) => row[field]));
    /** @param {TimeSplit} row */
    const totalOf = (row) => parts.reduce((sum, [, field]) => sum + (row[field] ?? 0), 0);
    /** @type {import("../widgets/table.js").Column<TimeSplit>[]} */
    const columns = parts.map(([title, field]) => ({
      title,
      value: (row) => row[field] ?? 0,
      format: duration,
      bar: (row) => (row[field] ?? 0) / totalOf(row),
      width: "130px",
    }));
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
          title: "Held while others waited by",
          value: ({ holders }) =>
            holders
              .map(({ thread, scope }) => (scope ? `${thread} in ${scope}` : thread))
              .join(", "),
        },
      ],
      (this.#locks.answer ?? []).filter((row) => search.matches(row.name)),
    );
  }
}
