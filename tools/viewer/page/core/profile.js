// One open profile, and what the user has chosen in it.

import { ask, messageOf } from "./api.js";
import { clamp } from "./format.js";
import * as link from "./link.js";
import { Signal } from "./signal.js";
import { paintOf } from "./theme.js";

/** @typedef {import("./types.js").Range} Range */
/** @typedef {import("./types.js").Picked} Picked */
/** @typedef {import("./types.js").Info} Info */

const SHORTEST_VIEW_NS = 50;
const POLL_MS = 250;
/** In the order of tracekit_state. */
const STATES = /** @type {const} */ (["complete", "running", "recovered", "cut"]);

export class Profile {
  viewChanged = new Signal();
  /** The selected range, thread or frame set has changed. */
  queryChanged = new Signal();
  pickChanged = new Signal();
  /** The profile has grown, its state has changed, or following has begun or ended. */
  infoChanged = new Signal();

  /** Why the profile can no longer be followed. */
  trouble = "";
  /** @type {Map<string, number>} */
  colors = new Map();
  /** @type {Map<number, string>} */
  #threadNames = new Map();
  #glide = 0;

  /**
   * @param {number} index
   * @param {Info} info
   */
  constructor(index, info) {
    this.index = index;
    this.info = info;
    this.#indexInfo();
    this.range = link.recallRange(this.key("range"));
    this.thread = Number(link.recall(this.key("thread"))) || 0;
    this.frameSet = link.recall(this.key("set"));
    /** @type {Picked | null} */
    this.picked = decodePick(link.recallList(this.key("pick")));
    const linked = link.recallRange(this.key("view"));
    this.following = this.live && !linked;
    this.view = this.#fit(linked ?? this.#firstView());
    if (this.live) this.#poll();
  }

  /**
   * The name in the link of one of this profile's settings.
   * @param {string} name
   */
  key(name) {
    return this.index ? `${name}${this.index + 1}` : name;
  }

  get state() {
    return STATES[this.info.state];
  }

  get live() {
    return this.state === "running";
  }

  get died() {
    return this.state === "recovered" || this.state === "cut";
  }

  get whole() {
    const { begin_ns: begin, end_ns: end } = this.info;
    return { begin, end: Math.max(end, begin + SHORTEST_VIEW_NS) };
  }

  /** The frame set on show. */
  get frames() {
    const sets = this.info.frame_sets;
    return sets.find((set) => set.name === this.frameSet) ?? sets.at(0);
  }

  /** What every question about this profile carries. It changes when the profile grows. */
  get subject() {
    return { profile: this.index, set: this.frames?.name, at: this.info.end_ns };
  }

  /** The same, with the selected range and thread. */
  get query() {
    const { begin, end } = this.range ?? {};
    const settled = end && end < this.info.end_ns ? { at: undefined } : {};
    return { ...this.subject, ...settled, begin, end, thread: this.thread || undefined };
  }

  /** @param {number} id */
  threadName(id) {
    return this.#threadNames.get(id) ?? "";
  }

  /** @param {Parameters<typeof paintOf>[0]} label */
  paint(label) {
    return paintOf(label, this.colors);
  }

  /** @param {Range} view */
  show(view) {
    cancelAnimationFrame(this.#glide);
    this.follow(false);
    this.#setView(view);
  }

  /**
   * Multiplies the view's length, keeping one time where it is on the screen.
   * @param {number} factor
   */
  zoom(factor, around = (this.view.begin + this.view.end) / 2) {
    const { begin, end } = this.view;
    const scale = Math.max(factor, SHORTEST_VIEW_NS / (end - begin));
    if (this.following) this.#showEnd((end - begin) * scale);
    else
      this.show({ begin: around - (around - begin) * scale, end: around + (end - around) * scale });
  }

  /** @param {number} ns */
  pan(ns) {
    this.show({ begin: this.view.begin + ns, end: this.view.end + ns });
  }

  /**
   * Glides to a range, with a margin on both sides.
   * @param {Range} range
   */
  reveal({ begin, end }, margin = 0.1) {
    const room = Math.max(end - begin, SHORTEST_VIEW_NS) * margin;
    const from = this.view;
    const to = this.#fit({ begin: begin - room, end: end + room });
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return this.show(to);
    const start = performance.now();
    const step = () => {
      const done = Math.min(1, (performance.now() - start) / 220);
      this.show(between(from, to, done * (2 - done)));
      if (done < 1) this.#glide = requestAnimationFrame(step);
    };
    step();
  }

  /** @param {Range | null} range */
  select(range) {
    const { begin: first, end: last } = this.whole;
    const begin = Math.round(clamp(range?.begin ?? 0, first, last));
    const end = Math.round(clamp(range?.end ?? 0, first, last));
    this.range = end > begin ? { begin, end } : null;
    link.rememberRange(this.key("range"), this.range);
    this.queryChanged.send();
  }

  /** @param {number} thread 0 for all. */
  selectThread(thread) {
    this.thread = thread;
    link.remember(this.key("thread"), thread ? String(thread) : "");
    this.queryChanged.send();
  }

  /** @param {string} name */
  selectFrameSet(name) {
    this.frameSet = name;
    link.remember(this.key("set"), name);
    this.pick(null);
    this.queryChanged.send();
  }

  /** @param {Picked | null} picked */
  pick(picked) {
    this.picked = picked;
    link.rememberList(this.key("pick"), picked ? encodePick(picked) : []);
    this.pickChanged.send();
  }

  /**
   * Selects the longest of some frames, shows it, and says why it took as long as it did.
   * @param {number} first
   */
  async goToFrame(first, count = 1) {
    const frame = await ask("frame", { ...this.subject, first, count });
    if (!frame) return;
    const range = { begin: frame.begin_ns, end: frame.end_ns };
    this.select(range);
    this.pick({ kind: "frame", frame: frame.number });
    this.reveal(range, 0.15);
  }

  /**
   * Goes to a call of a scope, if there is one.
   * @param {string} name
   * @param {"first" | "last" | "longest"} which
   * @param {Partial<Range>} within
   */
  async goToCall(name, which, within = this.range ?? {}) {
    const question = { ...this.query, begin: within.begin, end: within.end, name, which };
    const call = await ask("find", question);
    if (!call) return false;
    const time = Math.max(call.begin_ns, call.end_ns - 1);
    this.pick({ kind: "scope", name, thread: call.thread, time, depth: call.depth });
    this.reveal({ begin: call.begin_ns, end: call.end_ns }, 1);
    return true;
  }

  /** @param {boolean} on */
  follow(on) {
    if (on === this.following) return;
    this.following = on;
    if (on) this.#showEnd(this.view.end - this.view.begin);
    this.infoChanged.send();
  }

  /** A live profile opens at its newest seconds, and a dead one at its last few frames. */
  #firstView() {
    const { begin, end } = this.whole;
    if (this.live) return { begin: end - 2e9, end };
    if (!this.died) return { begin, end };
    const length = Math.min(end - begin, 6 * (this.frames?.typical_ns || 20e6));
    return { begin: end - length, end: end + length / 20 };
  }

  /**
   * Keeps a view on the profile, with a little room past each end.
   * @param {Range} view
   */
  #fit(view) {
    const { begin: first, end: last } = this.whole;
    const longest = Math.max((last - first) * 1.02, this.live ? 2e9 : 0);
    const length = clamp(view.end - view.begin, SHORTEST_VIEW_NS, longest);
    const slack = Math.min(length / 4, (last - first) / 100);
    const begin = clamp(view.begin, first - slack, last + slack - length);
    return { begin, end: begin + length };
  }

  /** @param {Range} view */
  #setView(view) {
    this.view = this.#fit(view);
    const linked = { begin: Math.max(0, this.view.begin), end: this.view.end };
    link.rememberRange(this.key("view"), this.following ? null : linked);
    this.viewChanged.send();
  }

  /** @param {number} length */
  #showEnd(length) {
    const end = this.whole.end + length / 50;
    this.#setView({ begin: end - length, end });
  }

  #indexInfo() {
    this.colors = new Map(Object.entries(this.info.colors));
    this.#threadNames = new Map(this.info.threads.map(({ id, name }) => [id, name]));
  }

  async #poll() {
    while (this.live && !this.trouble) {
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      if (document.hidden) continue;
      try {
        this.info = await ask("info", { profile: this.index, refresh: true });
      } catch (error) {
        this.trouble = messageOf(error);
      }
      this.#indexInfo();
      if (this.following && this.died) this.#setView(this.#firstView());
      else if (this.following) this.#showEnd(this.view.end - this.view.begin);
      this.following &&= this.live;
      this.infoChanged.send();
    }
  }
}

/**
 * Part of the way from one view to another. The length changes by a constant factor, as a zoom does.
 * @param {Range} from
 * @param {Range} to
 * @param {number} part
 */
function between(from, to, part) {
  const [first, last] = [from.end - from.begin, to.end - to.begin];
  const length = first * (last / first) ** part;
  const moved = Math.abs(last / first - 1) < 0.01 ? part : (length - first) / (last - first);
  const begin = from.begin + (to.begin - from.begin) * moved;
  return { begin, end: begin + length };
}

/** @param {Picked} picked */
function encodePick(picked) {
  switch (picked.kind) {
    case "frame":
      return [picked.kind, picked.frame].map(String);
    case "scope":
      return [
        picked.kind,
        picked.name,
        picked.thread ?? 0,
        picked.time ?? 0,
        picked.depth ?? 0,
      ].map(String);
    case "gpu":
      return [picked.kind, picked.name, picked.queue, picked.time, picked.depth].map(String);
    case "function":
      return [picked.kind, picked.name];
  }
}

/**
 * @param {string[]} words
 * @returns {Picked | null}
 */
function decodePick([kind, name = "", ...rest]) {
  const [owner = 0, time = 0, depth = 0] = rest.map((word) => Number(word) || 0);
  if (kind === "frame") return { kind, frame: Number(name) || 1 };
  if (kind === "scope") return { kind, name, thread: owner, time, depth };
  if (kind === "gpu") return { kind, name, queue: owner, time, depth };
  return kind === "function" ? { kind, name } : null;
}
