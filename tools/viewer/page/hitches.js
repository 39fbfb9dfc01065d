// A profile's hitches, for the strip, the ruler and the keys that step through them.

import { Feed } from "./core/api.js";
import { Signal } from "./core/signal.js";

/** The worst so many are marked. */
const MOST_MARKS = 2000;

export class Hitches {
  changed = new Signal();
  /** @type {Map<number, import("./core/types.js").Hitch>} */
  byFrame = new Map();
  #profile;

  /** @param {import("./core/profile.js").Profile} profile */
  constructor(profile) {
    this.#profile = profile;
    const feed = new Feed("hitches", () => {
      this.byFrame = new Map(feed.answer?.hitches.map((hitch) => [hitch.frame, hitch]));
      this.total = feed.answer?.total ?? 0;
      this.changed.send();
    });
    const ask = () => profile.frames && feed.ask({ ...profile.subject, limit: MOST_MARKS }, true);
    this.total = 0;
    profile.infoChanged.listen(ask);
    profile.queryChanged.listen(ask);
    ask();
  }

  /**
   * Goes to the next hitch, or the one before, and round again at the end.
   * @param {1 | -1} direction
   */
  step(direction) {
    const { picked, view } = this.#profile;
    const ordered = [...this.byFrame.values()].sort((a, b) => direction * (a.frame - b.frame));
    const next = ordered.find((hitch) =>
      picked?.kind === "frame"
        ? direction * (hitch.frame - picked.frame) > 0
        : direction * (hitch.begin_ns - (direction > 0 ? view.begin : view.end)) >= 0,
    );
    if (ordered.length) this.#profile.goToFrame((next ?? ordered[0]).frame);
  }
}
