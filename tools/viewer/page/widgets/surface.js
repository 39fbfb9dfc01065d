// A canvas that fills its box at the screen's resolution, and the text drawn on one.

import { el, oncePerPaint } from "../core/dom.js";
import { color, themeChanged } from "../core/theme.js";
import { hideTooltip } from "./tooltip.js";

/** @typedef {{ x: number, y: number }} Point */

/**
 * @typedef {object} Gestures
 * @property {(at: Point, event: PointerEvent) => void} [hover]
 * @property {() => void} [leave]
 * @property {(at: Point) => void} [click]
 * @property {(at: Point) => void} [doubleClick]
 * @property {(at: Point, dx: number, dy: number, event: WheelEvent) => void} [wheel]
 * @property {(from: Point, event: PointerEvent) => Drag} [drag]
 */

/** @typedef {{ move(at: Point): void, end?(): void }} Drag */

const DRAG_THRESHOLD = 4;

export class Surface {
  canvas = el("canvas");
  element = el("div", "surface", this.canvas);
  width = 0;
  height = 0;
  redraw = oncePerPaint(() => this.#paint());
  #draw;

  /**
   * @param {string} description For those who cannot see it.
   * @param {(context: CanvasRenderingContext2D) => void} draw
   * @param {() => void} [onResize]
   */
  constructor(description, draw, onResize) {
    this.#draw = draw;
    this.canvas.role = "img";
    this.canvas.ariaLabel = description;
    themeChanged.listen(this.redraw);
    new ResizeObserver(() => {
      const widened = this.width !== this.element.clientWidth;
      this.width = this.element.clientWidth;
      this.height = this.element.clientHeight;
      if (widened && this.width) onResize?.();
      this.#paint();
    }).observe(this.element);
  }

  /** @param {Gestures} gestures */
  listen(gestures) {
    const { canvas } = this;
    canvas.addEventListener("pointerdown", (event) => this.#press(event, gestures));
    canvas.addEventListener("pointermove", (event) => {
      if (!event.buttons) gestures.hover?.(this.#pointOf(event), event);
    });
    canvas.addEventListener("pointerleave", () => {
      hideTooltip();
      gestures.leave?.();
    });
    canvas.addEventListener("dblclick", (event) => gestures.doubleClick?.(this.#pointOf(event)));
    if (gestures.drag) canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    if (!gestures.wheel) return;
    canvas.addEventListener("wheel", (event) => {
      const unit = [1, 32, this.height][event.deltaMode];
      event.preventDefault();
      hideTooltip();
      gestures.wheel?.(this.#pointOf(event), event.deltaX * unit, event.deltaY * unit, event);
    });
  }

  /** @param {MouseEvent} event */
  #pointOf(event) {
    const box = this.canvas.getBoundingClientRect();
    return { x: event.clientX - box.left, y: event.clientY - box.top };
  }

  /**
   * A press becomes a drag once it has moved, and a click if it never does.
   * @param {PointerEvent} down
   * @param {Gestures} gestures
   */
  #press(down, gestures) {
    const from = this.#pointOf(down);
    const pressed = new AbortController();
    /** @type {Drag | undefined} */
    let drag;
    /** @param {PointerEvent} event */
    const move = (event) => {
      const at = this.#pointOf(event);
      if (Math.hypot(at.x - from.x, at.y - from.y) >= DRAG_THRESHOLD)
        drag ??= gestures.drag?.(from, down);
      drag?.move(at);
    };
    /** @param {PointerEvent} event */
    const release = (event) => {
      pressed.abort();
      if (drag) drag.end?.();
      else if (event.type === "pointerup" && down.button === 0) gestures.click?.(from);
    };
    hideTooltip();
    this.canvas.setPointerCapture(down.pointerId);
    this.canvas.addEventListener("pointermove", move, pressed);
    this.canvas.addEventListener("pointerup", release, pressed);
    this.canvas.addEventListener("pointercancel", release, pressed);
  }

  #paint() {
    const context = this.canvas.getContext("2d");
    if (!context || !this.width || !this.height) return;
    const [width, height] = [this.width, this.height].map((n) => Math.round(n * devicePixelRatio));
    if (this.canvas.width !== width) this.canvas.width = width;
    if (this.canvas.height !== height) this.canvas.height = height;
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.fillStyle = color("surface");
    context.fillRect(0, 0, this.width, this.height);
    context.textBaseline = "middle";
    // Any spacing turns off the ligatures that would draw "0x1" as "0×1".
    context.letterSpacing = "0.01px";
    setFont(context);
    this.#draw(context);
  }
}

/** @param {CanvasRenderingContext2D} context */
export function setFont(context, weight = 400, pixels = 11) {
  context.font = `${weight} ${pixels}px ${color("font")}`;
}

/**
 * Draws as much of a text as fits, in the context's colour. Returns the width that it took.
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {number} room
 */
export function drawText(context, text, x, y, room = Infinity) {
  let shown = text.slice(0, Math.min(room / 2, 1000));
  let width = context.measureText(shown).width;
  for (let length = shown.length; width > room;) {
    length = Math.min(length - 1, Math.floor((length * room) / width));
    if (length < 2) return 0;
    shown = `${text.slice(0, length)}…`;
    width = context.measureText(shown).width;
  }
  context.fillText(shown, x, y);
  return width;
}

/**
 * A filled box with as much of its name, and then of its detail, as fits.
 * @param {CanvasRenderingContext2D} context
 * @param {{ x: number, y: number, width: number, height: number }} box
 * @param {import("../core/theme.js").Paint} paint
 * @param {string} name
 * @param {() => string} detail
 */
export function drawBar(context, { x, y, width, height }, paint, name, detail) {
  context.fillStyle = paint.fill;
  if (width < 8) return context.fillRect(x, y, width > 3 ? width - 1 : width, height);
  context.beginPath();
  context.roundRect(x, y, width - 1, height, 2);
  context.fill();
  if (width < 24) return;
  const middle = y + height / 2 + 0.5;
  context.fillStyle = paint.ink;
  const used = drawText(context, name, x + 4, middle, width - 8) + 10;
  if (width - used < 40) return;
  const text = detail();
  if (context.measureText(text).width > width - used - 5) return;
  const alpha = context.globalAlpha;
  context.globalAlpha *= 0.66;
  context.fillText(text, x + used, middle);
  context.globalAlpha = alpha;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {{ x: number, y: number, width: number, height: number }} box
 */
export function drawOutline(context, { x, y, width, height }, lineWidth = 1) {
  context.strokeStyle = color("text");
  context.lineWidth = lineWidth;
  context.strokeRect(x, y, Math.max(width - 1, 1), height);
}
