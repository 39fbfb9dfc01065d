// Nested spans: scopes, sampled stacks and GPU work.

import { count, counted, duration, moment, place, share } from "../core/format.js";
import { search } from "../core/search.js";
import { color } from "../core/theme.js";
import { drawBar, drawOutline } from "../widgets/surface.js";
import { describeLabel } from "../widgets/labels.js";

/** @typedef {import("../core/types.js").Label} Label */
/** @typedef {import("../core/types.js").Span} Span */
/** @typedef {import("../core/types.js").Picked} Picked */
/** @typedef {import("./scene.js").Scene} Scene */

export const ROW = 17;
const [CUT_BEFORE, RESUMED, CUT_AFTER, SUSPENDED, MERGED] = [1, 2, 4, 8, 16];

/**
 * @typedef {object} SpanOptions
 * @property {Span[][]} rows By depth.
 * @property {Label[]} labels
 * @property {string} noun What a span is.
 * @property {(label: Label, time: number, depth: number) => Picked | null} pickOf
 * @property {number} [rowHeight]
 * @property {string} [fill] The style sheet's colour for all of them.
 */

/** @typedef {import("./scene.js").Layer} Layer */

/** @implements {Layer} */
export class SpanLayer {
  /** @param {SpanOptions} options */
  constructor(options) {
    this.options = options;
    this.rowHeight = options.rowHeight ?? ROW;
  }

  /**
   * How far down the middle of the innermost span at a time is.
   * @param {number} time
   */
  anchor(time) {
    const { rows } = this.options;
    const below = rows.findIndex((row) => !row.some(([begin, end]) => begin <= time && time < end));
    return (Math.max(1, below < 0 ? rows.length : below) - 0.5) * this.rowHeight;
  }

  /** @type {Layer["draw"]} */
  draw(scene, context, top) {
    this.options.rows.forEach((row, depth) => {
      const y = top + depth * this.rowHeight;
      if (y + this.rowHeight < 0 || y > scene.height) return;
      for (const span of row)
        if (scene.shows(span[0], span[1])) this.#drawSpan(scene, context, span, y, depth);
    });
    context.globalAlpha = 1;
  }

  /**
   * @param {Scene} scene
   * @param {CanvasRenderingContext2D} context
   * @param {Span} span
   * @param {number} y
   * @param {number} depth
   */
  #drawSpan(scene, context, [begin, end, index, flags, spans = 1, busy = 0], y, depth) {
    const label = this.options.labels[index];
    const box = scene.box(begin, end, y, this.rowHeight - 1);
    const isWanted = !search.text || (label && search.matches(label.name));
    // A run of small spans is as strong as it is dense.
    const density = flags & MERGED ? 0.45 + (0.55 * busy) / Math.max(1, end - begin) : 1;
    context.globalAlpha = isWanted ? density : 0.25;
    const name = this.rowHeight < ROW ? "" : (label?.name ?? counted(spans, this.options.noun));
    drawBar(context, box, this.#paint(scene, label), name, () => {
      if (!name || !label) return "";
      if (flags & MERGED) return `× ${count(spans)}`;
      return flags & (CUT_BEFORE | CUT_AFTER) ? "" : duration(end - begin);
    });
    if (label && this.#isPicked(scene, label, begin, end, depth)) drawOutline(context, box, 2);
  }

  /**
   * @param {Scene} scene
   * @param {Label | undefined} label
   */
  #paint({ profile }, label) {
    const { fill } = this.options;
    if (label && !fill) return profile.paint(label);
    return { fill: color(fill ?? "merged"), ink: color("text") };
  }

  /**
   * @param {Scene} scene
   * @param {Label} label
   * @param {number} begin
   * @param {number} end
   * @param {number} depth
   */
  #isPicked({ profile: { picked } }, label, begin, end, depth) {
    if (!picked || !("time" in picked) || picked.name !== label.name) return false;
    const { time = -1 } = picked;
    const here = begin <= time && time <= end && this.options.pickOf(label, time, depth);
    return JSON.stringify(here) === JSON.stringify(picked);
  }

  /** @type {Layer["hit"]} */
  hit(scene, at, top) {
    const depth = Math.floor((at.y - top) / this.rowHeight);
    const span = scene.nearest(this.options.rows[depth] ?? [], at.x, ([begin, end]) => [
      begin,
      end,
    ]);
    if (!span) return null;
    const [begin, end, index, flags] = span;
    const label = this.options.labels[index];
    const isSingle = label && !(flags & MERGED);
    const picked = isSingle && this.options.pickOf(label, Math.floor((begin + end) / 2), depth);
    const time = scene.time(at.x);
    const reach = 20 * scene.nsPerPixel;
    const closer = { begin: Math.max(begin, time - reach), end: Math.min(end, time + reach) };
    return {
      box: scene.box(begin, end, top + depth * this.rowHeight, this.rowHeight - 1),
      range: isSingle ? { begin, end } : undefined,
      tip: { ...this.#describe(span, label), color: this.#paint(scene, label).fill },
      click: () => (isSingle ? scene.profile.pick(picked || null) : scene.profile.reveal(closer)),
    };
  }

  /**
   * @param {Span} span
   * @param {Label | undefined} label
   * @returns {import("../widgets/tooltip.js").Tip}
   */
  #describe([begin, end, , flags, spans = 1, busy = 0], label) {
    const length = end - begin;
    if (!label || flags & MERGED) {
      return {
        title: label?.name ?? counted(spans, this.options.noun),
        facts: [
          label && ["Count", count(spans)],
          ["Time", `${duration(busy)}, ${share(busy, length)} of ${duration(length)}`],
        ],
        hint: "Too small to draw one by one. Click to zoom in.",
      };
    }
    const fiber = [flags & RESUMED && "resumed here", flags & SUSPENDED && "suspended at the end"];
    return {
      title: label.name,
      facts: [
        ["Length", (flags & (CUT_BEFORE | CUT_AFTER) ? "at least " : "") + duration(length)],
        !(flags & CUT_BEFORE) && ["Start", moment(begin)],
        ["Fiber", fiber.filter(Boolean).join(", ")],
        ["Source", place(label)],
        ["Note", describeLabel(label)],
      ],
    };
  }
}
