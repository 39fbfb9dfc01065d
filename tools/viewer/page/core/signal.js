/** Something that happens, and those who want to hear of it. */
export class Signal {
  /** @type {(() => void)[]} */
  #listeners = [];

  /** @param {() => void} listener */
  listen(listener) {
    this.#listeners.push(listener);
  }

  send() {
    for (const listener of this.#listeners) listener();
  }
}
