// Lanes of spans, as they are answered.

import { Feed } from "../core/api.js";
import { clamp } from "../core/format.js";
import { ROW, SpanLayer } from "./spans.js";

/** @typedef {import("./scene.js").Track} Track */
/** @typedef {import("../core/types.js").Lane} Lane */
/** @typedef {Omit<import("./spans.js").SpanOptions, "rows" | "labels">} SpanStyle */

/** A lane keeps up to so many empty rows before it shrinks. */
const SPARE_ROWS = 4;
/** So many always come with their spans, as in lanes.c. */
const FEW_LANES = 24;

/**
 * Every lane that has been seen, so that tracks keep their places during a pan.
 * @template {keyof Pick<import("../core/types.js").Answers, "timeline" | "gpu-timeline">} Name
 * @extends {Feed<Name>}
 */
export class LaneFeed extends Feed {
  /** @type {Map<string, Lane>} */
  lanes = new Map();

  /**
   * @param {Name} name
   * @param {() => void} onChange
   */
  constructor(name, onChange) {
    super(name, () => {
      const depths = new Map([...this.lanes].map(([key, { depth }]) => [key, depth]));
      for (const lane of this.lanes.values())
        Object.assign(lane, { rows: [], depth: Math.min(lane.depth, SPARE_ROWS) });
      for (const lane of this.answer?.lanes ?? []) {
        const before = depths.get(lane.key) ?? 1;
        const depth = clamp(before, lane.depth, lane.depth + SPARE_ROWS);
        this.lanes.set(lane.key, { ...lane, depth });
      }
      onChange();
    });
  }

  /**
   * Which lanes to ask for the spans of, where there are too many to have them all.
   * @param {string[]} keys Those of the tracks near the screen.
   */
  inSight(keys) {
    return this.lanes.size > FEW_LANES ? `,${keys.join()},` : undefined;
  }

  /**
   * @param {Lane} lane
   * @param {string} title
   * @param {SpanStyle} style
   * @returns {Track}
   */
  track({ key, rows, depth }, title, style) {
    const layer = new SpanLayer({ ...style, rows, labels: this.answer?.labels ?? [] });
    const height = Math.max(ROW - 3, depth * layer.rowHeight) + 2;
    return { key, title, height, layers: [layer], anchor: (time) => layer.anchor(time) };
  }
}
