// The top of the timeline: times, frames and the selected range.

import { clamp, count, duration, moment, roundStep } from "../core/format.js";
import { color } from "../core/theme.js";
import { drawBar, drawText, setFont } from "../widgets/surface.js";
import { GUTTER } from "./scene.js";

/** @typedef {import("./scene.js").Scene} Scene */

export const TIMES_HEIGHT = 20;
export const FRAMES_HEIGHT = 19;

/**
 * @param {Scene} scene
 * @param {CanvasRenderingContext2D} context
 * @param {import("../core/types.js").Range | null} selection Its label takes the place of a time.
 */
export function drawTimes(scene, context, selection) {
  const taken = selection && lengthLabel(scene, context, selection);
  const roughly = roundStep(Math.max(1, 90 * scene.nsPerPixel));
  const widest = context.measureText(moment(scene.end, roughly)).width;
  const step = roundStep(Math.max(roughly, (widest + 24) * scene.nsPerPixel));
  for (
    let time = Math.max(0, Math.floor(scene.begin / step)) * step;
    time < scene.end;
    time += step
  ) {
    const x = Math.round(scene.x(time));
    context.fillStyle = color("border");
    context.fillRect(x, 4, 1, TIMES_HEIGHT - 4);
    context.fillStyle = color("muted");
    if (x < GUTTER - 5 || (taken && x < taken.left + taken.room && x + widest + 8 > taken.left))
      continue;
    context.fillText(moment(time, step), x + 5, TIMES_HEIGHT / 2 + 1);
  }
}

/**
 * @param {import("../core/types.js").Frame[]} frames Those wide enough to see.
 * @param {Map<number, import("../core/types.js").Hitch>} hitches
 * @returns {import("./scene.js").Layer}
 */
export function frameLayer(frames, hitches) {
  /** @param {Scene} scene */
  const shown = (scene) => {
    const slow = [...hitches.values()].map(({ frame, begin_ns, duration_ns }) => ({
      number: frame,
      begin_ns,
      end_ns: begin_ns + duration_ns,
    }));
    // Where most frames are too short to draw, the few long ones would suggest gaps between them.
    const isLegible = (scene.profile.frames?.typical_ns ?? 0) > 6 * scene.nsPerPixel;
    const all = [...frames.filter(({ number }) => isLegible && !hitches.has(number)), ...slow];
    return all.filter((frame) => scene.shows(frame.begin_ns, frame.end_ns));
  };
  return {
    draw(scene, context, top) {
      for (const { number, begin_ns: begin, end_ns: end } of shown(scene)) {
        const box = scene.box(begin, end, top + 1, FRAMES_HEIGHT - 3);
        const paint = hitches.has(number)
          ? { fill: color("danger"), ink: color("on-strong") }
          : { fill: color("frame"), ink: color("text") };
        const name =
          box.width > 220 ? `Frame ${count(number)}` : box.width > 48 ? count(number) : "";
        drawBar(context, box, paint, name, () => duration(end - begin));
      }
    },

    hit(scene, at, top) {
      const frame = scene.nearest(shown(scene), at.x, (frame) => [frame.begin_ns, frame.end_ns]);
      if (!frame) return null;
      return {
        box: scene.box(frame.begin_ns, frame.end_ns, top + 1, FRAMES_HEIGHT - 3),
        click: () => scene.profile.goToFrame(frame.number),
        tip: {
          title: `Frame ${count(frame.number)}${hitches.has(frame.number) ? ", a hitch" : ""}`,
          facts: [
            ["Length", duration(frame.end_ns - frame.begin_ns)],
            ["Start", moment(frame.begin_ns)],
          ],
          hint: "Click to see where its time went.",
        },
      };
    },
  };
}

/**
 * Where a range's length is written.
 * @param {Scene} scene
 * @param {CanvasRenderingContext2D} context
 * @param {import("../core/types.js").Range} range
 */
function lengthLabel(scene, context, { begin, end }) {
  const { x, width } = scene.box(begin, end, 0, 0);
  const text = duration(end - begin);
  const room = scene.shows(begin, end) ? context.measureText(text).width + 16 : 0;
  return { text, room, left: clamp(x + (width - room) / 2, GUTTER, scene.width - room) };
}

/**
 * Veils what lies outside a range, and writes its length above it.
 * @param {Scene} scene
 * @param {CanvasRenderingContext2D} context
 * @param {import("../core/types.js").Range} range
 */
export function drawSelection(scene, context, { begin, end }) {
  if (!scene.shows(begin, end)) return;
  const { x, width } = scene.box(begin, end, 0, 0);
  context.fillStyle = color("veil");
  context.fillRect(0, TIMES_HEIGHT, x, scene.height);
  context.fillRect(x + width, TIMES_HEIGHT, scene.width, scene.height);
  context.fillStyle = color("accent");
  context.fillRect(x - 1, 0, 1, scene.height);
  context.fillRect(x + width, 0, 1, scene.height);
  context.fillRect(x, 0, width, 2);

  const { text, left, room } = lengthLabel(scene, context, { begin, end });
  setFont(context, 600);
  context.beginPath();
  context.roundRect(left, 0, room, TIMES_HEIGHT - 2, [0, 0, 4, 4]);
  context.fill();
  context.fillStyle = color("on-strong");
  context.fillText(text, left + 7, TIMES_HEIGHT / 2);
  setFont(context);
}

/**
 * Shades the time that the profile does not hold, and marks where a process died.
 * @param {Scene} scene
 * @param {CanvasRenderingContext2D} context
 * @param {number} top
 */
export function drawMissingTime(scene, context, top) {
  const { info, died } = scene.profile;
  const outside = [
    { begin_ns: -Infinity, end_ns: info.begin_ns },
    { begin_ns: info.end_ns, end_ns: Infinity },
  ];
  for (const gap of [...info.gaps, ...outside]) {
    if (!scene.shows(gap.begin_ns, gap.end_ns)) continue;
    const { x, width } = scene.box(gap.begin_ns, gap.end_ns, 0, 0);
    context.fillStyle = color("missing");
    context.fillRect(x, top, width, scene.height);
    context.fillStyle = color("muted");
    if (width > 90 && !outside.includes(gap))
      drawText(context, "Not in the profile", x + 8, top + 10, width - 16);
  }
  context.fillStyle = color("danger");
  if (died) context.fillRect(Math.round(scene.x(info.end_ns)), 0, 2, scene.height);
}
