// Statistics for each scope in the selected range. The inspector shows the chosen row's histogram.

import { fill } from "../core/dom.js";
import { count, duration, place } from "../core/format.js";
import { search } from "../core/search.js";
import { Choice } from "../widgets/controls.js";
import { nameOf, sourceLink } from "../widgets/labels.js";
import { Table } from "../widgets/table.js";
import { Panel } from "./panel.js";

/** @typedef {import("../core/types.js").ScopeRow} Row */
/** @typedef {import("../widgets/table.js").Column<Row>} Column */

export class ScopesPanel extends Panel {
  #by = new Choice(
    "scopes-by",
    [
      ["name", "By name"],
      ["site", "By site"],
      ["group", "By group"],
    ],
    this.update,
  );
  #scopes = this.feed("scopes");
  /** @type {Table<Row>} */
  #table = new Table({
    key: "scopes",
    identify: (row) => `${row.name} ${place(row)}`,
    onSelect: ({ name }) => this.#isOfScopes && this.profile.pick({ kind: "scope", name }),
    onOpen: ({ name }) => this.#isOfScopes && this.profile.goToCall(name, "longest"),
  });

  get #isOfScopes() {
    return this.#by.value !== "group";
  }

  /** @override */
  tools() {
    return [this.#by.buttons()];
  }

  /** @override */
  ask() {
    this.#scopes.ask({ ...this.profile.query, by: this.#by.value }, this.patient);
  }

  /** @override */
  draw() {
    const rows = this.#scopes.answer ?? [];
    const largest = rows.at(0)?.total_ns ?? 0;
    /**
     * @param {string} title
     * @param {"mean_ns" | "min_ns" | "p50_ns" | "p99_ns" | "max_ns"} field
     * @returns {Column}
     */
    const perCall = (title, field) => ({
      title,
      help: "Of one call",
      width: "74px",
      value: (row) => row[field],
      format: duration,
      cell: (row) => (row.count ? duration(row[field]) : "–"),
    });
    /** @type {Column[]} */
    const columns = [
      {
        title: "Name",
        value: (row) => row.name,
        cell: (row) => nameOf(this.profile, { name: row.name || "(no group)" }),
      },
      { title: "Calls", value: (row) => row.count, format: count, width: "100px" },
      {
        title: "Total",
        value: (row) => row.total_ns,
        format: duration,
        bar: (row) => row.total_ns / largest,
      },
      {
        title: "Self",
        help: "With no scope inside",
        value: (row) => row.self_ns,
        format: duration,
        bar: (row) => row.self_ns / largest,
      },
      perCall("Mean", "mean_ns"),
      perCall("Min", "min_ns"),
      perCall("Median", "p50_ns"),
      perCall("p99", "p99_ns"),
      perCall("Max", "max_ns"),
      { title: "Source", value: place, cell: sourceLink, width: "minmax(110px, 160px)" },
    ];
    if (!this.body.firstChild) fill(this.body, this.#table.element);
    this.#table.show(
      columns,
      rows.filter((row) => search.matches(row.name)),
      "No such scope ran in this range.",
    );
  }
}
