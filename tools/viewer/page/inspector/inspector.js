// The column beside the panels: about whatever was clicked, or else about the profile.

import { messageOf } from "../core/api.js";
import { button, byId, el, fill, titled } from "../core/dom.js";
import { themeChanged } from "../core/theme.js";
import { CATCH_UP_MS } from "../panels/index.js";
import { describeFrame } from "./frame.js";
import { describeFunction } from "./function.js";
import { describeProfile } from "./overview.js";
import { describeBreadcrumb, describeScope } from "./scope.js";

/** @typedef {import("../core/profile.js").Profile} Profile */
/** @typedef {import("../core/dom.js").Child} Child */

/**
 * Each section shows as soon as it is ready.
 * @typedef {{ title: Child, tools?: Child[], sections: (Child[] | Promise<Child[]>)[] }} Description
 */

export class Inspector {
  #element = byId("inspector");
  #profile;
  #asking = new AbortController();
  #busy = false;
  /** What is on show, and how much of the profile there was then. */
  #shown = { subject: "", end: 0 };

  /** @param {Profile[]} profiles */
  constructor(profiles) {
    this.#profile = profiles[0];
    const signals = profiles.flatMap((profile) => [profile.pickChanged, profile.queryChanged]);
    for (const signal of [themeChanged, ...signals]) signal.listen(() => this.show(this.#profile));
    setInterval(() => {
      const { info, picked } = this.#profile;
      if (!this.#busy && !picked && info.end_ns !== this.#shown.end) this.show(this.#profile);
    }, CATCH_UP_MS);
  }

  /** @param {Profile} profile */
  async show(profile) {
    this.#profile = profile;
    this.#asking.abort();
    const { signal } = (this.#asking = new AbortController());
    // A selection and a pick often change together.
    await Promise.resolve();
    if (signal.aborted) return;
    this.#busy = true;
    const { title, tools = [], sections } = describe(profile, signal);
    const close =
      profile.picked &&
      titled(
        button("icon", () => profile.pick(null), "×"),
        "Close (Esc)",
      );
    const boxes = sections.map(() => el("section"));
    const filled = sections.map(async (section, index) => {
      const children = await Promise.resolve(section).catch((error) => [
        el("p", "muted", messageOf(error)),
      ]);
      fill(boxes[index], ...children);
    });
    const subject = JSON.stringify([profile.index, profile.picked]);
    // The same subject is replaced in one step, so that it does not flicker.
    if (subject === this.#shown.subject) await Promise.all(filled);
    if (signal.aborted) return;
    this.#shown = { subject, end: profile.info.end_ns };
    fill(this.#element, el("header", "", el("h2", "", title), ...tools, close), ...boxes);
    await Promise.all(filled);
    this.#busy &&= signal.aborted;
  }
}

/**
 * @param {Profile} profile
 * @param {AbortSignal} signal
 * @returns {Description}
 */
function describe(profile, signal) {
  const { picked } = profile;
  switch (picked?.kind) {
    case "frame":
      return describeFrame(profile, picked.frame, signal);
    case "scope":
      return describeScope(profile, picked, signal);
    case "gpu":
      return describeBreadcrumb(profile, picked, signal);
    case "function":
      return describeFunction(profile, picked.name, signal);
    default:
      return describeProfile(profile, signal);
  }
}
