// A value over time: a counter, or the memory in use.

import { moment } from "../core/format.js";
import { GUTTER } from "./scene.js";

/** @typedef {import("../core/types.js").PlotPoint} PlotPoint */

export const PLOT_HEIGHT = 34;
const MARGIN = 4;

/** @typedef {import("./scene.js").Layer} Layer */

/** @implements {Layer} */
export class PlotLayer {
  /**
   * @param {string} name
   * @param {PlotPoint[]} points
   * @param {(value: number) => string} format
   * @param {string} stroke
   */
  constructor(name, points, format, stroke) {
    this.name = name;
    this.points = points;
    this.format = format;
    this.stroke = stroke;
  }

  /**
   * The points on screen, with the one before, whose value still holds.
   * @param {import("./scene.js").Scene} scene
   */
  #visible(scene) {
    const first = this.points.findLastIndex(([time]) => time <= scene.begin);
    const points = this.points.filter(([time], index) => index >= first && time <= scene.end);
    const low = Math.min(...points.map(([, , min]) => min));
    const high = Math.max(...points.map(([, , , max]) => max));
    return { points, low, high };
  }

  /** @type {Layer["draw"]} */
  draw(scene, context, top) {
    const { points, low, high } = this.#visible(scene);
    if (!points.length) return;
    const bottom = top + PLOT_HEIGHT - 1;
    /** @param {number} value */
    const y = (value) =>
      bottom -
      MARGIN -
      (PLOT_HEIGHT - 2 * MARGIN) * (high > low ? (value - low) / (high - low) : 0.5);
    /** @param {number} time */
    const x = (time) => Math.max(GUTTER - 2, Math.min(scene.width + 2, scene.x(time)));

    const line = new Path2D();
    points.forEach(([time, last, min, max], index) => {
      for (const value of [min, max, last]) line.lineTo(x(time), y(value));
      line.lineTo(x(points[index + 1]?.[0] ?? scene.profile.whole.end), y(last));
    });
    context.strokeStyle = context.fillStyle = this.stroke;
    context.lineWidth = 1.25;
    context.lineJoin = "round";
    context.stroke(line);
    line.lineTo(x(scene.profile.whole.end), bottom);
    line.lineTo(x(points[0][0]), bottom);
    context.globalAlpha = 0.16;
    context.fill(line);
    context.globalAlpha = 1;
  }

  /**
   * What the plot's height stands for.
   * @param {import("./scene.js").Scene} scene
   */
  scale(scene) {
    const { points, low, high } = this.#visible(scene);
    if (!points.length) return "";
    return high > low ? `${this.format(low)} – ${this.format(high)}` : this.format(low);
  }

  /** @type {Layer["hit"]} */
  hit(scene, at) {
    const now = scene.time(at.x + 1);
    const point = this.points.findLast(([time]) => time <= now);
    if (!point || now > scene.profile.whole.end) return null;
    const [time, last, min, max] = point;
    return {
      tip: {
        title: this.name,
        color: this.stroke,
        facts: [
          ["Value", this.format(last)],
          max > min && ["Range here", `${this.format(min)} to ${this.format(max)}`],
          ["Set at", moment(time)],
        ],
      },
    };
  }
}
