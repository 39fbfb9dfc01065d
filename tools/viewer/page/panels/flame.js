// The flame graph of the selected range.

import { fill } from "../core/dom.js";
import { clamp, count, formatOf, place, share } from "../core/format.js";
import { Flame } from "../widgets/flame.js";
import { describeLabel, pickOf } from "../widgets/labels.js";
import { Panel } from "./panel.js";
import { linkTree, TreeSettings } from "./tree_settings.js";

/** @typedef {import("./tree_settings.js").TreeNode} TreeNode */

/** A box under one part in so many of the width is too thin to draw. */
const PARTS = 4096;

export class FlamePanel extends Panel {
  #settings = new TreeSettings(this.profile, "flame", ["time", "memory"], this.update);
  #direction = this.#settings.choice("direction", [
    ["down", "Top-down"],
    ["up", "Inverted"],
  ]);
  #tree = this.feed("tree", () => {
    this.draw();
    this.#askForDetail();
  });
  #parts = PARTS;
  /** @type {Flame<TreeNode>} */
  #flame = new Flame("flame-zoom", {
    weight: (node) => this.#weight(node),
    paint: (node) => this.profile.paint(node.label),
    detail: (node) => this.#format(this.#weight(node)),
    tip: (node) => this.#tip(node),
    onZoom: (node) => {
      this.profile.pick(pickOf(node.label));
      this.#askForDetail();
    },
  });

  /** @override */
  tools() {
    return this.#settings.tools(this.#direction.buttons());
  }

  /** @override */
  ask() {
    const question = { ...this.#settings.question, bottom_up: this.#inverted, parts: this.#parts };
    this.#tree.ask(question, this.patient);
  }

  /** @override */
  draw() {
    if (!this.body.firstChild) fill(this.body, this.#flame.element);
    this.#flame.show(this.#tree.answer && linkTree(this.#tree.answer));
  }

  /** @override */
  excuse() {
    return this.#tree.answer?.nodes.length ? "" : "Nothing was recorded in this range.";
  }

  get #inverted() {
    return this.#direction.value === "up";
  }

  get #format() {
    return formatOf(this.#tree.answer?.unit ?? "");
  }

  /**
   * Inverted, each stack counts only under its innermost function, so that the boxes add up.
   * @param {TreeNode} node
   */
  #weight(node) {
    return this.#inverted && node.parent ? node.self.weight : node.total.weight;
  }

  /** A zoom makes room for boxes that were left out. */
  #askForDetail() {
    const { path } = this.#flame;
    if (!path.length) return;
    const zoom = this.#weight(path[0]) / this.#weight(path[path.length - 1]) || 1;
    this.#parts = PARTS * clamp(4 ** Math.ceil(Math.log2(zoom) / 2 - 0.5), 1, 256);
    this.ask();
  }

  /**
   * @param {TreeNode} node
   * @returns {import("../widgets/tooltip.js").Tip}
   */
  #tip(node) {
    const whole = this.#tree.answer?.total ?? 0;
    /** @param {number} weight */
    const amount = (weight) => `${this.#format(weight)}, ${share(weight, whole)}`;
    const { counted } = this.#settings;
    const cost = counted === "Calls" || (this.#inverted && node.parent) ? node.self : node.total;
    return {
      title: node.label.name,
      facts: [
        ["Total", amount(this.#weight(node))],
        !this.#inverted && node.parent && ["Self", amount(node.self.weight)],
        cost.count > 0 && [counted, count(cost.count)],
        ["Source", place(node.label)],
        ["Note", describeLabel(node.label)],
      ],
      hint: "Click to zoom.",
    };
  }
}
