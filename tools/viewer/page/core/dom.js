// Building the page. Strings only ever become text nodes, so a name cannot turn into markup.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {Child[]} children
 */
export function el(tag, className = "", ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  return fill(element, ...children);
}

/**
 * Replaces an element's children.
 * @template {HTMLElement} Parent
 * @param {Parent} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
  return element;
}

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element;
}

/**
 * @param {string} className
 * @param {() => void} action
 * @param {Child[]} children
 */
export function button(className, action, ...children) {
  const element = el("button", className, ...children);
  element.addEventListener("click", action);
  return element;
}

/**
 * @template {HTMLElement} Target
 * @param {Target} element
 * @param {string} title
 */
export function titled(element, title) {
  element.title = title;
  return element;
}

/** @param {string} color */
export function swatch(color) {
  const element = el("span", "swatch");
  element.style.background = color;
  return element;
}

/** @typedef {[string, Child] | false | null | undefined} Fact */

/**
 * Names and values, in two columns. A fact without a value is left out.
 * @param {Fact[]} rows
 */
export function facts(...rows) {
  const cells = rows.flatMap((row) =>
    row && row[1] ? [el("dt", "", row[0]), el("dd", "", row[1])] : [],
  );
  return el("dl", "facts", ...cells);
}

/**
 * Runs an action once before the next repaint, however often it is asked for.
 * @param {() => void} action
 */
export function oncePerPaint(action) {
  let waiting = false;
  return () => {
    if (waiting) return;
    waiting = true;
    requestAnimationFrame(() => {
      waiting = false;
      action();
    });
  };
}
