// What a thread's heading shows: whether it ran, the locks that it waited for, and its messages.

import { count, duration, moment } from "../core/format.js";
import { search } from "../core/search.js";
import { color } from "../core/theme.js";

/** @typedef {import("./scene.js").Layer} Layer */

export const HEADING_HEIGHT = 20;
const STRIP_TOP = 12;
const STRIP_HEIGHT = 5;

/** In the order of tracekit_thread_state. */
const STATES = [
  { name: "Running", fill: "running" },
  { name: "Blocked", fill: "blocked" },
  { name: "Preempted", fill: "preempted" },
  { name: "Off the CPU", fill: "blocked" },
];

/**
 * @param {import("../core/types.js").StateSpan[]} spans
 * @param {boolean} exact
 * @returns {Layer}
 */
export function stateLayer(spans, exact) {
  return {
    draw(scene, context, top) {
      for (const [begin, end, , ...split] of spans) {
        if (!scene.shows(begin, end)) continue;
        const { x, width } = scene.box(begin, end, 0, 0);
        // Where several states share a stretch, each takes its share of the strip's height.
        let y = top + STRIP_TOP + STRIP_HEIGHT;
        split.forEach((ns, state) => {
          if (!ns) return;
          const height = (STRIP_HEIGHT * ns) / Math.max(ns, end - begin);
          context.fillStyle = color(STATES[state].fill);
          context.fillRect(x, (y -= height), width, height);
        });
      }
    },

    hit(scene, at) {
      const span = scene.nearest(spans, at.x, ([begin, end]) => [begin, end]);
      if (!span) return null;
      const [begin, end, cpu, ...split] = span;
      const largest = STATES[split.indexOf(Math.max(...split))];
      /** @type {import("../core/dom.js").Fact[]} */
      const facts = split.map((ns, state) => ns > 0 && [STATES[state].name, duration(ns)]);
      return {
        range: { begin, end },
        tip: {
          title: split.filter(Boolean).length > 1 ? "Running and waiting" : largest.name,
          color: color(largest.fill),
          facts: [...facts, cpu >= 0 && ["CPU", String(cpu)]],
          hint: exact ? "" : "From CPU time: the order within this stretch is not known.",
        },
      };
    },
  };
}

/**
 * @param {import("../core/types.js").LockWait[]} waits
 * @returns {Layer}
 */
export function lockLayer(waits) {
  return {
    draw(scene, context, top) {
      context.fillStyle = color("danger");
      for (const { begin_ns: begin, end_ns: end } of waits) {
        const { x, width } = scene.box(begin, end, 0, 0);
        if (scene.shows(begin, end)) context.fillRect(x, top + STRIP_TOP, width, STRIP_HEIGHT);
      }
    },

    hit(scene, at) {
      const wait = scene.nearest(waits, at.x, (wait) => [wait.begin_ns, wait.end_ns]);
      if (!wait) return null;
      return {
        range: { begin: wait.begin_ns, end: wait.end_ns },
        tip: {
          title: `Waiting for ${wait.lock}`,
          color: color("danger"),
          facts: [
            ["Length", duration(wait.end_ns - wait.begin_ns)],
            ["In", wait.scope],
            ["Held by", scene.profile.threadName(wait.holder)],
            ["Taken in", wait.holder_scope],
          ],
          hint: wait.unfinished ? "Still waiting where the profile ends." : "",
        },
      };
    },
  };
}

/**
 * @param {import("../core/types.js").Message[]} messages
 * @returns {Layer}
 */
export function messageLayer(messages) {
  return {
    draw(scene, context, top) {
      context.fillStyle = color("accent");
      for (const { time_ns: time, text } of messages) {
        if (!scene.shows(time, time)) continue;
        const x = scene.x(time);
        context.globalAlpha = search.matches(text) ? 1 : 0.18;
        context.beginPath();
        context.moveTo(x - 4, top + 3);
        context.lineTo(x + 4, top + 3);
        context.lineTo(x, top + 10);
        context.fill();
      }
      context.globalAlpha = 1;
    },

    hit(scene, at, top) {
      const message = scene.nearest(messages, at.x, ({ time_ns: time }) => [time, time], 5);
      if (!message || at.y - top > STRIP_TOP) return null;
      return {
        tip: {
          title: message.text,
          facts: [
            ["Time", moment(message.time_ns)],
            message.count > 1 && ["More here", count(message.count - 1)],
          ],
        },
      };
    },
  };
}
