// One profile's half of the upper page: its name and state, its frame strip and its timeline.

import { button, el, fill, titled } from "./core/dom.js";
import { baseName, duration } from "./core/format.js";
import { Hitches } from "./hitches.js";
import { FrameStrip } from "./strip.js";
import { Timeline } from "./timeline/timeline.js";

export class Pane {
  title = el("div", "pane-title");
  #length = el("span", "muted");
  #state = "";

  /**
   * @param {import("./core/profile.js").Profile} profile
   * @param {string} role Which side of a comparison it is, or "".
   */
  constructor(profile, role) {
    this.profile = profile;
    this.role = role;
    this.hitches = new Hitches(profile);
    this.timeline = new Timeline(profile, this.hitches);
    const strip = new FrameStrip(profile, this.hitches);
    this.element = el("div", "pane", role && this.title, strip.element, this.timeline.element);
    profile.infoChanged.listen(() => this.#showTitle());
    this.#showTitle();
  }

  #showTitle() {
    const { profile } = this;
    const { info, following, trouble } = profile;
    fill(this.#length, duration(info.end_ns - info.begin_ns));
    // The rest is rebuilt only when it changes, so that its button can be clicked.
    const state = JSON.stringify([info.state, following, trouble]);
    if (state === this.#state) return;
    this.#state = state;
    const badge = { complete: "", running: "Live", recovered: "Died", cut: "Cut short" }[
      profile.state
    ];
    const follow = titled(
      button("toggle", () => profile.follow(!following), "Follow"),
      "Keep the newest in view (End)",
    );
    follow.ariaPressed = String(following);
    fill(
      this.title,
      this.role && el("span", "badge", this.role),
      titled(el("strong", "", baseName(info.path)), info.path),
      this.#length,
      badge && !trouble && titled(el("span", `badge ${profile.state}`, badge), info.state_text),
      trouble ? el("span", "danger", trouble) : profile.live && follow,
    );
  }
}
