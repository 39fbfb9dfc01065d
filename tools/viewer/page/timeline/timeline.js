// The timeline: tracks under a ruler, with panning, zooming and selecting.

import { el } from "../core/dom.js";
import { clamp } from "../core/format.js";
import { recall, remember } from "../core/link.js";
import { search } from "../core/search.js";
import { color, themeChanged } from "../core/theme.js";
import { drawOutline, drawText, Surface } from "../widgets/surface.js";
import { showTooltip } from "../widgets/tooltip.js";
import { arrowAt, drawArrow, legibleArrows } from "./arrows.js";
import { drawName } from "./names.js";
import * as ruler from "./ruler.js";
import { GUTTER, Scene } from "./scene.js";
import { Tracks } from "./tracks.js";

/** @typedef {import("../widgets/surface.js").Point} Point */
/** @typedef {import("./scene.js").Track & { top: number }} PlacedTrack */

const ZOOM_PER_PIXEL = 0.0025;

export class Timeline {
  #profile;
  #hitches;
  #tracks;
  #surface;
  /** An empty box as tall as the tracks, for the browser's own scroll bar. */
  #extent = el("div");
  #scroller = el("div", "scroller", this.#extent);
  /** @type {import("./scene.js").Track[] | null} */
  #list = null;
  /** @type {PlacedTrack[]} */
  #placed = [];
  /** @type {import("./arrows.js").PlacedArrow[]} */
  #arrows = [];
  /** @type {Point | null} */
  #pointer = null;
  /** @type {import("../core/types.js").Range | null} */
  #selecting = null;
  /** Where the link says to scroll to, until the tracks reach that far. */
  #linkedScroll;
  /** @type {string[]} */
  #keysInSight = [];
  #onFirstAnswer = () => {};
  /** @type {Promise<void>} */
  firstAnswer = new Promise((resolve) => (this.#onFirstAnswer = resolve));

  /**
   * @param {import("../core/profile.js").Profile} profile
   * @param {import("../hitches.js").Hitches} hitches
   */
  constructor(profile, hitches) {
    this.#profile = profile;
    this.#hitches = hitches;
    this.#linkedScroll = Number(recall(profile.key("scroll"))) || 0;
    this.#tracks = new Tracks(profile, () => this.#rearrange());
    this.#surface = new Surface(
      "Timeline",
      (context) => this.#draw(context),
      () => this.#ask(),
    );
    this.element = el("div", "timeline", this.#surface.element, this.#scroller);

    for (const signal of [profile.viewChanged, profile.infoChanged, profile.queryChanged])
      signal.listen(() => this.#ask());
    for (const signal of [search.changed, hitches.changed]) signal.listen(this.#surface.redraw);
    profile.pickChanged.listen(() => this.#scrollToPicked());
    themeChanged.listen(() => this.#rearrange());
    this.#scroller.addEventListener("scroll", () => {
      remember(profile.key("scroll"), String(Math.round(this.#scroller.scrollTop) || ""));
      this.#surface.redraw();
    });
    this.#surface.listen({
      hover: (at, event) => this.#hover(at, event),
      leave: () => this.#hover(null),
      click: (at) => this.#click(at),
      doubleClick: (at) => this.#zoomToHit(at),
      wheel: (at, dx, dy, event) => this.#wheel(at, dx, dy, event),
      drag: (from, event) => this.#drag(from, event),
    });
  }

  /** The time under the pointer, if it is over the tracks. */
  get pointerTime() {
    return this.#pointer && this.#pointer.x > GUTTER
      ? this.#scene.time(this.#pointer.x)
      : undefined;
  }

  /** @param {number} pixels */
  scrollBy(pixels) {
    this.#linkedScroll = 0;
    this.#scroller.scrollTop += pixels;
  }

  get #scene() {
    return new Scene(this.#profile, this.#surface.width, this.#surface.height);
  }

  get #rulerHeight() {
    return ruler.TIMES_HEIGHT + (this.#profile.frames ? ruler.FRAMES_HEIGHT : 0);
  }

  get #frameLayer() {
    return ruler.frameLayer(this.#tracks.feeds.frames.answer ?? [], this.#hitches.byFrame);
  }

  #ask() {
    if (this.#surface.width > GUTTER) this.#tracks.ask(this.#scene, this.#keysInSight);
    this.#surface.redraw();
  }

  /** @param {PlacedTrack[]} visible */
  #askIfScrolled(visible) {
    if (visible.every(({ key }) => this.#keysInSight.includes(key))) return;
    const { height } = this.#surface;
    const near = this.#placed.filter(
      (track) => track.top + track.height > -height / 2 && track.top < 1.5 * height,
    );
    this.#keysInSight = near.map(({ key }) => key);
    this.#ask();
  }

  #rearrange() {
    this.#list = null;
    this.#surface.redraw();
  }

  #place() {
    this.#list ??= this.#tracks.list();
    const height = this.#list.reduce((sum, track) => sum + track.height, this.#rulerHeight + 8);
    this.#extent.style.height = `${height}px`;
    if (this.#linkedScroll) this.#scroller.scrollTop = this.#linkedScroll;
    if (this.#scroller.scrollTop >= this.#linkedScroll) this.#linkedScroll = 0;
    let top = this.#rulerHeight - Math.round(this.#scroller.scrollTop);
    this.#placed = this.#list.map((track) => ({
      ...track,
      top: (top += track.height) - track.height,
    }));
  }

  /** @param {Scene} scene */
  #placeArrows(scene) {
    // An arrow meets a group at its first track, or when it is folded at its heading.
    /** @type {Map<string, PlacedTrack>} */
    const ends = new Map();
    this.#placed.forEach((track, index) => {
      const next = this.#placed[index + 1];
      if (track.heading) ends.set(track.key, next && !next.heading ? next : track);
    });
    /**
     * @param {PlacedTrack} track
     * @param {number} time
     */
    const pointOn = (track, time) => ({
      x: clamp(scene.x(time), -1e4, 1e4 + scene.width),
      y: track.top + (track.anchor?.(time) ?? track.height / 2),
    });
    const kinds = this.#tracks
      .arrows()
      .map((arrows) => arrows.filter(({ begin, end }) => scene.shows(begin, end)));
    this.#arrows = kinds
      .flatMap((arrows) => legibleArrows(arrows, scene))
      .flatMap((arrow) => {
        const [from, to] = [ends.get(arrow.from), ends.get(arrow.to)];
        return from && to
          ? { ...arrow, start: pointOn(from, arrow.begin), finish: pointOn(to, arrow.end) }
          : [];
      });
  }

  /** @param {CanvasRenderingContext2D} context */
  #draw(context) {
    const scene = this.#scene;
    this.#place();
    this.#placeArrows(scene);
    const visible = this.#placed.filter(
      ({ top, height }) => top + height > 0 && top < scene.height,
    );
    this.#askIfScrolled(visible);
    this.#drawTracks(scene, context, visible);
    this.#drawRuler(scene, context);
    const range = this.#selecting ?? this.#profile.range;
    if (range) ruler.drawSelection(scene, context, range);
    const box = this.#pointer && this.#hit(this.#pointer)?.box;
    if (box) drawOutline(context, box);
    this.#drawNames(scene, context, visible);
    if (!this.#tracks.hasAnswered) return;
    this.element.dataset.drawn = "";
    this.#onFirstAnswer();
  }

  /**
   * @param {Scene} scene
   * @param {CanvasRenderingContext2D} context
   * @param {PlacedTrack[]} tracks
   */
  #drawTracks(scene, context, tracks) {
    ruler.drawMissingTime(scene, context, this.#rulerHeight);
    context.fillStyle = color("grid");
    if ((this.#profile.frames?.typical_ns ?? 0) > 24 * scene.nsPerPixel)
      for (const frame of this.#tracks.feeds.frames.answer ?? [])
        context.fillRect(Math.round(scene.x(frame.end_ns)) - 1, 0, 1, scene.height);
    for (const track of tracks) {
      context.fillStyle = color("grid");
      if (track.heading) context.fillRect(0, track.top, scene.width, 1);
      context.fillStyle = color("faint");
      if (track.note) context.fillText(track.note, GUTTER + 6, track.top + 8);
      for (const layer of track.layers) layer.draw(scene, context, track.top);
    }
    const strength = clamp(2.5 / Math.sqrt(this.#arrows.length), 0.25, 0.7);
    const hovered = this.#pointer && arrowAt(this.#arrows, this.#pointer);
    for (const arrow of this.#arrows) drawArrow(context, arrow, arrow === hovered ? 1 : strength);
    const { error } = this.#tracks;
    context.fillStyle = color("danger");
    if (error) drawText(context, error, GUTTER + 8, scene.height - 12, scene.width - GUTTER - 16);
  }

  /**
   * @param {Scene} scene
   * @param {CanvasRenderingContext2D} context
   */
  #drawRuler(scene, context) {
    context.fillStyle = color("surface");
    context.fillRect(0, 0, scene.width, this.#rulerHeight);
    ruler.drawTimes(scene, context, this.#selecting ?? this.#profile.range);
    this.#frameLayer.draw(scene, context, ruler.TIMES_HEIGHT);
    context.fillStyle = color("border");
    context.fillRect(0, this.#rulerHeight, scene.width, 1);
  }

  /**
   * @param {Scene} scene
   * @param {CanvasRenderingContext2D} context
   * @param {PlacedTrack[]} tracks
   */
  #drawNames(scene, context, tracks) {
    const rulerHeight = this.#rulerHeight;
    context.fillStyle = color("panel");
    context.fillRect(0, 0, GUTTER, scene.height);
    for (const track of tracks) drawName(context, track, rulerHeight, track.caption?.(scene));
    context.fillStyle = color("panel");
    context.fillRect(0, 0, GUTTER, rulerHeight);
    context.fillStyle = color("border");
    context.fillRect(GUTTER - 1, 0, 1, scene.height);
    context.fillRect(0, rulerHeight, GUTTER, 1);
    context.fillStyle = color("muted");
    context.fillText("Time", 12, ruler.TIMES_HEIGHT / 2 + 1);
    if (this.#profile.frames) context.fillText("Frames", 12, rulerHeight - ruler.FRAMES_HEIGHT / 2);
  }

  /** @param {Point} at */
  #trackAt({ y }) {
    if (y < this.#rulerHeight) return undefined;
    return this.#placed.find(({ top, height }) => top <= y && y < top + height);
  }

  /**
   * @param {Point} at
   * @returns {import("./scene.js").Hit | null}
   */
  #hit(at) {
    const scene = this.#scene;
    const track = this.#trackAt(at);
    if (at.x < GUTTER)
      return track && track.title.length > 16 ? { tip: { title: track.title, facts: [] } } : null;
    if (at.y < ruler.TIMES_HEIGHT) return null;
    if (at.y < this.#rulerHeight) return this.#frameLayer.hit(scene, at, ruler.TIMES_HEIGHT);
    const hits = track?.layers.map((layer) => layer.hit(scene, at, track.top)) ?? [];
    const hit = hits.findLast(Boolean) ?? null;
    const arrow = arrowAt(this.#arrows, at);
    return arrow ? { ...hit, tip: arrow.tip } : hit;
  }

  /**
   * @param {Point | null} at
   * @param {PointerEvent} [event]
   */
  #hover(at, event) {
    this.#pointer = at;
    this.#surface.redraw();
    if (!at || !event) return;
    const hit = this.#hit(at);
    const isFold = at.x < GUTTER && this.#trackAt(at)?.open !== undefined;
    const isRuler = at.x > GUTTER && at.y < ruler.TIMES_HEIGHT;
    this.#surface.canvas.style.cursor = isFold || hit?.click ? "pointer" : isRuler ? "text" : "";
    showTooltip(event, hit?.tip);
  }

  /** @param {Point} at */
  #click(at) {
    const track = this.#trackAt(at);
    if (at.x >= GUTTER) {
      const hit = this.#hit(at);
      if (hit) hit.click?.();
      else if (at.y < ruler.TIMES_HEIGHT) this.#profile.select(null);
      else this.#profile.pick(null);
    } else if (track?.open !== undefined) {
      this.#tracks.flip(track.key);
      this.#rearrange();
      this.#ask();
    }
  }

  /** @param {Point} at */
  #zoomToHit(at) {
    const range = this.#hit(at)?.range;
    if (!range) return;
    this.#profile.select(range);
    this.#profile.reveal(range);
  }

  /**
   * @param {Point} at
   * @param {number} dx
   * @param {number} dy
   * @param {WheelEvent} event
   */
  #wheel(at, dx, dy, event) {
    const scene = this.#scene;
    // A touchpad's pinch arrives as small steps with Control held.
    const speed = event.ctrlKey && Math.abs(dy) < 50 ? 4 * ZOOM_PER_PIXEL : ZOOM_PER_PIXEL;
    if (at.x < GUTTER || event.shiftKey) this.scrollBy(dy || dx);
    else if (Math.abs(dx) > Math.abs(dy)) this.#profile.pan(dx * scene.nsPerPixel);
    else this.#profile.zoom(Math.exp(dy * speed), scene.time(at.x));
  }

  /**
   * @param {Point} from
   * @param {PointerEvent} event
   * @returns {import("../widgets/surface.js").Drag}
   */
  #drag(from, event) {
    this.#pointer = null;
    if (event.shiftKey || from.y < this.#rulerHeight) return this.#dragSelection(from);
    let last = from;
    return {
      move: (at) => {
        this.#surface.canvas.style.cursor = "grabbing";
        this.scrollBy(last.y - at.y);
        if (at.x !== last.x) this.#profile.pan((last.x - at.x) * this.#scene.nsPerPixel);
        last = at;
      },
    };
  }

  /**
   * @param {Point} from
   * @returns {import("../widgets/surface.js").Drag}
   */
  #dragSelection(from) {
    this.#profile.follow(false);
    const anchor = this.#scene.time(Math.max(GUTTER, from.x));
    return {
      move: (at) => {
        const time = this.#scene.time(Math.max(GUTTER, at.x));
        this.#selecting = { begin: Math.min(anchor, time), end: Math.max(anchor, time) };
        this.#surface.redraw();
      },
      end: () => {
        this.#profile.select(this.#selecting);
        this.#selecting = null;
      },
    };
  }

  #scrollToPicked() {
    const { picked } = this.#profile;
    const key = picked?.kind === "scope" && `thread ${picked.thread}`;
    const track = this.#placed.findLast((track) => track.key === key);
    if (
      track &&
      (track.top + track.height < this.#rulerHeight || track.top > this.#surface.height - 20)
    )
      this.scrollBy(track.top - this.#rulerHeight - 40);
    this.#surface.redraw();
  }
}
