// The search box, with its list of the scopes and functions that match.

import { Feed } from "./core/api.js";
import { byId, el, fill } from "./core/dom.js";
import { clamp, duration } from "./core/format.js";
import { search } from "./core/search.js";
import { stepCall } from "./inspector/scope.js";
import { linkTree } from "./panels/tree_settings.js";
import { nameOf } from "./widgets/labels.js";

/** @typedef {{ label: import("./core/types.js").Label, ns: number }} Match */

const LISTED = 12;

export class SearchBox {
  #input = /** @type {HTMLInputElement} */ (byId("search"));
  #list = byId("matches");
  #scopes = new Feed("scopes", () => this.#showMatches());
  #functions = new Feed("tree", () => this.#showMatches());
  /** @type {Match[]} */
  #matches = [];
  #chosen = 0;
  #activeProfile;

  /** @param {() => import("./core/profile.js").Profile} activeProfile */
  constructor(activeProfile) {
    this.#activeProfile = activeProfile;
    const input = this.#input;
    input.value = search.text;
    input.addEventListener("focus", () => this.#askForNames());
    input.addEventListener("blur", () => {
      this.#list.hidden = true;
      this.#scopes.cancel();
      this.#functions.cancel();
    });
    input.addEventListener("keydown", (event) => this.#onKey(event));
    input.addEventListener("input", () => {
      this.#chosen = 0;
      search.set(input.value);
      this.#showMatches();
    });
  }

  focus() {
    this.#input.focus();
    this.#input.select();
  }

  clear() {
    search.set((this.#input.value = ""));
    this.#input.blur();
  }

  #askForNames() {
    const { subject, info } = this.#activeProfile();
    if (info.has.scopes) this.#scopes.ask(subject);
    else this.#scopes.clear();
    if (info.has.samples) this.#functions.ask({ ...subject, bottom_up: true, depth: 1 });
    else this.#functions.clear();
    this.#showMatches();
  }

  #findMatches() {
    const functions = this.#functions.answer ? linkTree(this.#functions.answer).children : [];
    /** @type {Match[]} */
    const scopes = (this.#scopes.answer ?? []).map(({ name, total_ns }) => ({
      label: { kind: "scope", name },
      ns: total_ns,
    }));
    const sampled = functions
      .map(({ label, total }) => ({ label, ns: total.weight }))
      .sort((a, b) => b.ns - a.ns);
    /** @param {Match} match */
    const rank = ({ label }) => (label.name.toLowerCase() === search.text.toLowerCase() ? 0 : 1);
    const matches = [...scopes, ...sampled].filter(
      ({ label }) => label.kind !== "other" && search.matches(label.name),
    );
    return matches.sort((a, b) => rank(a) - rank(b)).slice(0, LISTED);
  }

  #showMatches() {
    this.#list.hidden = !search.text || document.activeElement !== this.#input;
    this.#matches = this.#list.hidden ? [] : this.#findMatches();
    const lines = this.#matches.map((match, index) => {
      const name = nameOf(this.#activeProfile(), match.label);
      const line = el(
        "div",
        "match",
        name,
        el("span", "faint", match.label.kind),
        el("span", "number", duration(match.ns)),
      );
      line.role = "option";
      line.ariaSelected = String(index === this.#chosen);
      line.addEventListener("pointerdown", () => this.#choose(match));
      return line;
    });
    const isWaiting = this.#scopes.busy || this.#functions.busy;
    fill(
      this.#list,
      ...lines,
      !lines.length &&
        el("div", "match muted", isWaiting ? "Looking…" : "No scope or function has that name"),
    );
  }

  /** @param {Match | undefined} match */
  #choose(match) {
    if (!match) return;
    const profile = this.#activeProfile();
    const { kind, name } = match.label;
    profile.pick({ kind: kind === "scope" ? "scope" : "function", name });
    stepCall(profile, 1);
    this.#input.blur();
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (event.key === "Escape") return this.clear();
    if (event.key === "Enter") return this.#choose(this.#matches.at(this.#chosen));
    if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
    event.preventDefault();
    this.#chosen = clamp(
      this.#chosen + (event.key === "ArrowDown" ? 1 : -1),
      0,
      this.#matches.length - 1,
    );
    this.#showMatches();
  }
}
