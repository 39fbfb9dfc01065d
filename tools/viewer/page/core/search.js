// The text in the search box, which every picture and table follows.

import { recall, remember } from "./link.js";
import { Signal } from "./signal.js";

export const search = {
  text: recall("search"),
  changed: new Signal(),

  /** @param {string} text */
  set(text) {
    this.text = text.trim();
    remember("search", this.text);
    this.changed.send();
  },

  /**
   * Everything matches an empty search.
   * @param {string} name
   */
  matches(name) {
    return !this.text || name.toLowerCase().includes(this.text.toLowerCase());
  },
};
