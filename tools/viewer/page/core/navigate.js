// Going from one part of the page to a panel.

import { remember } from "./link.js";
import { Signal } from "./signal.js";

export const tabChosen = new Signal();

/**
 * @param {string} tab
 * @param {Record<string, string>} settings For the panel, by their names in the link.
 */
export function openTab(tab, settings = {}) {
  for (const [key, value] of Object.entries({ ...settings, tab })) remember(key, value);
  tabChosen.send();
}

/** @param {{ file: string, line: number }} place */
export const openSource = ({ file, line }) => openTab("source", { file, line: String(line) });

/**
 * @param {string} name Of a function or a scope.
 * @param {"callers" | "callees"} direction
 * @param {"samples" | "scopes"} source
 */
export const openFocus = (name, direction, source) =>
  openTab("tree", {
    "tree-direction": direction,
    "tree-focus": name,
    "tree-source": source,
    "tree-cost": "",
  });
