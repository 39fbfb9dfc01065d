// Showing the name of a scope or function, with what is known about it.

import { button, el, swatch, titled } from "../core/dom.js";
import { place } from "../core/format.js";
import { openSource } from "../core/navigate.js";

/** @typedef {import("../core/types.js").Label} Label */

/**
 * Its peculiarities, in words; "" for most.
 * @param {Partial<Label>} label
 */
export function describeLabel({ inlined, guessed, kernel }) {
  return [inlined && "inlined", guessed && "guessed", kernel && "kernel"]
    .filter(Boolean)
    .join(", ");
}

/**
 * @param {import("../core/profile.js").Profile} profile
 * @param {Pick<Label, "name"> & Partial<Label>} label
 */
export function nameOf(profile, label) {
  const note = describeLabel(label);
  const name = el("span", label.kind === "thread" ? "strong" : "", label.name);
  return el(
    "span",
    "name",
    swatch(profile.paint(label).fill),
    name,
    note && el("span", "tag", note),
  );
}

/**
 * A file and line that opens the source, or else the module.
 * @param {{ file?: string, line?: number, module?: string }} where
 */
export function sourceLink(where) {
  const { file, line = 0 } = where;
  if (!file) return where.module && el("span", "muted", place(where));
  return titled(
    button("link", () => openSource({ file, line }), place(where)),
    file,
  );
}

/**
 * @param {Label} label
 * @returns {import("../core/types.js").Picked | null}
 */
export const pickOf = ({ kind, name }) =>
  kind === "scope" || kind === "function" ? { kind, name } : null;
