// The profile as a whole: its frames, its worst hitches, how it ended and how far to trust it.

import { ask } from "../core/api.js";
import { button, el, facts } from "../core/dom.js";
import { count, counted, duration, size } from "../core/format.js";
import { nameOf } from "../widgets/labels.js";
import { headline, meter } from "./parts.js";

/** @typedef {import("../core/profile.js").Profile} Profile */

const LISTED_HITCHES = 8;
const LISTED_SCOPES = 200;

/**
 * @param {Profile} profile
 * @param {AbortSignal} signal
 * @returns {import("./inspector.js").Description}
 */
export function describeProfile(profile, signal) {
  return {
    title: "Overview",
    sections: [
      profile.died ? lastMoment(profile, signal) : [],
      frameTimes(profile),
      profile.frames ? worstHitches(profile, signal) : [],
      contents(profile, signal),
    ],
  };
}

/**
 * @param {Profile} profile
 * @param {AbortSignal} signal
 */
async function lastMoment(profile, signal) {
  const { info } = profile;
  const open = await ask("open-scopes", profile.subject, signal);
  const lines = open
    .slice(0, LISTED_SCOPES)
    .flatMap(({ name, thread, owner, suspended, depth, begin_ns }) => {
      const where = suspended ? {} : { thread, time: info.end_ns - 1, depth };
      const pick = () => profile.pick({ kind: "scope", name, ...where });
      const line = meter(
        nameOf(profile, { name }),
        duration(info.end_ns - begin_ns),
        0,
        pick,
        depth,
      );
      return [depth === 0 && el("h4", "", owner, suspended && " (suspended)"), line];
    });
  return [
    el("p", "notice danger", info.state_text),
    lines.length > 0 && el("h3", "", "Open at the last moment"),
    ...lines,
  ];
}

/** @param {Profile} profile */
function frameTimes({ frames }) {
  if (!frames) return [];
  const { typical_ns, p99_ns, max_ns } = frames;
  return [
    headline(
      [duration(typical_ns), "median frame"],
      [duration(p99_ns), "p99"],
      [duration(max_ns), "longest"],
    ),
  ];
}

/**
 * @param {Profile} profile
 * @param {AbortSignal} signal
 */
async function worstHitches(profile, signal) {
  const question = { ...profile.subject, limit: LISTED_HITCHES, causes: true };
  const { hitches, total, dropped } = await ask("hitches", question, signal);
  const cards = hitches.map(({ frame, duration_ns, causes }) => {
    const title = el(
      "div",
      "card-title",
      el("strong", "", `Frame ${count(frame)}`),
      el("span", "danger", duration(duration_ns)),
    );
    return button(
      "card",
      () => profile.goToFrame(frame),
      title,
      el("div", "muted", causes.at(0)?.text),
    );
  });
  return [
    el("h3", "", total > hitches.length ? `Worst of ${count(total)} hitches` : "Hitches"),
    ...cards,
    !total && el("p", "muted", "None: no frame is much slower than those around it."),
    dropped > 0 &&
      el("p", "muted", `The flight recorder has let at least ${count(dropped)} more go.`),
  ];
}

/**
 * @param {Profile} profile
 * @param {AbortSignal} signal
 */
async function contents(profile, signal) {
  const { info } = profile;
  const totals = await ask("totals", profile.subject, signal);
  const warnings = [
    totals.lost_events && `${counted(totals.lost_events, "event")} could not be recorded.`,
    totals.lost_samples && `${counted(totals.lost_samples, "sample")} could not be recorded.`,
    totals.stall_ns && `Threads waited ${duration(totals.stall_ns)} for tracekit's buffers.`,
    totals.imbalances &&
      `Scopes did not pair up in ${counted(totals.imbalances, "place")}; tracekit info lists them.`,
    (totals.damaged_sections || info.skipped_bytes) &&
      "The file is damaged; this is from its intact parts.",
  ];
  return [
    el("h3", "", "Profile"),
    ...warnings.map((text) => typeof text === "string" && el("p", "notice", text)),
    facts(
      ["Program", info.properties.program],
      ["Process", String(info.pid)],
      ["Started", new Date(info.start_unix_ms).toLocaleString()],
      ["Length", duration(info.end_ns - info.begin_ns)],
      ["Threads", count(info.threads.length)],
      info.has.scopes && ["Scopes", count(totals.scopes)],
      info.has.samples && ["Samples", count(totals.samples)],
      ["File", size(info.file_bytes)],
    ),
    ...info.limits.map((text) => el("p", "muted", text)),
  ];
}
