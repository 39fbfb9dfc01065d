// A flame graph, with its root at the top. A click zooms to a box.

import { el } from "../core/dom.js";
import { recallList, rememberList } from "../core/link.js";
import { search } from "../core/search.js";
import { color } from "../core/theme.js";
import { drawBar, drawOutline, Surface } from "./surface.js";
import { showTooltip } from "./tooltip.js";

/**
 * @template Self
 * @typedef {{ label: import("../core/types.js").Label, parent?: Self, children: Self[] }} FlameNode
 */

/**
 * @template Node
 * @typedef {object} FlameStyle
 * @property {(node: Node) => number} weight
 * @property {(node: Node) => import("../core/theme.js").Paint} paint
 * @property {(node: Node) => string} detail
 * @property {(node: Node) => import("./tooltip.js").Tip} tip
 * @property {(node: Node) => void} onZoom
 */

const ROW = 18;
const PADDING = 8;

/** @template {FlameNode<Node>} Node */
export class Flame {
  #key;
  #style;
  #surface = new Surface("Flame graph", (context) => this.#draw(context));
  #extent = el("div");
  #scroller = el("div", "scroller", this.#extent);
  element = el("div", "flame", this.#surface.element, this.#scroller);
  /** @type {Node | null} */
  #root = null;
  /** @type {{ node: Node, x: number, y: number, width: number, height: number }[]} */
  #boxes = [];
  /** @type {Node | undefined} */
  #hovered;

  /**
   * @param {string} key The zoom's name in the link.
   * @param {FlameStyle<Node>} style
   */
  constructor(key, style) {
    this.#key = key;
    this.#style = style;
    search.changed.listen(this.#surface.redraw);
    this.#scroller.addEventListener("scroll", this.#surface.redraw);
    this.#surface.listen({
      hover: (at, event) => this.#hover(this.#nodeAt(at), event),
      leave: () => this.#hover(undefined),
      click: (at) => this.#zoom(this.#nodeAt(at)),
      wheel: (_at, _dx, dy) => (this.#scroller.scrollTop += dy),
    });
  }

  /** @param {Node | null} root */
  show(root) {
    this.#root = root;
    this.#surface.redraw();
  }

  /** From the root to the box that fills the width. The zoom is kept by name, so it outlives a tree. */
  get path() {
    const path = this.#root ? [this.#root] : [];
    for (const name of recallList(this.#key)) {
      const child = path.at(-1)?.children.find((node) => node.label.name === name);
      if (!child) break;
      path.push(child);
    }
    return path;
  }

  /** @param {Node | undefined} node */
  #zoom(node) {
    if (!node) return;
    const names = [];
    for (let at = node; at.parent; at = at.parent) names.unshift(at.label.name);
    rememberList(this.#key, names);
    this.#surface.redraw();
    this.#style.onZoom(node);
  }

  /** @param {import("./surface.js").Point} at */
  #nodeAt({ x, y }) {
    return this.#boxes.find(
      (box) => box.x <= x && x < box.x + box.width && box.y <= y && y < box.y + ROW,
    )?.node;
  }

  /**
   * @param {Node | undefined} node
   * @param {PointerEvent} [event]
   */
  #hover(node, event) {
    this.#hovered = node;
    this.#surface.canvas.style.cursor = node ? "pointer" : "";
    this.#surface.redraw();
    if (event)
      showTooltip(event, node && { ...this.#style.tip(node), color: this.#style.paint(node).fill });
  }

  /** @param {Node[]} path */
  #layOut(path) {
    const { weight } = this.#style;
    const full = this.#surface.width - 2 * PADDING;
    const top = PADDING - Math.round(this.#scroller.scrollTop);
    const boxes = path.map((node, depth) => ({
      node,
      x: PADDING,
      y: top + depth * ROW,
      width: full,
      height: ROW - 1,
    }));
    const scale = full / weight(path[path.length - 1]);
    // The list grows as it is walked, so no stack is too deep.
    for (let i = boxes.length - 1; i < boxes.length; i++) {
      let { x } = boxes[i];
      for (const node of boxes[i].node.children) {
        const width = weight(node) * scale;
        if (width >= 0.5) boxes.push({ node, x, y: boxes[i].y + ROW, width, height: ROW - 1 });
        x += width;
      }
    }
    this.#extent.style.height = `${boxes[boxes.length - 1].y - top + ROW + 2 * PADDING}px`;
    return boxes;
  }

  /** @param {CanvasRenderingContext2D} context */
  #draw(context) {
    const { path } = this;
    const { paint, detail } = this.#style;
    this.#boxes = path.length ? this.#layOut(path) : [];
    this.#boxes.forEach(({ node, ...exact }, index) => {
      if (exact.y + ROW < 0 || exact.y > this.#surface.height) return;
      const x = Math.round(exact.x);
      const box = { ...exact, x, width: Math.max(1, Math.round(exact.x + exact.width) - x) };
      const isAncestor = index < path.length - 1;
      context.globalAlpha = !search.matches(node.label.name) ? 0.22 : isAncestor ? 0.55 : 1;
      const plain = { fill: color("frame"), ink: color("text") };
      drawBar(context, box, node.parent ? paint(node) : plain, node.label.name, () => detail(node));
      context.globalAlpha = 1;
      if (node === this.#hovered) drawOutline(context, box);
    });
  }
}
