// Quantities for people, written as the command writes them.

const grouped = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const precise = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 4 });

/** @type {[number, string][]} */
const TIME_UNITS = [
  [60e9, "min"],
  [1e9, "s"],
  [1e6, "ms"],
  [1e3, "µs"],
];

/** @type {[number, string][]} */
const SIZE_UNITS = [
  [2 ** 40, "TiB"],
  [2 ** 30, "GiB"],
  [2 ** 20, "MiB"],
  [2 ** 10, "KiB"],
];

/**
 * @param {number} value
 * @param {[number, string][]} units
 * @param {string} smallest
 */
function scaled(value, units, smallest) {
  const unit = units.find(([size]) => Math.abs(value) >= size * 0.9995);
  if (!unit) return `${Math.round(value)} ${smallest}`;
  const amount = value / unit[0];
  const decimals = Math.abs(amount) >= 99.95 ? 0 : Math.abs(amount) >= 9.995 ? 1 : 2;
  return `${amount.toFixed(decimals)} ${unit[1]}`;
}

/** @param {number} ns */
export const duration = (ns) => scaled(ns, TIME_UNITS, "ns");

/** @param {number} bytes */
export const size = (bytes) => scaled(bytes, SIZE_UNITS, "B");

/** @param {number} value */
export const count = (value) =>
  Math.abs(value) >= 1e18
    ? value.toExponential(2)
    : (Math.abs(value) < 1000 ? precise : grouped).format(value);

/**
 * @param {number} amount
 * @param {string} noun
 */
export const counted = (amount, noun) => `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;

/**
 * @param {number} part
 * @param {number} whole
 */
export const share = (part, whole) => `${(whole ? (100 * part) / whole : 0).toFixed(1)}%`;

/**
 * @param {number} value
 * @param {(value: number) => string} format
 */
export const signed = (value, format) => (value < 0 ? "−" : "+") + format(Math.abs(value));

/** @param {string} unit */
export const formatOf = (unit) => (unit === "ns" ? duration : unit === "bytes" ? size : count);

/**
 * A moment, with just the digits that tell it from one `step` nanoseconds away.
 * @param {number} ns
 */
export function moment(ns, step = 1000) {
  const decimals = clamp(9 - Math.floor(Math.log10(step)), 0, 9);
  return `${(ns / 1e9).toFixed(decimals).replace(/(?<=\.(\d{3})+)(?=\d)/g, "\u2009")} s`;
}

/** @param {string} path */
export const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);

/**
 * "file.c:12", or the module where there is no line.
 * @param {{ file?: string, line?: number, module?: string }} where
 */
export function place({ file, line, module }) {
  return file ? baseName(file) + (line ? `:${line}` : "") : baseName(module ?? "");
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/**
 * The first of 1, 2, 5, 10, 20... that is at least `least`.
 * @param {number} least
 */
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}
