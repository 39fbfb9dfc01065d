// The state of the view lives in the address, after the "#", so any link restores it.

const values = new URLSearchParams(location.hash.slice(1));
let writing = 0;

/** The address of the view as it is now. */
export function address() {
  return `${location.origin}${location.pathname}#${values.toString().replaceAll("%2C", ",")}`;
}

/** @param {string} key */
export function recall(key, fallback = "") {
  return values.get(key) ?? fallback;
}

/**
 * An empty value is forgotten.
 * @param {string} key
 * @param {string} value
 */
export function remember(key, value) {
  if (value) values.set(key, value);
  else values.delete(key);
  // Browsers limit how often a page may change its address.
  writing ||= window.setTimeout(() => {
    writing = 0;
    history.replaceState(null, "", address());
  }, 250);
}

/**
 * @param {string} key
 * @returns {import("./types.js").Range | null}
 */
export function recallRange(key) {
  const [begin, end] = recall(key).split(",").map(Number);
  return begin >= 0 && end > begin && Number.isFinite(end) ? { begin, end } : null;
}

/**
 * @param {string} key
 * @param {import("./types.js").Range | null} range
 */
export function rememberRange(key, range) {
  remember(key, range ? `${Math.round(range.begin)},${Math.round(range.end)}` : "");
}

/**
 * A list of texts, which may hold any character.
 * @param {string} key
 */
export function recallList(key) {
  try {
    const list = /** @type {unknown} */ (JSON.parse(recall(key, "[]")));
    return Array.isArray(list) ? list.map(String) : [];
  } catch {
    return [];
  }
}

/**
 * @param {string} key
 * @param {string[]} list
 */
export function rememberList(key, list) {
  remember(key, list.length ? JSON.stringify(list) : "");
}

// Only a pasted link changes the address without this module.
addEventListener("hashchange", () => location.reload());
