// Arrows between tracks: from a job's submission to its start, and from a fence's signal to its wait.

import { duration } from "../core/format.js";
import { color } from "../core/theme.js";

/** @typedef {import("../widgets/surface.js").Point} Point */

/**
 * @typedef {object} Arrow
 * @property {string} from The key of a track, like the next.
 * @property {string} to
 * @property {number} begin
 * @property {number} end
 * @property {string} stroke The name of a colour.
 * @property {import("../widgets/tooltip.js").Tip} tip
 */

/** @typedef {Arrow & { start: Point, finish: Point }} PlacedArrow */

/** More than this on the screen would hide the spans. */
export const MOST_ARROWS = 120;
/** Among more than this, those that are only a few pixels long are left out. */
const FEW_ARROWS = 24;

/**
 * @param {Arrow[]} arrows Those in view.
 * @param {import("./scene.js").Scene} scene
 */
export function legibleArrows(arrows, scene) {
  if (arrows.length <= FEW_ARROWS) return arrows;
  return arrows.length > MOST_ARROWS
    ? []
    : arrows.filter(({ begin, end }) => end - begin > 16 * scene.nsPerPixel);
}

/**
 * @param {import("../core/types.js").Flow} flow
 * @returns {Arrow}
 */
export function flowArrow(flow) {
  return {
    from: `thread ${flow.submit_thread}`,
    to: `thread ${flow.begin_thread}`,
    begin: flow.submit_ns,
    end: flow.begin_ns,
    stroke: "flow",
    tip: {
      title: `Job ${flow.name}`,
      facts: [
        ["Queued for", duration(flow.begin_ns - flow.submit_ns)],
        flow.end_thread > 0 && ["Ran for", duration(flow.end_ns - flow.begin_ns)],
      ],
    },
  };
}

/**
 * @param {import("../core/types.js").FenceLink} link
 * @returns {Arrow}
 */
export function fenceArrow(link) {
  return {
    from: `queue ${link.from_queue}`,
    to: `queue ${link.to_queue}`,
    begin: link.from_ns,
    end: link.to_ns,
    stroke: link.stall_ns ? "danger" : "flow",
    tip: {
      title: `Fence, value ${link.value}`,
      facts: [["Stall", link.stall_ns ? duration(link.stall_ns) : "none"]],
    },
  };
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {PlacedArrow} arrow
 * @param {number} strength 1 for the one under the pointer.
 */
export function drawArrow(context, { start, finish, stroke }, strength) {
  const bend = Math.max(12, Math.min(60, (finish.x - start.x) / 2));
  context.strokeStyle = context.fillStyle = color(stroke);
  context.globalAlpha = strength;
  context.lineWidth = strength === 1 ? 2 : 1;
  context.beginPath();
  context.moveTo(start.x, start.y);
  context.bezierCurveTo(
    start.x + bend,
    start.y,
    finish.x - bend - 4,
    finish.y,
    finish.x - 4,
    finish.y,
  );
  context.stroke();
  context.beginPath();
  context.arc(start.x, start.y, 2, 0, 2 * Math.PI);
  context.moveTo(finish.x, finish.y);
  context.lineTo(finish.x - 6, finish.y - 3);
  context.lineTo(finish.x - 6, finish.y + 3);
  context.fill();
  context.globalAlpha = 1;
}

/**
 * The arrow with an end at a place.
 * @param {PlacedArrow[]} arrows
 * @param {Point} at
 */
export function arrowAt(arrows, at) {
  /** @param {Point} end */
  const isNear = (end) => Math.hypot(end.x - at.x, end.y - at.y) < 5;
  return arrows.find(({ start, finish }) => isNear(start) || isNear(finish));
}
