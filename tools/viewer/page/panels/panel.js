// What the panels under the timeline share: a toolbar, a body, and questions about the range.

import { Feed } from "../core/api.js";
import { el, fill } from "../core/dom.js";

/** @typedef {import("../core/types.js").Answers} Answers */

export class Panel {
  #toolbar = el("div", "toolbar");
  #message = el("div", "empty");
  body = el("div", "panel-body");
  element = el("div", "panel", this.#toolbar, this.body, this.#message);
  /** @type {Pick<Feed<"info">, "busy" | "error" | "cancel">[]} */
  #feeds = [];
  /** Questions let the one in progress finish: the profile has only grown. */
  patient = false;

  /** @param {import("../core/profile.js").Profile} profile */
  constructor(profile) {
    this.profile = profile;
  }

  /** Shows the settings as they now are, and asks again. */
  update = () => {
    this.patient = false;
    const tools = this.tools().filter(Boolean);
    this.#toolbar.hidden = !tools.length;
    fill(this.#toolbar, ...tools);
    this.ask();
    this.#showState();
    if (!this.busy) this.draw();
  };

  /** Takes in what a live profile has added, without disturbing the toolbar. */
  catchUp() {
    this.patient = true;
    if (!this.busy) this.ask();
  }

  /** Stops its questions, which nobody will see answered. */
  hide() {
    for (const feed of this.#feeds) feed.cancel();
  }

  get busy() {
    return this.#feeds.some((feed) => feed.busy);
  }

  /**
   * @template {keyof Answers} Name
   * @param {Name} name
   */
  feed(name, onAnswer = () => this.draw()) {
    const feed = new Feed(name, () => {
      onAnswer();
      this.#showState();
    });
    this.#feeds.push(feed);
    return feed;
  }

  /** @returns {import("../core/dom.js").Child[]} */
  tools() {
    return [];
  }

  /** Each panel sends its questions here. */
  ask() {}

  /** Each panel shows its answers here. */
  draw() {}

  /** Why there is nothing to show, or "". */
  excuse() {
    return "";
  }

  #showState() {
    const message =
      this.#feeds.find((feed) => feed.error)?.error ?? (this.busy ? "" : this.excuse());
    this.element.classList.toggle("loading", this.busy && !this.patient);
    this.#message.hidden = !message;
    this.body.hidden = Boolean(message);
    fill(
      this.#message,
      message.replace(/^./, (letter) => letter.toUpperCase()),
    );
  }
}
