// Two profiles against each other: a difference flame graph, and what changed.

import { el, fill, swatch } from "../core/dom.js";
import { duration, place, signed } from "../core/format.js";
import { search } from "../core/search.js";
import { tint } from "../core/theme.js";
import { Choice } from "../widgets/controls.js";
import { Flame } from "../widgets/flame.js";
import { pickOf } from "../widgets/labels.js";
import { Table } from "../widgets/table.js";
import { Panel } from "./panel.js";

/** @typedef {import("../core/profile.js").Profile} Profile */
/** @typedef {import("../core/types.js").Change} Change */

/**
 * @typedef {object} Path
 * @property {import("../core/types.js").Label} label
 * @property {number} base_ns
 * @property {number} new_ns
 * @property {Path} [parent]
 * @property {Path[]} children
 */

const [RED, GREEN] = [25, 155];

export class ComparePanel extends Panel {
  #profiles;
  #difference = this.feed("difference");
  #comparison = this.feed("compare");
  #legend = el("span", "status legend");
  /** @type {Flame<Path>} */
  #flame = new Flame("compare-zoom", {
    weight: weightOf,
    paint: (path) =>
      paintOfChange((path.new_ns - path.base_ns) / Math.max(path.new_ns, path.base_ns)),
    detail: changeOf,
    tip: (path) => ({
      title: path.label.name,
      facts: [
        ["Base", duration(path.base_ns)],
        ["New", duration(path.new_ns)],
        ["Change", `${signed(path.new_ns - path.base_ns, duration)}, ${changeOf(path)}`],
        ["Source", place(path.label)],
      ],
      hint: "Click to zoom.",
    }),
    onZoom: (path) => this.profile.pick(pickOf(path.label)),
  });
  /** @type {Table<Change>} */
  #table = new Table({
    key: "changes",
    identify: (row) => `${row.subject} ${row.name}`,
    classOf: (row) => (row.verdict === "unchanged" ? "dim" : ""),
    onSelect: ({ subject: kind, name }) =>
      (kind === "scope" || kind === "function") && this.profile.pick({ kind, name }),
  });

  /**
   * @param {Profile} profile
   * @param {Profile[]} profiles
   */
  constructor(profile, profiles) {
    super(profile);
    this.#profiles = profiles;
  }

  get #source() {
    const [scopes, samples] = /** @type {const} */ (["scopes", "samples"]).map((what) =>
      this.#profiles.every(({ info }) => info.has[what]),
    );
    return new Choice(
      "compare-source",
      [
        scopes && samples && ["combined", "Combined"],
        scopes && ["scopes", "Scopes"],
        samples && ["samples", "Functions"],
      ],
      this.update,
    );
  }

  /** @override */
  tools() {
    return [this.#source.buttons(), this.#legend];
  }

  /** @override */
  ask() {
    const [base, next] = this.#profiles.map(({ query }) => query);
    const both = { ...base, thread: undefined, begin2: next.begin, end2: next.end, at2: next.at };
    this.#difference.ask(
      { ...both, source: this.#source.value || undefined, parts: 20000 },
      this.patient,
    );
    this.#comparison.ask(both, this.patient);
  }

  /** @override */
  draw() {
    const difference = this.#difference.answer;
    this.body.classList.add("compare");
    if (!this.body.firstChild) fill(this.body, this.#flame.element, this.#table.element);
    this.#flame.show(difference && linkPaths(difference));
    const scale = [-1, -0.3, 0, 0.3, 1].map((change) => swatch(paintOfChange(change).fill));
    fill(
      this.#legend,
      `Widths are both profiles' time${difference?.per_frame ? " a frame" : ""}. Faster`,
      ...scale,
      "slower",
    );
    this.#table.show(
      CHANGE_COLUMNS,
      (this.#comparison.answer?.changes ?? []).filter((row) => search.matches(row.name)),
      "",
    );
  }
}

/**
 * Both sides count, so that what was removed shows as well as what was added.
 * @param {Path} path
 */
function weightOf(path) {
  return path.base_ns + path.new_ns;
}

/** @param {number} fraction */
const percent = (fraction) =>
  signed(100 * fraction, (value) => `${value.toFixed(value < 10 ? 1 : 0)}%`);

/** @param {Path} path */
function changeOf({ base_ns, new_ns }) {
  return !base_ns ? "added" : !new_ns ? "removed" : percent(new_ns / base_ns - 1);
}

/** @param {number} change From -1 for removed to 1 for added. */
function paintOfChange(change) {
  const strength = Math.min(1, 2 * Math.abs(change || 0));
  return tint(change > 0 ? RED : GREEN, 0.14 * strength, strength);
}

/** @param {import("../core/types.js").Difference} difference */
function linkPaths({ base_ns, new_ns, paths }) {
  /** @type {Path} */
  const root = { label: { kind: "other", name: "All" }, base_ns, new_ns, children: [] };
  const byId = new Map([[0, root]]);
  for (const { id, parent: parentId, base_ns, new_ns, ...label } of paths) {
    const path = { label, base_ns, new_ns, parent: byId.get(parentId), children: [] };
    path.parent?.children.push(path);
    byId.set(id, path);
  }
  for (const path of byId.values()) path.children.sort((a, b) => weightOf(b) - weightOf(a));
  return root;
}

/** @type {Record<string, string>} */
const VERDICT_CLASSES = { slower: "danger", faster: "good" };

/** @type {import("../widgets/table.js").Column<Change>[]} */
const CHANGE_COLUMNS = [
  {
    title: "Name",
    width: "minmax(120px, 1fr)",
    value: (row) => `${row.name}: ${row.measure}`,
    cell: (row) => el("span", "name", el("span", "", row.name), el("span", "tag", row.subject)),
  },
  { title: "Base", value: (row) => row.base_ns, format: duration, width: "72px" },
  { title: "New", value: (row) => row.new_ns, format: duration, width: "72px" },
  {
    title: "Change",
    value: (row) => row.change ?? 0,
    format: percent,
    cell: (row) => row.change !== null && percent(row.change),
    width: "68px",
  },
  {
    title: "Verdict",
    help: "A change counts when it is larger than the noise",
    value: (row) => row.verdict,
    cell: (row) => el("span", VERDICT_CLASSES[row.verdict], row.verdict),
    width: "88px",
  },
];
