// Pieces that the inspector's descriptions share.

import { button, el } from "../core/dom.js";
import { clamp } from "../core/format.js";

/** @typedef {import("../core/dom.js").Child} Child */

/**
 * A line to click, with an amount at its end and a bar behind it.
 * @param {Child} name
 * @param {string} amount
 * @param {number} share From 0 to 1.
 * @param {() => void} action
 */
export function meter(name, amount, share, action, depth = 0) {
  const element = button("meter", action, el("span", "name", name), el("span", "number", amount));
  element.style.setProperty("--share", `${100 * clamp(share || 0, 0, 1)}%`);
  element.style.paddingLeft = `${6 + 12 * depth}px`;
  return element;
}

/**
 * Large figures side by side.
 * @param {[value: string, title: string, className?: string][]} figures
 */
export function headline(...figures) {
  const tiles = figures.map(([value, title, className]) =>
    el("div", "", el("strong", className, value), el("span", "", title)),
  );
  return el("div", "headline", ...tiles);
}

/** @param {Child[]} buttons */
export const actions = (...buttons) => el("div", "actions", ...buttons);

/** @param {import("../core/profile.js").Profile} profile */
export const rangeTitle = ({ range, thread }) =>
  el("h3", "", range || thread ? "In the selection" : "In the whole profile");
