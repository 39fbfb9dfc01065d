// The frame-time strip: a bar for each frame, or for the longest of several, with hitches marked.

import { Feed } from "./core/api.js";
import { el, fill } from "./core/dom.js";
import { clamp, count, counted, duration } from "./core/format.js";
import { recallRange, rememberRange } from "./core/link.js";
import { color } from "./core/theme.js";
import { menu } from "./widgets/controls.js";
import { Surface } from "./widgets/surface.js";
import { showTooltip } from "./widgets/tooltip.js";

/** @typedef {import("./core/types.js").Range} Range */
/** @typedef {import("./core/types.js").SeriesPoint} Bar */

const TOP = 9;
/** At the right, for the guides' labels. */
const SCALE_WIDTH = 54;
const NARROWEST_BAR = 2;
const WIDEST_BAR = 24;
const LIVE_FRAMES = 600;
/** The frame lengths of common rates. */
const GUIDES = [2000, 1000, 500, 240, 120, 60, 30, 15, 8, 4, 2, 1].map((rate) => 1e9 / rate);

export class FrameStrip {
  #profile;
  #hitches;
  #summary = el("div", "strip-summary");
  #surface = new Surface(
    "Frame times",
    (context) => this.#draw(context),
    () => this.#ask(),
  );
  #frames = new Feed("series", this.#surface.redraw);
  /** The picked scope's part of each frame. */
  #scope = new Feed("series", this.#surface.redraw);
  /** @type {Range | null} Frame numbers; null for all. */
  #zoomed;
  /** @type {Bar | undefined} */
  #hovered;
  #summaryKey = "";
  element = el("div", "strip", this.#summary, this.#surface.element);

  /**
   * @param {import("./core/profile.js").Profile} profile
   * @param {import("./hitches.js").Hitches} hitches
   */
  constructor(profile, hitches) {
    this.#profile = profile;
    this.#hitches = hitches;
    this.#zoomed = recallRange(profile.key("strip"));
    for (const signal of [
      profile.infoChanged,
      profile.queryChanged,
      profile.pickChanged,
      hitches.changed,
    ])
      signal.listen(() => this.#ask());
    profile.viewChanged.listen(this.#surface.redraw);
    this.#surface.listen({
      hover: (at, event) => this.#hover(at.x, event),
      leave: () => this.#hover(-1),
      click: (at) => this.#click(at.x),
      wheel: (at, dx, dy) => (Math.abs(dx) > Math.abs(dy) ? this.#pan(dx) : this.#zoom(at.x, dy)),
      drag: (from) => this.#drag(from.x),
    });
    this.#ask();
  }

  get #width() {
    return Math.max(0, this.#surface.width - SCALE_WIDTH);
  }

  get #all() {
    const { first_frame: begin = 1, last_frame: last = 1 } = this.#profile.frames ?? {};
    return { begin, end: Math.max(last + 1, begin + this.#width / WIDEST_BAR) };
  }

  /** The frame numbers across the strip. */
  get #window() {
    const all = this.#all;
    if (!this.#profile.following) return this.#zoomed ?? all;
    const length = this.#zoomed ? this.#zoomed.end - this.#zoomed.begin : LIVE_FRAMES;
    const begin = Math.max(all.begin, all.end - length);
    return { begin, end: begin + length };
  }

  /** @param {number} frame */
  #x(frame) {
    const { begin, end } = this.#window;
    return ((frame - begin) / (end - begin)) * this.#width;
  }

  /** @param {number} x */
  #frameAt(x) {
    const { begin, end } = this.#window;
    return begin + (x / this.#width) * (end - begin);
  }

  #ask() {
    const { frames, subject, picked, live } = this.#profile;
    this.element.hidden = !frames;
    if (!frames || !this.#width) return;
    const { begin, end } = this.#window;
    const step = Math.ceil(((end - begin) * NARROWEST_BAR) / this.#width);
    const first = 1 + Math.floor((begin - 1) / step) * step;
    const question = { ...subject, first, count: Math.ceil((end - first) / step) * step, step };
    this.#frames.ask(question, live);
    if (picked?.kind === "scope") this.#scope.ask({ ...question, scope: picked.name }, live);
    else this.#scope.clear();
    this.#showSummary(frames);
    this.#surface.redraw();
  }

  /** @param {import("./core/types.js").FrameSet} frames */
  #showSummary(frames) {
    const profile = this.#profile;
    const sets = profile.info.frame_sets;
    const { total } = this.#hitches;
    // The menu is kept while a live profile grows, so that it stays open.
    const key = JSON.stringify([frames.name, sets.length]);
    const title =
      key === this.#summaryKey
        ? this.#summary.firstChild
        : sets.length > 1
          ? menu(
              "Frame set",
              sets.map(({ name }) => [name, name]),
              frames.name,
              (name) => this.#chooseSet(name),
            )
          : el("strong", "", "Frame times");
    this.#summaryKey = key;
    const lines = [
      el("span", "", counted(frames.count, "frame")),
      el(
        "span",
        total ? "danger" : "",
        total === 1 ? "1 hitch" : `${total ? count(total) : "No"} hitches`,
      ),
    ];
    if (title !== this.#summary.firstChild) fill(this.#summary, title, el("div"));
    fill(/** @type {HTMLElement} */ (this.#summary.lastChild), ...lines);
  }

  /** @param {string} name */
  #chooseSet(name) {
    this.#zoomed = null;
    rememberRange(this.#profile.key("strip"), null);
    this.#profile.selectFrameSet(name);
  }

  /** @param {CanvasRenderingContext2D} context */
  #draw(context) {
    const { height } = this.#surface;
    const { points = [], step = 1 } = this.#frames.answer ?? {};
    const typical = this.#profile.frames?.typical_ns ?? 0;
    // One long stall must not flatten every other frame.
    const longest = Math.max(...points.map((bar) => bar.max), 1);
    const ceiling = clamp(longest, 1.5 * typical, 5 * typical || longest);
    /** @param {number} ns */
    const heightOf = (ns) => Math.max(1, Math.min(1, ns / ceiling) * (height - TOP));
    /**
     * @param {Bar} bar
     * @param {number} ns
     * @param {string} fillStyle
     */
    const drawBar = (bar, ns, fillStyle) => {
      const x = Math.round(this.#x(bar.frame));
      const room = Math.round(this.#x(bar.frame + step)) - x;
      context.fillStyle = fillStyle;
      context.fillRect(x, height - heightOf(ns), room > 3 ? room - 1 : room, heightOf(ns));
    };

    this.#drawView(context, points, step);
    context.fillStyle = color("grid");
    for (const { frame, count, max } of this.#profile.frames?.dropped ?? [])
      context.fillRect(this.#x(frame), height - heightOf(max), this.#x(count) - this.#x(0), height);
    const slow = new Set(
      [...this.#hitches.byFrame.keys()].map((frame) => frame - ((frame - 1) % step)),
    );
    for (const bar of points) {
      drawBar(bar, bar.max, color(slow.has(bar.frame) ? "danger" : "bar"));
      if (bar === this.#hovered) drawBar(bar, bar.max, color("text"));
    }
    const { picked } = this.#profile;
    if (picked?.kind === "scope" && this.#scope.answer?.step === step)
      for (const bar of this.#scope.answer.points) drawBar(bar, bar.max, color("accent"));
    context.fillStyle = color("danger");
    for (const frame of slow) drawMarker(context, this.#x(frame + step / 2));
    context.fillStyle = color("surface");
    context.fillRect(this.#width, 0, SCALE_WIDTH, height);
    this.#labelClipped(
      context,
      points.filter((bar) => bar.max > ceiling),
      step,
    );
    let lastY = height + 6;
    for (const ns of GUIDES.filter((ns) => ns <= ceiling)) {
      const y = Math.round(height - heightOf(ns));
      if (lastY - y >= 14) drawGuide(context, (lastY = y), this.#width, duration(ns));
    }
  }

  /**
   * Bars that are cut off at the top all look alike, so the longest that have room say their length.
   * @param {CanvasRenderingContext2D} context
   * @param {Bar[]} bars
   * @param {number} step
   */
  #labelClipped(context, bars, step) {
    /** @type {number[]} */
    const taken = [];
    context.fillStyle = color("danger");
    for (const bar of bars.sort((a, b) => b.max - a.max)) {
      const x = this.#x(bar.frame + step) + 4;
      if (x > this.#width - SCALE_WIDTH || taken.some((other) => Math.abs(other - x) < SCALE_WIDTH))
        continue;
      taken.push(x);
      context.fillText(duration(bar.max), x, TOP + 5);
    }
  }

  /**
   * Marks the frames that the timeline shows.
   * @param {CanvasRenderingContext2D} context
   * @param {Bar[]} bars
   * @param {number} step
   */
  #drawView(context, bars, step) {
    const { begin, end } = this.#profile.view;
    const shown = bars.filter(
      (bar) => bar.time_ns < end && bar.time_ns + bar.count * bar.mean > begin,
    );
    if (!shown.length || shown.length === bars.length) return;
    const left = Math.round(this.#x(shown[0].frame)) - 1;
    const width = Math.round(this.#x(shown[shown.length - 1].frame + step)) - left + 1;
    context.fillStyle = color("accent-soft");
    context.fillRect(left, 0, width, this.#surface.height);
    context.fillStyle = color("accent");
    for (const x of [left - 1, left + width]) context.fillRect(x, 0, 1, this.#surface.height);
  }

  /**
   * The bar at a place. A thin hitch draws the pointer to it from a few pixels away.
   * @param {number} x
   */
  #barAt(x) {
    const { points = [], step = 1 } = this.#frames.answer ?? {};
    const reach = this.#x(step) - this.#x(0) < 6 ? 4 : 0;
    const [low, here, high] = [x - reach, x, x + reach].map((x) => this.#frameAt(x));
    const near = [...this.#hitches.byFrame.keys()].find((frame) => frame + 1 > low && frame < high);
    const frame = near ?? here;
    return points.find((bar) => bar.frame <= frame && frame < bar.frame + step);
  }

  /**
   * @param {number} x
   * @param {PointerEvent} [event]
   */
  #hover(x, event) {
    const bar = (this.#hovered = event && this.#barAt(x));
    this.#surface.redraw();
    if (!event) return;
    this.#surface.canvas.style.cursor = bar ? "pointer" : "";
    const { picked } = this.#profile;
    const part = this.#scope.answer?.points.find(({ frame }) => frame === bar?.frame);
    const isSingle = bar?.count === 1 && this.#frames.answer?.step === 1;
    showTooltip(
      event,
      bar && {
        title: isSingle
          ? `Frame ${count(bar.frame)}`
          : `${counted(bar.count, "frame")} from ${count(bar.frame)}`,
        facts: [
          [isSingle ? "Length" : "Longest", duration(bar.max)],
          !isSingle && ["Mean", duration(bar.mean)],
          part && picked?.kind === "scope" && [picked.name, duration(part.max)],
        ],
        hint: "Click to see where its time went.",
      },
    );
  }

  /** @param {number} x */
  #click(x) {
    const bar = this.#barAt(x);
    if (bar) this.#profile.goToFrame(bar.frame, this.#frames.answer?.step);
  }

  /**
   * @param {number} begin
   * @param {number} wanted How many frames.
   */
  #show(begin, wanted) {
    const all = this.#all;
    const length = clamp(wanted, this.#width / WIDEST_BAR, all.end - all.begin);
    const first = clamp(begin, all.begin, all.end - length);
    this.#zoomed = length < all.end - all.begin ? { begin: first, end: first + length } : null;
    rememberRange(this.#profile.key("strip"), this.#zoomed);
    this.#ask();
  }

  /**
   * @param {number} x
   * @param {number} pixels
   */
  #zoom(x, pixels) {
    const { begin, end } = this.#window;
    const width = this.#width;
    const length = Math.max((end - begin) * Math.exp(pixels * 0.0025), width / WIDEST_BAR);
    this.#show(this.#frameAt(x) - (length * x) / width, length);
  }

  /** @param {number} pixels */
  #pan(pixels) {
    const { begin, end } = this.#window;
    const first = this.#frameAt(pixels);
    this.#profile.follow(false);
    this.#show(first, end - begin);
  }

  /**
   * A drag chooses frames for the timeline and the panels.
   * @param {number} from
   * @returns {import("./widgets/surface.js").Drag}
   */
  #drag(from) {
    /** @type {Range | null} */
    let range = null;
    const anchor = this.#frameAt(from);
    return {
      move: ({ x }) => {
        const { points = [], step = 1 } = this.#frames.answer ?? {};
        const [low, high] = [anchor, this.#frameAt(x)].sort((a, b) => a - b);
        const bars = points.filter((bar) => bar.frame + step > low && bar.frame <= high);
        const last = bars.at(-1);
        range = last
          ? { begin: bars[0].time_ns, end: last.time_ns + last.count * last.mean }
          : null;
        if (range) this.#profile.show(range);
      },
      end: () => this.#profile.select(range),
    };
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number} x
 */
function drawMarker(context, x) {
  context.beginPath();
  context.moveTo(x - 3.5, 2);
  context.lineTo(x + 3.5, 2);
  context.lineTo(x, 7);
  context.fill();
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number} y
 * @param {number} width
 * @param {string} text
 */
function drawGuide(context, y, width, text) {
  context.globalAlpha = 0.14;
  context.fillStyle = color("text");
  context.fillRect(0, y, width + 3, 1);
  context.globalAlpha = 1;
  context.fillStyle = color("muted");
  context.fillText(text, width + 6, y + 1);
}
