// What the timeline's tracks share: where a time is on the screen, and what a track is.

/** @typedef {import("../core/types.js").Range} Range */
/** @typedef {import("../widgets/surface.js").Point} Point */
/** @typedef {{ x: number, y: number, width: number, height: number }} Box */

/**
 * The thing under the pointer.
 * @typedef {object} Hit
 * @property {import("../widgets/tooltip.js").Tip} tip
 * @property {Box} [box] To outline.
 * @property {Range} [range] To zoom to.
 * @property {() => void} [click]
 */

/**
 * What a track draws to the right of its name.
 * @typedef {object} Layer
 * @property {(scene: Scene, context: CanvasRenderingContext2D, top: number) => void} draw
 * @property {(scene: Scene, at: Point, top: number) => Hit | null} hit
 */

/**
 * @typedef {object} Track
 * @property {string} key
 * @property {string} title
 * @property {string} [detail] Beside the title.
 * @property {(scene: Scene) => string} [caption] Under the title.
 * @property {string} [note] Why it is empty.
 * @property {boolean} [heading] It begins a group of tracks.
 * @property {boolean} [open] Whether it is unfolded, if it can fold.
 * @property {number} height
 * @property {Layer[]} layers The last is on top.
 * @property {(time: number) => number} [anchor] How far down an arrow meets it.
 */

/** The width of the column of names. */
export const GUTTER = 148;

export class Scene {
  /**
   * @param {import("../core/profile.js").Profile} profile
   * @param {number} width
   * @param {number} height
   */
  constructor(profile, width, height) {
    this.profile = profile;
    this.width = width;
    this.height = height;
    this.begin = profile.view.begin;
    this.end = profile.view.end;
    this.nsPerPixel = (this.end - this.begin) / Math.max(1, width - GUTTER);
  }

  /** @param {number} time */
  x(time) {
    return GUTTER + (time - this.begin) / this.nsPerPixel;
  }

  /** @param {number} x */
  time(x) {
    return this.begin + (x - GUTTER) * this.nsPerPixel;
  }

  /**
   * The whole pixels that a stretch of time covers: at least one, and none far off the screen.
   * @param {number} begin
   * @param {number} end
   * @param {number} y
   * @param {number} height
   * @returns {Box}
   */
  box(begin, end, y, height) {
    const x = Math.round(Math.max(this.x(begin), GUTTER - 1));
    const right = Math.round(Math.min(this.x(end), this.width + 4));
    return { x, y, width: Math.max(1, right - x), height };
  }

  /**
   * @param {number} begin
   * @param {number} end
   */
  shows(begin, end) {
    return end >= this.begin && begin <= this.end;
  }

  /**
   * Of some stretches of time, the one at or nearest to a place, within a few pixels.
   * @template Item
   * @param {Item[]} items
   * @param {number} x
   * @param {(item: Item) => [number, number]} timesOf
   */
  nearest(items, x, timesOf, pixels = 3) {
    const time = this.time(x);
    let best;
    let least = pixels * this.nsPerPixel;
    for (const item of items) {
      const [begin, end] = timesOf(item);
      const distance = Math.max(0, begin - time, time - end);
      if (distance < least) [best, least] = [item, distance];
    }
    return best;
  }
}
