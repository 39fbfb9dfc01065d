// Call trees: top-down, bottom-up, and the callers or callees of one function.

import { el, fill } from "../core/dom.js";
import { recall, remember } from "../core/link.js";
import { Choice } from "../widgets/controls.js";
import { pickOf } from "../widgets/labels.js";
import { Panel } from "./panel.js";
import { TreeSettings } from "./tree_settings.js";
import { TreeTable } from "./tree_table.js";

/** Rows under one part in so many of the whole are left out. */
export const PARTS = 10000;

export class TreePanel extends Panel {
  #settings = new TreeSettings(this.profile, "tree", ["time"], this.update);
  #tree = this.feed("tree");
  #table = new TreeTable(this.profile, "tree", (node) => this.profile.pick(pickOf(node.label)));
  #direction = new Choice(
    "tree-direction",
    [
      ["down", "Top-down"],
      ["up", "Bottom-up"],
      ["callers", "Callers"],
      ["callees", "Callees"],
    ],
    () => {
      const { picked } = this.profile;
      if (picked?.kind === "function" || picked?.kind === "scope")
        remember("tree-focus", picked.name);
      this.update();
    },
  );

  /** The function whose callers or callees are shown: "" before one is chosen. */
  get #focus() {
    return this.#direction.value.startsWith("call") ? recall("tree-focus") : undefined;
  }

  /** @override */
  tools() {
    return [
      ...this.#settings.tools(this.#direction.buttons()),
      el("span", "status", "Rows under 0.01% are left out"),
    ];
  }

  /** @override */
  ask() {
    const bottom_up = ["up", "callers"].includes(this.#direction.value);
    if (this.#focus === "") this.#tree.clear();
    else
      this.#tree.ask(
        { ...this.#settings.question, bottom_up, focus: this.#focus, parts: PARTS },
        this.patient,
      );
  }

  /** @override */
  draw() {
    if (!this.body.firstChild) fill(this.body, this.#table.element);
    this.#table.show(this.#tree.answer, this.#settings.counted, this.#direction.value === "up");
  }

  /** @override */
  excuse() {
    return this.#focus === ""
      ? "Click a function or a scope anywhere, then choose Callers or Callees."
      : "";
  }
}
