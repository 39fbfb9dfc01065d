// Source lines with their samples, beside the functions that have the most.

import { el, fill, titled } from "../core/dom.js";
import { count, duration, place, share } from "../core/format.js";
import { recall } from "../core/link.js";
import { openSource } from "../core/navigate.js";
import { search } from "../core/search.js";
import { highlight } from "../widgets/highlight.js";
import { nameOf } from "../widgets/labels.js";
import { Table } from "../widgets/table.js";
import { Panel } from "./panel.js";
import { linkTree } from "./tree_settings.js";

/** @typedef {import("../core/types.js").Source} Source */
/** @typedef {Source["lines"][number] & { text: string, inComment?: boolean }} Line */

export class SourcePanel extends Panel {
  #status = el("span", "path");
  #functions = this.feed("tree", () => {
    this.#drawFunctions();
    this.ask();
  });
  #source = this.feed("source");
  /** The place that the listing has been scrolled to. */
  #shown = "";
  /** @type {Table<import("./tree_settings.js").TreeNode>} */
  #list = new Table({
    key: "functions",
    identify: (node) => node.key,
    onSelect: ({ label: { name, file, line = 0 } }) => {
      this.profile.pick({ kind: "function", name });
      if (file) openSource({ file, line });
    },
    classOf: (node) => (node.label.file ? "" : "dim"),
  });
  /** @type {Table<Line>} */
  #listing = new Table({ key: "source", identify: (row) => String(row.line) });

  /** Where to look: at first, the function with most samples. */
  get #place() {
    if (recall("file")) return { file: recall("file"), line: Number(recall("line")) };
    const roots = this.#functions.answer ? linkTree(this.#functions.answer).children : [];
    const { file = "", line = 0 } = roots.find(({ label }) => label.file)?.label ?? {};
    return { file, line };
  }

  /** @override */
  tools() {
    return [this.#status];
  }

  /** @override */
  ask() {
    const { query, info } = this.profile;
    const { file } = this.#place;
    if (info.has.samples)
      this.#functions.ask({ ...query, bottom_up: true, depth: 1, parts: 10000 }, this.patient);
    if (file) this.#source.ask({ ...query, file }, this.patient);
  }

  /** @override */
  excuse() {
    return this.#place.file ? "" : "Click a file and line anywhere to see it here.";
  }

  /** @override */
  draw() {
    const source = this.#source.answer;
    this.#drawFunctions();
    if (!source) return;
    const warning =
      source.refusal ??
      (source.newer && "changed since this profile began, so lines may have moved");
    fill(
      this.#status,
      !source.refusal && titled(el("span", "", source.path), source.file),
      warning && el("span", "warning", warning),
    );
    const rows = linesOf(source);
    this.#listing.show(lineColumns(source), rows, "No samples in this file.");
    const { file, line } = this.#place;
    const target = rows.find((row) => row.line >= line);
    if (source.file !== file || this.#shown === `${file}:${line}` || !target) return;
    this.#shown = `${file}:${line}`;
    this.#listing.center(target);
  }

  #drawFunctions() {
    const tree = this.#functions.answer;
    const nodes = tree ? linkTree(tree).children : [];
    this.body.classList.add("source");
    if (!this.body.firstChild) fill(this.body, this.#list.element, this.#listing.element);
    this.#list.element.hidden = !this.profile.info.has.samples;
    this.#list.show(
      [
        {
          title: "Function",
          value: ({ label }) => `${label.name} (${place(label)})`,
          cell: ({ label }) => nameOf(this.profile, label),
        },
        {
          title: "Self",
          value: (node) => node.self.weight,
          format: duration,
          bar: (node) => node.self.weight / nodes[0].self.weight,
        },
      ],
      nodes.filter(({ label }) => search.matches(label.name)),
    );
  }
}

/**
 * Every line of the text; without the text, those that have samples.
 * @param {Source} source
 * @returns {Line[]}
 */
function linesOf({ text, lines }) {
  if (text === undefined) return lines.map((line) => ({ ...line, text: "" }));
  const costs = new Map(lines.map((cost) => [cost.line, cost]));
  let inComment = false;
  return text.split(/\r?\n/).map((text, index) => {
    const line = { line: index + 1, self: 0, total: 0, ...costs.get(index + 1), text, inComment };
    const [opened, closed] = [text.search(/(^|\s)\/\*(?!.*\*\/)/), text.indexOf("*/")];
    inComment = opened >= 0 || (inComment && closed < 0);
    return line;
  });
}

/**
 * @param {Source} source
 * @returns {import("../widgets/table.js").Column<Line>[]}
 */
function lineColumns({ lines, samples }) {
  const most = lines.reduce((most, line) => Math.max(most, line.total), 1);
  /** @param {number} value */
  const format = (value) => (value ? count(value) : "");
  return [
    {
      title: "Self",
      help: "Samples at the line",
      value: (row) => row.self,
      format,
      bar: (row) => row.self / most,
      width: "64px",
    },
    {
      title: "Total",
      help: "Samples at the line and in what it calls",
      value: (row) => row.total,
      format,
      bar: (row) => row.total / most,
      width: "64px",
    },
    {
      title: "Share",
      help: "Of all samples in the range",
      value: (row) => row.total,
      format: (total) => (total ? share(total, samples) : ""),
      width: "60px",
    },
    {
      title: "Line",
      value: (row) => row.line,
      format: String,
      cell: (row) => el("span", "faint", String(row.line)),
      width: "56px",
    },
    {
      title: "Source",
      value: (row) => row.text,
      cell: (row) => el("code", "", ...highlight(row.text, row.inComment)),
      width: "minmax(760px, 1fr)",
    },
  ];
}
