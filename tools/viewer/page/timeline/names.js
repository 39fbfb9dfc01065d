// The column of names beside the tracks.

import { color } from "../core/theme.js";
import { drawText, setFont } from "../widgets/surface.js";
import { GUTTER } from "./scene.js";

/**
 * A track's name, which stays in sight while any of the track is.
 * @param {CanvasRenderingContext2D} context
 * @param {import("./scene.js").Track & { top: number }} track
 * @param {number} firstY
 * @param {string} [caption]
 */
export function drawName(context, { top, height, title, detail, heading, open }, firstY, caption) {
  const y = Math.min(Math.max(top, firstY) + (heading ? 11 : 8), top + height - (caption ? 20 : 6));
  const x = heading ? 22 : 32;
  context.fillStyle = color("grid");
  if (heading) context.fillRect(0, top, GUTTER, 1);
  context.fillStyle = color(heading ? "text" : "muted");
  setFont(context, heading ? 600 : 400);
  const used = x + drawText(context, title, x, y, GUTTER - x - 6) + 6;
  setFont(context);
  context.strokeStyle = context.fillStyle = color("faint");
  if (detail && context.measureText(detail).width < GUTTER - used - 4)
    context.fillText(detail, used, y);
  setFont(context, 400, 10);
  if (caption) drawText(context, caption, x, y + 13, GUTTER - x - 3);
  setFont(context);
  if (open === undefined) return;
  const corners = open
    ? [
        [-3, -2],
        [0, 1],
        [3, -2],
      ]
    : [
        [-1, -4],
        [2, -1],
        [-1, 2],
      ];
  context.lineWidth = 1.5;
  context.beginPath();
  for (const [dx, dy] of corners) context.lineTo(x - 10 + dx, y + dy);
  context.stroke();
}
