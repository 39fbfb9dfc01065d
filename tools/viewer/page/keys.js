// The keyboard. W, A, S and D act for as long as they are held, by their place on the keyboard.

import { byId } from "./core/dom.js";
import { toggleTheme } from "./core/theme.js";
import { stepFrame } from "./inspector/frame.js";
import { stepCall } from "./inspector/scope.js";

/** @typedef {import("./pane.js").Pane} Pane */

/** In a second, a held key pans by so many views, or zooms by this power of e. */
const PAN_SPEED = 1.1;
const ZOOM_SPEED = 3;
const SCROLL_STEP = 60;
const MOVES = ["KeyW", "KeyA", "KeyS", "KeyD", "ArrowLeft", "ArrowRight"];

/**
 * @param {() => Pane} activePane
 * @param {import("./search_box.js").SearchBox} searchBox
 */
export function listenToKeys(activePane, searchBox) {
  /** @type {Set<string>} */
  const held = new Set();
  let moving = false;

  /**
   * @param {number} before
   * @param {number} now
   */
  function keepMoving(before, now) {
    moving = held.size > 0;
    if (!moving) return;
    move(activePane(), held, Math.min(Math.max(now - before, 0), 100) / 1000);
    requestAnimationFrame((next) => keepMoving(now, next));
  }

  addEventListener("keydown", (event) => {
    const isTyping =
      event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
    if (
      isTyping ||
      event.ctrlKey ||
      event.metaKey ||
      event.altKey ||
      document.querySelector("dialog[open]")
    )
      return;
    if (MOVES.includes(event.code)) {
      held.add(event.code);
      const now = performance.now();
      if (!moving) keepMoving(now - 16, now);
    } else if (!act(event.key, activePane(), searchBox)) {
      return;
    }
    event.preventDefault();
  });
  addEventListener("keyup", (event) => held.delete(event.code));
  addEventListener("blur", () => held.clear());
}

/**
 * @param {Pane} pane
 * @param {Set<string>} held
 * @param {number} seconds
 */
function move({ profile, timeline }, held, seconds) {
  /** @param {string[]} codes */
  const any = (...codes) => Number(codes.some((code) => held.has(code)));
  const pan = any("KeyD", "ArrowRight") - any("KeyA", "ArrowLeft");
  const zoom = any("KeyS") - any("KeyW");
  if (pan) profile.pan(pan * PAN_SPEED * seconds * (profile.view.end - profile.view.begin));
  if (zoom) profile.zoom(Math.exp(zoom * ZOOM_SPEED * seconds), timeline.pointerTime);
}

/**
 * Does what a key stands for, and says whether it stands for anything.
 * @param {string} key
 * @param {Pane} pane
 * @param {import("./search_box.js").SearchBox} searchBox
 */
function act(key, { profile, timeline, hitches }, searchBox) {
  /** @type {Record<string, (() => unknown) | undefined>} */
  const actions = {
    ArrowUp: () => timeline.scrollBy(-SCROLL_STEP),
    ArrowDown: () => timeline.scrollBy(SCROLL_STEP),
    f: () => profile.reveal(profile.range ?? profile.whole),
    Home: () => profile.reveal(profile.whole),
    End: () =>
      profile.live ? profile.follow(true) : profile.pan(profile.whole.end - profile.view.end),
    "[": () => stepFrame(profile, -1),
    "]": () => stepFrame(profile, 1),
    h: () => hitches.step(1),
    H: () => hitches.step(-1),
    n: () => stepCall(profile, 1),
    N: () => stepCall(profile, -1),
    t: toggleTheme,
    "/": () => searchBox.focus(),
    "?": () => byId("help-button").click(),
    Escape: () => {
      profile.pick(null);
      profile.select(null);
      searchBox.clear();
    },
  };
  actions[key]?.();
  return key in actions;
}
