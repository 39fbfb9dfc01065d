// Trees of the allocations in the selected range, and the allocations in the chosen row.

import { el, fill } from "../core/dom.js";
import { count, counted, duration, moment, size } from "../core/format.js";
import { Table } from "../widgets/table.js";
import { Panel } from "./panel.js";
import { PARTS } from "./tree.js";
import { TreeSettings } from "./tree_settings.js";
import { TreeTable } from "./tree_table.js";

/** @typedef {import("../core/types.js").Allocation} Allocation */

const LISTED = 500;

export class MemoryPanel extends Panel {
  #settings = new TreeSettings(this.profile, "memory", ["memory"], this.update);
  #direction = this.#settings.choice("direction", [
    ["down", "Top-down"],
    ["up", "Bottom-up"],
  ]);
  #tree = this.feed("tree", () => {
    this.draw();
    this.#askForAllocations();
  });
  #allocations = this.feed("allocations", () => this.#drawAllocations());
  #table = new TreeTable(this.profile, "memory", () => this.#askForAllocations());
  #caption = el("div", "caption");
  /** @type {Table<Allocation>} */
  #list = new Table({
    key: "allocations",
    identify: (row) => `${row.address} ${row.begin_ns}`,
    onOpen: (row) =>
      this.profile.reveal({ begin: row.begin_ns, end: row.begin_ns + row.lifetime_ns }),
  });

  #side = el("div", "column", this.#caption, this.#list.element);

  get #question() {
    return { ...this.#settings.question, bottom_up: this.#direction.value === "up", parts: PARTS };
  }

  /** @override */
  tools() {
    return [
      ...this.#settings.tools(this.#direction.buttons()),
      el("span", "status", "Click a row for its allocations"),
    ];
  }

  /** @override */
  ask() {
    this.#tree.ask(this.#question, this.patient);
  }

  /** @override */
  draw() {
    this.body.classList.add("memory");
    if (!this.body.firstChild) fill(this.body, this.#table.element, this.#side);
    this.#table.show(this.#tree.answer, "Count", this.#direction.value === "up");
    this.#side.hidden = !this.#table.selected;
  }

  /** A row's number means something only in the tree that is on show. */
  #askForAllocations() {
    const { selected } = this.#table;
    this.#side.hidden = !selected;
    if (this.#tree.busy || !selected) return;
    this.#allocations.ask({ ...this.#question, node: selected.index, limit: LISTED });
  }

  #drawAllocations() {
    const { allocations = [], matching = 0 } = this.#allocations.answer ?? {};
    const where = this.#table.selected?.label.name;
    const more = allocations.length < matching && `; the largest ${count(allocations.length)}`;
    fill(this.#caption, counted(matching, "allocation"), where && ` in ${where}`, more);
    this.#list.show(
      [
        { title: "Size", value: (row) => row.size, format: size, width: "76px" },
        { title: "Made at", value: (row) => row.begin_ns, format: moment, width: "96px" },
        {
          title: "Lifetime",
          value: (row) => row.lifetime_ns,
          format: duration,
          cell: (row) =>
            row.fate === "freed" ? duration(row.lifetime_ns) : el("span", "warning", row.fate),
          width: "76px",
        },
        { title: "Scope", value: (row) => row.scope, width: "minmax(90px, 1fr)" },
        { title: "Thread", value: (row) => this.profile.threadName(row.thread), width: "90px" },
        { title: "Pool", value: (row) => row.pool, width: "90px" },
        { title: "Address", value: (row) => row.address, width: "130px" },
        {
          title: "Stack",
          value: (row) => row.stack.map(({ name }) => name).join(" ‹ "),
          width: "480px",
        },
      ],
      allocations,
    );
  }
}
