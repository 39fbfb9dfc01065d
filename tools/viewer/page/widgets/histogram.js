// How the lengths of a scope's calls are spread, on a log scale.

import { el } from "../core/dom.js";
import { count, duration } from "../core/format.js";
import { hideTooltip, showTooltip } from "./tooltip.js";

/**
 * @param {{ low_ns: number, high_ns: number, count: number }[]} bins
 * @param {string} color
 */
export function histogram(bins, color) {
  if (!bins.length) return null;
  const position = (/** @type {number} */ ns) => Math.log(Math.max(ns, 1));
  const first = position(bins[0].low_ns);
  const length = position(bins[bins.length - 1].high_ns) - first;
  const most = Math.max(...bins.map((bin) => bin.count));
  const bars = bins.map((bin) => {
    const bar = el("div");
    // Heights go by the square root, so that the rare slow calls show.
    bar.style.setProperty(
      "--height",
      bin.count ? `max(2px, ${100 * Math.sqrt(bin.count / most)}%)` : "0px",
    );
    bar.style.left = `${length ? (100 * (position(bin.low_ns) - first)) / length : 0}%`;
    bar.style.width = `${length ? (100 * (position(bin.high_ns) - position(bin.low_ns))) / length : 100}%`;
    const tip = { title: `${duration(bin.low_ns)} to ${duration(bin.high_ns)}`, facts: [] };
    bar.addEventListener("pointermove", (event) =>
      showTooltip(event, { ...tip, facts: [["Calls", count(bin.count)]] }),
    );
    bar.addEventListener("pointerleave", hideTooltip);
    return bar;
  });
  const chart = el("div", "histogram", ...bars);
  chart.style.setProperty("--color", color);
  const ticks = [0, 0.5, 1].map((part) =>
    el("span", "", duration(Math.exp(first + part * length))),
  );
  return el("div", "", chart, el("div", "axis", ...ticks));
}
