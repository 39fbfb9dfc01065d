// A tree as a table whose rows unfold.

import { el } from "../core/dom.js";
import { count, formatOf, share, size } from "../core/format.js";
import { search } from "../core/search.js";
import { nameOf, sourceLink } from "../widgets/labels.js";
import { Table } from "../widgets/table.js";
import { linkTree } from "./tree_settings.js";

/** @typedef {import("./tree_settings.js").TreeNode} TreeNode */
/** @typedef {import("../widgets/table.js").Column<TreeNode>} Column */

const INDENT = 10;
const NAME_WIDTH = 320;

export class TreeTable {
  #profile;
  /** @type {Table<TreeNode>} */
  #table;
  /** @type {TreeNode | null} */
  #root = null;
  /** @type {Column[]} */
  #columns = [];
  /** @type {Map<string, boolean>} What the user has folded or unfolded. */
  #chosen = new Map();
  /** @type {Set<TreeNode>} Those that begin unfolded. */
  #opened = new Set();
  #flat = false;

  /**
   * @param {import("../core/profile.js").Profile} profile
   * @param {string} key
   * @param {(node: TreeNode) => void} onSelect
   */
  constructor(profile, key, onSelect) {
    this.#profile = profile;
    this.#table = new Table({
      key,
      onSelect,
      identify: (node) => node.key,
      onOpen: (node) => this.#unfold(node, !this.#isOpen(node)),
      onKey: (node, key) => this.#onKey(node, key),
      onSort: () => this.#refresh(),
      classOf: (node) => (search.matches(node.label.name) ? "" : "dim"),
    });
    this.element = this.#table.element;
    search.changed.listen(() => this.#refresh());
  }

  get selected() {
    return this.#table.selected;
  }

  /**
   * @param {import("../core/types.js").Tree | null} tree
   * @param {string} counted What its counts are of.
   * @param {boolean} flat Begin with the roots alone, not with the heaviest path unfolded.
   */
  show(tree, counted, flat) {
    this.#root = tree && linkTree(tree);
    this.#flat = flat;
    this.#columns = tree ? [...costColumns(tree, counted), this.#nameColumn()] : [];
    this.#refresh();
  }

  /** @returns {Column} */
  #nameColumn() {
    return {
      title: "Name",
      value: (node) => node.label.name,
      cell: (node) => {
        const arrow = el("span", node.children.length ? "fold" : "fold leaf");
        arrow.ariaExpanded = String(this.#isOpen(node));
        arrow.style.marginLeft = `${node.depth * INDENT}px`;
        arrow.addEventListener("click", () => this.#unfold(node, !this.#isOpen(node)));
        return el("span", "name", arrow, nameOf(this.#profile, node.label), sourceLink(node.label));
      },
    };
  }

  /** @param {TreeNode} node */
  #isOpen(node) {
    return this.#chosen.get(node.key) ?? this.#opened.has(node);
  }

  /**
   * Unfolding goes on down a chain of only children.
   * @param {TreeNode} node
   * @param {boolean} open
   */
  #unfold(node, open) {
    this.#chosen.set(node.key, open);
    for (let at = node; open && at.children.length === 1; at = at.children[0])
      this.#chosen.set(at.children[0].key, true);
    this.#refresh();
  }

  /**
   * @param {TreeNode} node
   * @param {string} key
   */
  #onKey(node, key) {
    const wantsOpen = key === "ArrowRight";
    if (node.children.length && wantsOpen !== this.#isOpen(node)) this.#unfold(node, wantsOpen);
    else if (wantsOpen) this.#table.select(this.#table.sorted(this.#columns, node.children)[0]);
    else if (node.depth > 0) this.#table.select(node.parent);
  }

  /**
   * Unfolds the way to what is searched for, or else the heaviest path.
   * @param {TreeNode} root
   */
  #chooseOpened(root) {
    this.#opened.clear();
    if (!search.text) {
      for (let at = root.children.at(0); at && !this.#flat; at = at.children.at(0))
        if (at.total.weight >= root.children[0].total.weight / 10) this.#opened.add(at);
      return;
    }
    const waiting = [...root.children];
    for (let node; (node = waiting.pop());) {
      if (search.matches(node.label.name)) {
        for (let at = node.parent; at && !this.#opened.has(at); at = at.parent)
          this.#opened.add(at);
      } else if (!this.#flat) {
        waiting.push(...node.children);
      }
    }
  }

  #refresh() {
    const root = this.#root;
    if (root) this.#chooseOpened(root);
    /** @param {TreeNode} parent */
    const shownUnder = (parent) => {
      const leading = parent.children.filter(
        (node) => this.#opened.has(node) || search.matches(node.label.name),
      );
      const isFiltered = search.text && (parent === root || this.#opened.has(parent));
      return this.#table.sorted(this.#columns, isFiltered ? leading : parent.children).toReversed();
    };
    const rows = [];
    const waiting = root ? shownUnder(root) : [];
    for (let node; (node = waiting.pop());) {
      rows.push(node);
      if (this.#isOpen(node)) waiting.push(...shownUnder(node));
    }
    const deepest = rows.reduce((most, node) => Math.max(most, node.depth), 0);
    for (const column of this.#columns.slice(-1))
      column.width = `minmax(${NAME_WIDTH + deepest * INDENT}px, 1fr)`;
    this.#table.show(this.#columns, rows, search.text ? "Nothing matches the search." : undefined);
  }
}

/**
 * @param {import("../core/types.js").Tree} tree
 * @param {string} counted
 * @returns {Column[]}
 */
function costColumns({ unit, total: whole }, counted) {
  const format = formatOf(unit);
  /** @param {"total" | "self"} part */
  const bar = (part) => (/** @type {TreeNode} */ node) => node[part].weight / whole;
  /** @type {Column} */
  const total = { title: "Total", value: (node) => node.total.weight, format, bar: bar("total") };
  /** @type {Column} */
  const self = { title: "Self", value: (node) => node.self.weight, format, bar: bar("self") };
  /** @type {Column} */
  const counts = {
    title: counted,
    value: (node) => node[counted === "Calls" ? "self" : "total"].count,
    format: count,
    width: "92px",
  };
  if (unit !== "bytes")
    return [
      total,
      {
        ...total,
        title: "Share",
        format: (weight) => share(weight, whole),
        bar: undefined,
        width: "64px",
      },
      self,
      counts,
    ];
  return [
    total,
    counts,
    { title: "Mean", value: (node) => node.total.weight / (node.total.count || 1), format: size },
    self,
    { title: "Self count", value: (node) => node.self.count, format: count },
  ];
}
