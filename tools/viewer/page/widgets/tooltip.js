// The one tooltip, which follows the pointer and stays on the screen.

import { byId, el, facts, fill, swatch } from "../core/dom.js";

/**
 * @typedef {object} Tip
 * @property {string} title
 * @property {string} [color]
 * @property {import("../core/dom.js").Fact[]} facts
 * @property {string} [hint]
 */

const OFFSET = 14;
const element = byId("tooltip");

/**
 * @param {{ clientX: number, clientY: number }} pointer
 * @param {Tip | null | undefined} tip
 */
export function showTooltip({ clientX, clientY }, tip) {
  if (!tip) return hideTooltip();
  const title = el("div", "tip-title", tip.color && swatch(tip.color), el("span", "", tip.title));
  fill(element, title, facts(...tip.facts), tip.hint && el("div", "hint", tip.hint));
  element.hidden = false;
  const { offsetWidth: width, offsetHeight: height } = element;
  const x = clientX + OFFSET + width < innerWidth ? clientX + OFFSET : clientX - OFFSET - width;
  const y = clientY + OFFSET + height < innerHeight ? clientY + OFFSET : clientY - OFFSET - height;
  element.style.translate = `${Math.max(0, x)}px ${Math.max(0, y)}px`;
}

export function hideTooltip() {
  element.hidden = true;
}
