// Light and dark, and the colours that canvases draw with.

import { recall, remember } from "./link.js";
import { Signal } from "./signal.js";

/** @typedef {import("./types.js").Label} Label */
/** @typedef {{ fill: string, ink: string }} Paint */

/** Red is left out: it means a hitch. */
const SCOPE_HUES = [45, 70, 95, 125, 150, 172, 195, 218, 240, 260, 282, 305, 330];

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
/** @type {Map<string, string>} */
const colors = new Map();
/** @type {Map<string, Paint>} */
const paints = new Map();
let dark = false;

export const themeChanged = new Signal();

function applyTheme() {
  dark = recall("theme", prefersDark.matches ? "dark" : "light") === "dark";
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  colors.clear();
  paints.clear();
  themeChanged.send();
}

export function toggleTheme() {
  remember("theme", dark ? "light" : "dark");
  applyTheme();
}

/**
 * A variable of the style sheet.
 * @param {string} name
 */
export function color(name) {
  let value = colors.get(name);
  if (!value) {
    value = getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
    colors.set(name, value);
  }
  return value;
}

/** @param {string} text */
function hash(text) {
  let value = 2166136261;
  for (let i = 0; i < text.length; i++) value = Math.imul(value ^ text.charCodeAt(i), 16777619);
  return (value ^ (value >>> 15)) >>> 0;
}

/**
 * @param {number} hue
 * @param {number} chroma
 * @param {number} shade From 0 to 1.
 * @returns {Paint}
 */
export function tint(hue, chroma, shade = 0.5) {
  const lightness = (dark ? 0.76 : 0.87) - 0.08 * shade;
  return { fill: `oklch(${lightness} ${chroma} ${hue})`, ink: color("span-text") };
}

/**
 * The program's own colour, softened so that it sits with the rest and text can be read on it.
 * @param {number} rgb
 * @returns {Paint}
 */
function chosenPaint(rgb) {
  const soften = (/** @type {number} */ value) => (dark ? 105 + 0.48 * value : 135 + 0.47 * value);
  const channels = [16, 8, 0].map((shift) => soften((rgb >> shift) & 255));
  return { fill: `rgb(${channels.join(" ")})`, ink: color("span-text") };
}

/**
 * A name keeps its colour everywhere. Scopes are vivid; functions are sand in the program, slate in
 * libraries and violet in the kernel.
 * @param {Pick<Label, "name"> & Partial<Label>} label
 */
function makePaint({ name, kind = "scope", module = "", kernel }) {
  const seed = hash(name);
  const shade = ((seed >>> 8) % 5) / 4;
  if (kind === "scope") return tint(SCOPE_HUES[seed % SCOPE_HUES.length], 0.095, shade);
  if (kind !== "function") return tint(260, 0.012);
  if (kernel) return tint(310, 0.045, shade);
  const isLibrary = /\.so(\.|$)|^\[/.test(module);
  return isLibrary ? tint(235 + (seed % 30), 0.035, shade) : tint(55 + (seed % 35), 0.05, shade);
}

/**
 * @param {Pick<Label, "name"> & Partial<Label>} label
 * @param {Map<string, number>} [chosen] The colours that the program gave its scopes.
 */
export function paintOf(label, chosen) {
  const rgb = (label.kind ?? "scope") === "scope" && chosen?.get(label.name);
  if (rgb) return chosenPaint(rgb);
  const key = `${label.kind ?? "scope"} ${label.name}`;
  let paint = paints.get(key);
  if (!paint) paints.set(key, (paint = makePaint(label)));
  return paint;
}

prefersDark.addEventListener("change", applyTheme);
applyTheme();
