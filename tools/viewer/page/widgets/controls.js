// Settings on a toolbar. Each keeps its value in the link.

import { button, el, titled } from "../core/dom.js";
import { recall, remember } from "../core/link.js";

/** @typedef {[value: string, title: string] | false} Option */

/**
 * A drop-down list.
 * @param {string} description
 * @param {Option[]} options
 * @param {string} value
 * @param {(value: string) => void} onChange
 */
export function menu(description, options, value, onChange) {
  const select = titled(el("select"), description);
  for (const option of options) if (option) select.add(new Option(option[1], option[0]));
  select.value = value;
  select.addEventListener("change", () => {
    select.blur();
    onChange(select.value);
  });
  return select;
}

/** One of several values: the first that is on offer, until the user chooses. */
export class Choice {
  /** To begin with, in place of the first. */
  fallback = "";

  /**
   * @param {string} key
   * @param {Option[]} options
   * @param {() => void} onChange
   */
  constructor(key, options, onChange) {
    this.key = key;
    this.options = options.filter((option) => option !== false);
    this.onChange = onChange;
  }

  get value() {
    const chosen = this.options.find(([value]) => value === recall(this.key, this.fallback));
    return (chosen ?? this.options.at(0))?.[0] ?? "";
  }

  /** @param {string} value */
  choose(value) {
    remember(this.key, value);
    this.onChange();
  }

  /** As buttons side by side; nothing where there is no choice. */
  buttons() {
    const buttons = this.options.map(([value, title]) => {
      const element = button("", () => this.choose(value), title);
      element.ariaPressed = String(value === this.value);
      return element;
    });
    return buttons.length > 1 && el("div", "segments", ...buttons);
  }

  /** @param {string} description */
  menu(description) {
    const choose = this.choose.bind(this);
    return this.options.length > 1 && menu(description, this.options, this.value, choose);
  }
}

/** A setting that is off until the user turns it on. */
export class Toggle {
  /**
   * @param {string} key
   * @param {() => void} onChange
   */
  constructor(key, onChange) {
    this.key = key;
    this.onChange = onChange;
  }

  get on() {
    return recall(this.key) === "1";
  }

  flip() {
    remember(this.key, this.on ? "" : "1");
    this.onChange();
  }

  /** @param {string} title */
  button(title) {
    const element = button("toggle", () => this.flip(), title);
    element.ariaPressed = String(this.on);
    return element;
  }
}
