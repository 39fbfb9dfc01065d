// One frame: why it was slow, and where its time went.

import { ask } from "../core/api.js";
import { button, el, titled } from "../core/dom.js";
import { count, duration, signed } from "../core/format.js";
import { nameOf } from "../widgets/labels.js";
import { headline, meter } from "./parts.js";

/** @typedef {import("../core/profile.js").Profile} Profile */

/** A scope that took less than this part of the frame is not listed. */
const LEAST_SHARE = 0.02;

/**
 * @param {Profile} profile
 * @param {number} frame
 * @param {AbortSignal} signal
 * @returns {import("./inspector.js").Description}
 */
export function describeFrame(profile, frame, signal) {
  return {
    title: `Frame ${count(frame)}`,
    tools: [
      titled(
        button("icon", () => stepFrame(profile, -1), "‹"),
        "The frame before ( [ )",
      ),
      titled(
        button("icon", () => stepFrame(profile, 1), "›"),
        "The next frame ( ] )",
      ),
    ],
    sections: [explanation(profile, frame, signal), hierarchy(profile, frame, signal)],
  };
}

/**
 * Goes on from the picked frame, or else to the one in the middle of the view.
 * @param {Profile} profile
 * @param {1 | -1} direction
 */
export async function stepFrame(profile, direction) {
  const { picked, view, frames, subject } = profile;
  if (!frames) return;
  if (picked?.kind === "frame") return profile.goToFrame(Math.max(1, picked.frame + direction));
  const begin = (view.begin + view.end) / 2;
  const [middle] = await ask("frames", { ...subject, begin, end: begin + 2, reach: frames.max_ns });
  profile.goToFrame(middle?.number ?? frames.first_frame);
}

/**
 * @param {Profile} profile
 * @param {number} frame
 * @param {AbortSignal} signal
 */
async function explanation(profile, frame, signal) {
  const hitch = await ask("explain", { ...profile.subject, frame }, signal);
  const extra = hitch.duration_ns - hitch.typical_ns;
  const isSlow = extra > hitch.typical_ns / 10;
  return [
    headline(
      [duration(hitch.duration_ns), "this frame", isSlow ? "danger" : ""],
      [duration(hitch.typical_ns), "typical"],
      [signed(extra, duration), "difference"],
    ),
    hitch.causes.length > 0 &&
      el("h3", "", isSlow ? "Why it was slow" : "What differs from typical frames"),
    ...hitch.causes.map((cause) => causeCard(profile, cause)),
    !hitch.causes.length && el("p", "muted", hitch.sentence),
  ];
}

/**
 * @param {Profile} profile
 * @param {import("../core/types.js").Cause} cause
 */
function causeCard(profile, cause) {
  const name = cause.scope
    ? nameOf(profile, { name: cause.scope })
    : cause.function || "Outside every scope";
  return button(
    "card",
    () =>
      cause.end_ns > cause.begin_ns && profile.reveal({ begin: cause.begin_ns, end: cause.end_ns }),
    el(
      "div",
      "card-title",
      el("strong", "", name),
      el("span", "danger", signed(cause.extra_ns, duration)),
    ),
    el("div", "muted", cause.text),
  );
}

/**
 * @param {Profile} profile
 * @param {number} frame
 * @param {AbortSignal} signal
 */
async function hierarchy(profile, frame, signal) {
  const { hierarchy: nodes } = await ask(
    "hierarchy",
    { ...profile.subject, first: frame, count: 1 },
    signal,
  );
  const length = nodes.at(0)?.mean_ns ?? 0;
  const listed = nodes.filter(
    ({ kind, mean_ns }) => kind !== "self" && mean_ns >= length * LEAST_SHARE,
  );
  const lines = listed.map(({ name, depth, mean_ns, mean_calls }, index) => {
    if (depth === 0) return listed[index + 1]?.depth > 0 && el("h4", "", name);
    const title = el(
      "span",
      "name",
      nameOf(profile, { name }),
      mean_calls !== null && mean_calls > 1 && el("span", "tag", `× ${count(mean_calls)}`),
    );
    return meter(
      title,
      duration(mean_ns),
      mean_ns / length,
      () => profile.goToCall(name, "longest"),
      depth - 1,
    );
  });
  return lines.some(Boolean) ? [el("h3", "", "Where its time went"), ...lines] : [];
}
