// The tabs under the timeline, and the panel that is on show.

import { button, byId, el, fill, titled } from "../core/dom.js";
import { baseName, duration } from "../core/format.js";
import { recall } from "../core/link.js";
import { openTab, tabChosen } from "../core/navigate.js";
import { search } from "../core/search.js";
import { themeChanged } from "../core/theme.js";
import { menu } from "../widgets/controls.js";
import { ComparePanel } from "./compare.js";
import { FlamePanel } from "./flame.js";
import { GpuPanel } from "./gpu.js";
import { MemoryPanel } from "./memory.js";
import { MessagesPanel } from "./messages.js";
import { ScopesPanel } from "./scopes.js";
import { SourcePanel } from "./source.js";
import { TreePanel } from "./tree.js";
import { WaitsPanel } from "./waits.js";

/** @typedef {import("../core/profile.js").Profile} Profile */
/** @typedef {import("./panel.js").Panel} Panel */

/**
 * @typedef {object} Tab
 * @property {string} key
 * @property {string} title
 * @property {new (profile: Profile, all: Profile[]) => Panel} Panel
 * @property {(has: Profile["info"]["has"], profiles: number) => boolean} suits
 */

/** @type {Tab[]} */
const TABS = [
  { key: "compare", title: "Compare", Panel: ComparePanel, suits: (_, profiles) => profiles > 1 },
  { key: "flame", title: "Flame graph", Panel: FlamePanel, suits: () => true },
  { key: "scopes", title: "Scopes", Panel: ScopesPanel, suits: (has) => has.scopes },
  { key: "tree", title: "Call tree", Panel: TreePanel, suits: (has) => has.scopes || has.samples },
  { key: "source", title: "Source", Panel: SourcePanel, suits: () => true },
  { key: "memory", title: "Memory", Panel: MemoryPanel, suits: (has) => has.memory },
  { key: "gpu", title: "GPU", Panel: GpuPanel, suits: (has) => has.gpu },
  { key: "waits", title: "Waits", Panel: WaitsPanel, suits: (has) => has.switches || has.locks },
  { key: "messages", title: "Messages", Panel: MessagesPanel, suits: (has) => has.messages },
];

/** How often a panel takes in more of a live profile. */
export const CATCH_UP_MS = 2000;

export class Panels {
  #profiles;
  #profile;
  /** @type {Map<string, Panel>} */
  #made = new Map();
  /** @type {Panel | undefined} */
  #shown;
  #tabKeys = "";

  /** @param {Profile[]} profiles */
  constructor(profiles) {
    this.#profiles = profiles;
    this.#profile = profiles[0];
    const signals = [
      tabChosen,
      search.changed,
      themeChanged,
      ...profiles.map((profile) => profile.queryChanged),
    ];
    for (const signal of signals) signal.listen(() => this.show(this.#profile));
    setInterval(() => this.#catchUp(), CATCH_UP_MS);
  }

  get #tabs() {
    return TABS.filter((tab) => tab.suits(this.#profile.info.has, this.#profiles.length));
  }

  /** @param {Profile} profile */
  show(profile) {
    this.#profile = profile;
    const tabs = this.#tabs;
    const tab = tabs.find(({ key }) => key === recall("tab")) ?? tabs[0];
    const name = `${tab.key} ${profile.index}`;
    const panel = this.#made.get(name) ?? new tab.Panel(profile, this.#profiles);
    this.#made.set(name, panel);
    this.#tabKeys = tabs.map(({ key }) => key).join();
    fill(byId("tabs"), ...tabs.map((each) => tabButton(each, each === tab)));
    fill(byId("query"), ...this.#queryTools(tab.key === "compare"));
    if (panel !== this.#shown) {
      this.#shown?.hide();
      this.#shown = panel;
      fill(byId("panel"), panel.element);
    }
    panel.update();
  }

  /** A question about a profile that has not grown is the same question, and is not sent again. */
  #catchUp() {
    if (!this.#shown) return;
    if (this.#tabs.map(({ key }) => key).join() === this.#tabKeys) this.#shown.catchUp();
    else this.show(this.#profile);
  }

  /** @param {boolean} isOfBoth */
  #queryTools(isOfBoth) {
    const profile = this.#profile;
    if (isOfBoth)
      return this.#profiles.map((each) => rangeChip(each, each.index ? "New: " : "Base: "));
    /** @type {[string, string][]} */
    const threads = profile.info.threads.map(({ id, name }) => [String(id), name]);
    const choose = (/** @type {string} */ id) => profile.selectThread(Number(id));
    return [
      rangeChip(profile, this.#profiles.length > 1 ? `${baseName(profile.info.path)}: ` : ""),
      menu("Threads", [["0", "All threads"], ...threads], String(profile.thread), choose),
    ];
  }
}

/**
 * @param {Tab} tab
 * @param {boolean} isShown
 */
function tabButton({ key, title }, isShown) {
  const element = button("", () => openTab(key), title);
  element.role = "tab";
  element.ariaSelected = String(isShown);
  return element;
}

/**
 * @param {Profile} profile
 * @param {string} prefix
 */
function rangeChip(profile, prefix) {
  const { range } = profile;
  if (!range)
    return titled(
      el("span", "chip", `${prefix}Whole profile`),
      "Drag on the ruler to select a range",
    );
  const show = titled(
    button(
      "",
      () => profile.reveal(range),
      `${prefix}${duration(range.end - range.begin)} selected`,
    ),
    "Zoom to it (F)",
  );
  return el(
    "span",
    "chip active",
    show,
    titled(
      button("", () => profile.select(null), "×"),
      "Clear the selection (Esc)",
    ),
  );
}
