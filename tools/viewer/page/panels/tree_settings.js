// The choices that shape a tree, and the tree that comes of them.

import { Choice, Toggle } from "../widgets/controls.js";

/** @typedef {import("../core/types.js").Label} Label */
/** @typedef {import("../core/types.js").Cost} Cost */

/**
 * @typedef {object} TreeNode
 * @property {Label} label
 * @property {Cost} self
 * @property {Cost} total
 * @property {TreeNode} [parent]
 * @property {TreeNode[]} children
 * @property {number} depth The root's is -1.
 * @property {number} index Its place in the answer.
 * @property {string} key The same for the same path in another answer.
 */

/** All of a larger profile takes seconds to combine with its scopes, so that waits to be asked for. */
const LARGE_FILE = 256 << 20;
const MEMORY_COSTS = ["allocated", "live", "freed"];

export class TreeSettings {
  #profile;
  #prefix;
  #onChange;
  #costs;

  /**
   * @param {import("../core/profile.js").Profile} profile
   * @param {string} prefix Of their names in the link.
   * @param {("time" | "memory")[]} costs
   * @param {() => void} onChange
   */
  constructor(profile, prefix, costs, onChange) {
    this.#profile = profile;
    this.#prefix = prefix;
    this.#costs = costs;
    this.#onChange = onChange;
    this.foldInlines = new Toggle(`${prefix}-fold`, onChange);
    this.byThread = new Toggle(`${prefix}-threads`, onChange);
    this.grouping = this.choice("grouping", [
      ["function", "By function"],
      ["line", "By line"],
      ["address", "By address"],
    ]);
  }

  /**
   * @param {string} name
   * @param {import("../widgets/controls.js").Option[]} options
   */
  choice(name, options) {
    return new Choice(`${this.#prefix}-${name}`, options, this.#onChange);
  }

  get cost() {
    const { has, properties } = this.#profile.info;
    const time = this.#costs.includes("time");
    const memory = this.#costs.includes("memory") && has.memory;
    const values = (properties["sample.values"] ?? "")
      .split(",")
      .filter((name) => name && name !== "time");
    return this.choice("cost", [
      time && (has.samples || has.scopes) && ["cpu", "Time"],
      ...values.map(
        (name) =>
          /** @type {import("../widgets/controls.js").Option} */ (time && [`value ${name}`, name]),
      ),
      time && has.locks && ["locks", "Waits for locks"],
      time && properties["sample.clock"] === "wall" && ["blocked", "Blocked time"],
      memory && ["allocated", "Allocated"],
      memory && ["live", "Live at the end"],
      memory && ["freed", "Freed"],
    ]);
  }

  get source() {
    const { has, file_bytes } = this.#profile.info;
    const cost = this.cost.value;
    const stacks = cost !== "cpu" || has.samples;
    const combined = stacks && has.scopes;
    const choice = this.choice("source", [
      combined && ["combined", "Combined"],
      has.scopes && !cost.startsWith("value ") && ["scopes", "Scopes"],
      stacks && ["samples", "Functions"],
    ]);
    if (file_bytes > LARGE_FILE && !this.#profile.range) choice.fallback = "samples";
    return choice;
  }

  get isMemory() {
    return MEMORY_COSTS.includes(this.cost.value);
  }

  /** What a cost's count is of. */
  get counted() {
    if (this.isMemory) return "Allocations";
    if (this.cost.value === "locks") return "Waits";
    return this.source.value === "scopes" && this.cost.value === "cpu" ? "Calls" : "Samples";
  }

  get question() {
    const [cost, weight] = this.cost.value.split(" ");
    return {
      ...this.#profile.query,
      cost: weight ? "cpu" : cost || undefined,
      weight,
      source: this.source.value || undefined,
      grouping: this.grouping.value,
      fold_inlines: this.foldInlines.on,
      by_thread: this.byThread.on,
    };
  }

  /** @param {import("../core/dom.js").Child} direction */
  tools(direction) {
    const hasFunctions = this.source.value !== "scopes";
    return [
      this.#costs.includes("time") ? this.cost.menu("What to weigh") : this.cost.buttons(),
      this.source.buttons(),
      direction,
      hasFunctions && this.grouping.menu("Grouping"),
      hasFunctions && this.foldInlines.button("Fold inlines"),
      this.byThread.button("By thread"),
    ];
  }
}

/**
 * Links an answer's nodes under one root.
 * @param {import("../core/types.js").Tree} tree
 */
export function linkTree(tree) {
  /** @type {TreeNode} */
  const root = {
    label: { kind: "other", name: "All" },
    self: { weight: 0, count: 0 },
    total: { weight: tree.total, count: tree.total_count },
    children: [],
    depth: -1,
    index: -1,
    key: "",
  };
  const path = [root];
  tree.nodes.forEach(({ depth, self, self_count, total, total_count, ...label }, index) => {
    const parent = path[depth];
    path[depth + 1] = {
      label,
      self: { weight: self, count: self_count },
      total: { weight: total, count: total_count },
      parent,
      children: [],
      depth,
      index,
      key: `${parent.key}\n${label.name} ${label.line} ${label.address}`,
    };
    parent.children.push(path[depth + 1]);
  });
  return root;
}
