// Asks for what is on screen, and arranges the answers as tracks.

import { Feed } from "../core/api.js";
import { count, size } from "../core/format.js";
import { recallList, rememberList } from "../core/link.js";
import { color } from "../core/theme.js";
import { fenceArrow, flowArrow, MOST_ARROWS } from "./arrows.js";
import { LaneFeed } from "./lane_feed.js";
import { PLOT_HEIGHT, PlotLayer } from "./plot.js";
import { HEADING_HEIGHT, lockLayer, messageLayer, stateLayer } from "./thread_marks.js";

/** @typedef {import("./scene.js").Track} Track */
/** @typedef {import("./lane_feed.js").SpanStyle} SpanStyle */

/**
 * @typedef {object} ThreadMarks
 * @property {boolean} exact
 * @property {Map<number, { spans: import("../core/types.js").StateSpan[] }[]>} states
 * @property {Map<number, import("../core/types.js").LockWait[]>} waits
 * @property {Map<number, import("../core/types.js").Message[]>} notes
 */

/** How much more than the view is asked for on each side, so that a pan shows no empty edge. */
const MARGIN = 0.125;
const FOLDED_ROW = 9;
/** A folded track is not worth reading more of the file than this at every pan. */
const MOST_FOLDED_BYTES = 8 << 20;
/** As many as a question may name. */
const MOST_NAMED_THREADS = 128;

export class Tracks {
  #profile;
  #onChange;
  /** The keys of the tracks that the user has folded or unfolded. */
  #flipped;
  /** @type {Map<string, import("../core/types.js").Counter>} */
  #counters = new Map();
  #tooManySamples = false;

  /**
   * @param {import("../core/profile.js").Profile} profile
   * @param {() => void} onChange
   */
  constructor(profile, onChange) {
    this.#profile = profile;
    this.#onChange = onChange;
    this.#flipped = new Set(recallList(profile.key("folds")));
    this.feeds = {
      scopes: new LaneFeed("timeline", onChange),
      frames: new Feed("frames", onChange),
      sampled: new LaneFeed("timeline", onChange),
      stacks: new LaneFeed("timeline", onChange),
      fibers: new LaneFeed("timeline", onChange),
      gpu: new LaneFeed("gpu-timeline", onChange),
      states: new Feed("states", onChange),
      locks: new Feed("lock-waits", onChange),
      flows: new Feed("flows", onChange),
      messages: new Feed("messages", onChange),
      counters: new Feed("counters", () => this.#takeCounters()),
      memory: new Feed("memory-curve", onChange),
    };
  }

  /** Whether the spans that make up most of the picture have come, or will not. */
  get hasAnswered() {
    const feed = this.#profile.info.has.scopes ? this.feeds.scopes : this.feeds.stacks;
    return feed.answer !== null || !feed.busy;
  }

  /** The first thing that has gone wrong, or "". */
  get error() {
    return Object.values(this.feeds).find((feed) => feed.error)?.error ?? "";
  }

  /** @param {string} key */
  flip(key) {
    if (!this.#flipped.delete(key)) this.#flipped.add(key);
    rememberList(this.#profile.key("folds"), [...this.#flipped]);
  }

  /**
   * @param {import("./scene.js").Scene} scene
   * @param {string[]} keys Those of the tracks near the screen.
   */
  ask(scene, keys) {
    const { feeds } = this;
    const { info, subject, following } = this.#profile;
    const { has } = info;
    const margin = (scene.end - scene.begin) * MARGIN;
    const resolution = Math.max(1, scene.nsPerPixel);
    const end = Math.ceil(scene.end + margin);
    const at = end < info.end_ns ? undefined : subject.at;
    const window = { ...subject, at, begin: scene.begin - margin, end, resolution };
    const unfolded = info.threads.filter(({ id }) => this.#stacksAreOpen(id)).map(({ id }) => id);
    const thread = unfolded.length <= MOST_NAMED_THREADS ? unfolded.join() : undefined;
    const laneKeys = [...new Set(keys.map((key) => key.replace("stacks", "thread")))];
    this.#weighSamples(scene);
    const showsSampled = unfolded.length < info.threads.length && !this.#tooManySamples;

    /** @type {[unknown, Pick<Feed<"info">, "ask">, import("../core/api.js").Question][]} */
    const questions = [
      [has.scopes, feeds.scopes, { source: "scopes", resolution: 2 * resolution }],
      [
        info.frame_sets.length,
        feeds.frames,
        { resolution: 2 * resolution, reach: this.#profile.frames?.max_ns },
      ],
      [
        has.samples && unfolded.length,
        feeds.stacks,
        { source: "samples", thread, resolution: 2 * resolution },
      ],
      [has.samples && showsSampled, feeds.sampled, { source: "samples", depth: 1 }],
      [has.gpu, feeds.gpu, { resolution: 2 * resolution }],
      [has.fibers && this.#isOpen("fibers", false), feeds.fibers, { source: "fibers" }],
      [has.switches, feeds.states, {}],
      [has.locks, feeds.locks, { limit: 1000 }],
      [has.flows, feeds.flows, { limit: 2 * MOST_ARROWS }],
      [has.messages, feeds.messages, { resolution: 6 * resolution }],
      [has.counters && this.#isOpen("counters"), feeds.counters, { known: this.#counters.size }],
      [has.memory && this.#isOpen("memory"), feeds.memory, {}],
    ];
    for (const [isWanted, feed, question] of questions) {
      const in_sight = feed instanceof LaneFeed && feed !== feeds.gpu && feed.inSight(laneKeys);
      if (isWanted) feed.ask({ ...window, ...question, in_sight }, following);
    }
  }

  /** From the top: threads with scopes, the GPU, fibers, plots, and then the other threads. */
  list() {
    const { threads } = this.#profile.info;
    const { lanes } = this.feeds.scopes;
    const marks = this.#threadMarks();
    const first = threads.filter(({ id }) => !lanes.size || lanes.has(`thread ${id}`));
    const others = threads.filter(({ id }) => lanes.size && !lanes.has(`thread ${id}`));
    return [
      ...first.flatMap((thread) => this.#thread(thread, marks)),
      ...this.#queues(),
      ...this.#fibers(),
      ...this.#plots(),
      ...others.flatMap((thread) => this.#thread(thread, marks)),
    ];
  }

  arrows() {
    const jobs = this.feeds.flows.answer ?? [];
    const fences = this.feeds.gpu.answer?.links ?? [];
    return [jobs.map(flowArrow), fences.map(fenceArrow)];
  }

  /** @param {import("./scene.js").Scene} scene */
  #weighSamples({ begin, end }) {
    const { info, whole } = this.#profile;
    const share = Math.min(1, (end - begin) / (whole.end - whole.begin));
    const tooMany = share * info.file_bytes > MOST_FOLDED_BYTES;
    if (tooMany === this.#tooManySamples) return;
    this.#tooManySamples = tooMany;
    this.feeds.sampled.clear();
    this.feeds.sampled.lanes.clear();
    this.#onChange();
  }

  /** @param {string} key */
  #isOpen(key, atFirst = true) {
    return atFirst !== this.#flipped.has(key);
  }

  /** @param {number} thread */
  #stacksAreOpen(thread) {
    return this.#isOpen(`stacks ${thread}`, !this.#profile.info.has.scopes);
  }

  /**
   * A heading, and unless it is folded the tracks under it.
   * @param {Pick<Track, "key" | "title"> & Partial<Track>} heading
   * @param {Track[]} tracks
   * @returns {Track[]}
   */
  #group(heading, tracks, open = this.#isOpen(heading.key)) {
    return [
      { heading: true, open, height: HEADING_HEIGHT, layers: [], ...heading },
      ...(open ? tracks : []),
    ];
  }

  #threadMarks() {
    const { states, locks, messages } = this.feeds;
    return {
      exact: states.answer?.exact ?? false,
      states: byThread(states.answer?.lanes),
      waits: byThread(locks.answer),
      notes: byThread(messages.answer?.messages),
    };
  }

  /**
   * @param {import("../core/types.js").Thread} thread
   * @param {ThreadMarks} marks
   */
  #thread({ id, tid, name }, marks) {
    const key = `thread ${id}`;
    const { scopes } = this.feeds;
    const scopeLane = scopes.lanes.get(key);
    const hasSamples = this.#profile.info.has.samples;
    const stateSpans = marks.states.get(id)?.[0].spans ?? [];
    const notes = marks.notes.get(id) ?? [];
    const waits = marks.waits.get(id) ?? [];
    if (!scopeLane && !hasSamples && !notes.length && !waits.length) return [];

    const tracks = [];
    if (scopeLane) {
      /** @type {SpanStyle["pickOf"]} */
      const pickOf = ({ name }, time, depth) => ({ kind: "scope", name, thread: id, time, depth });
      tracks.push(scopes.track(scopeLane, "Scopes", { noun: "scope", pickOf }));
    }
    if (hasSamples) tracks.push(this.#stacks(id));
    const layers = [stateLayer(stateSpans, marks.exact), lockLayer(waits), messageLayer(notes)];
    return this.#group({ key, title: name, detail: String(tid), layers }, tracks);
  }

  /**
   * Folded, it shows only when there were samples.
   * @param {number} thread
   * @returns {Track}
   */
  #stacks(thread) {
    const open = this.#stacksAreOpen(thread);
    const feed = open ? this.feeds.stacks : this.feeds.sampled;
    const lane = feed.lanes.get(`thread ${thread}`) ?? { key: "", name: "", rows: [], depth: 1 };
    const folded = open ? {} : { rowHeight: FOLDED_ROW, fill: "sampled" };
    /** @type {SpanStyle} */
    const style = { noun: "call", pickOf: ({ name }) => ({ kind: "function", name }), ...folded };
    const note = !open && this.#tooManySamples ? "Unfold or zoom in to see samples" : "";
    return { ...feed.track(lane, "Samples", style), key: `stacks ${thread}`, open, note };
  }

  #queues() {
    const { gpu } = this.feeds;
    const lanes = [...gpu.lanes.values()].sort((a, b) => a.key.localeCompare(b.key));
    const queues = new Map(lanes.map((lane) => [lane.queue ?? 0, lane]));
    return [...queues].flatMap(([queue, { name }]) => {
      const tracks = lanes
        .filter((lane) => lane.queue === queue)
        .map((lane) => {
          const { title, noun, fill } = GPU_LANES[lane.kind ?? 0];
          /** @type {SpanStyle["pickOf"]} */
          const pickOf = ({ name }, time, depth) =>
            fill ? null : { kind: "gpu", name, queue, time, depth };
          return gpu.track(lane, title, { noun, fill, pickOf });
        });
      return this.#group({ key: `queue ${queue}`, title: name, detail: "GPU" }, tracks);
    });
  }

  #fibers() {
    if (!this.#profile.info.has.fibers) return [];
    const { fibers } = this.feeds;
    /** @type {SpanStyle} */
    const style = {
      noun: "scope",
      pickOf: ({ kind, name }) => (kind === "scope" ? { kind, name } : null),
    };
    const tracks = [...fibers.lanes.values()].map((lane) => ({
      ...fibers.track(lane, lane.name, style),
      detail: lane.key.split(" ")[1],
    }));
    return this.#group({ key: "fibers", title: "Fibers" }, tracks, this.#isOpen("fibers", false));
  }

  #takeCounters() {
    for (const counter of this.#counters.values()) counter.points = [];
    for (const counter of this.feeds.counters.answer ?? [])
      this.#counters.set(counter.name, counter);
    this.#onChange();
  }

  #plots() {
    const { has } = this.#profile.info;
    const counters = [...this.#counters.values()].map(({ name, bytes, points }) =>
      plotTrack(name, points, bytes ? size : count, color("accent")),
    );
    const memory = plotTrack("In use", this.feeds.memory.answer ?? [], size, color("memory"));
    return [
      ...(has.memory ? this.#group({ key: "memory", title: "Memory" }, [memory]) : []),
      ...(has.counters ? this.#group({ key: "counters", title: "Counters" }, counters) : []),
    ];
  }
}

/** In the order of tracekit_gpu_lane_kind. */
const GPU_LANES = [
  { title: "Breadcrumbs", noun: "breadcrumb" },
  { title: "Work", noun: "submission", fill: "gpu-work" },
  { title: "Waits", noun: "wait", fill: "gpu-wait" },
  { title: "Frames", noun: "frame", fill: "frame" },
];

/**
 * @param {ConstructorParameters<typeof PlotLayer>} plot
 * @returns {Track}
 */
function plotTrack(...plot) {
  const layer = new PlotLayer(...plot);
  const caption = layer.scale.bind(layer);
  return {
    key: `plot ${layer.name}`,
    title: layer.name,
    caption,
    height: PLOT_HEIGHT,
    layers: [layer],
  };
}

/**
 * @template {{ thread: number }} Item
 * @param {Item[] | null | undefined} items
 */
function byThread(items) {
  /** @type {Map<number, Item[]>} */
  const groups = new Map();
  for (const item of items ?? [])
    if (!groups.get(item.thread)?.push(item)) groups.set(item.thread, [item]);
  return groups;
}
