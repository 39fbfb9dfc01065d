// A scope: the call that was clicked, and the statistics of all of its calls.

import { ask } from "../core/api.js";
import { button, el, facts } from "../core/dom.js";
import { count, duration, moment } from "../core/format.js";
import { openFocus } from "../core/navigate.js";
import { histogram } from "../widgets/histogram.js";
import { nameOf, sourceLink } from "../widgets/labels.js";
import { actions, headline, rangeTitle } from "./parts.js";

/** @typedef {import("../core/profile.js").Profile} Profile */
/** @typedef {import("../core/types.js").PickedScope} PickedScope */

const BINS = 48;
const LISTED_ATTACHMENTS = 100;

/**
 * @param {Profile} profile
 * @param {PickedScope} picked
 * @param {AbortSignal} signal
 * @returns {import("./inspector.js").Description}
 */
export function describeScope(profile, picked, signal) {
  return {
    title: nameOf(profile, { name: picked.name }),
    sections: [
      picked.thread ? oneCall(profile, picked, signal) : [],
      statistics(profile, picked.name, signal),
    ],
  };
}

/**
 * Goes to the picked scope's next call, or the one before, and round again at the end.
 * @param {Profile} profile
 * @param {1 | -1} direction
 */
export async function stepCall(profile, direction) {
  const { picked, view, subject } = profile;
  if (picked?.kind !== "scope") return;
  const { name, thread, time, depth } = picked;
  const call = thread ? await ask("call", { ...subject, thread, time, depth }) : null;
  const which = direction > 0 ? "first" : "last";
  const rest =
    direction > 0
      ? { begin: call ? call.end_ns + 1 : view.begin }
      : { end: call ? call.end_ns - 1 : view.end };
  if (!(await profile.goToCall(name, which, rest))) await profile.goToCall(name, which, {});
}

/**
 * @param {Profile} profile
 * @param {PickedScope} picked
 * @param {AbortSignal} signal
 */
async function oneCall(profile, { thread, time, depth }, signal) {
  const call = await ask("call", { ...profile.subject, thread, time, depth }, signal);
  if (!call) return [];
  const range = { begin: call.begin_ns, end: call.end_ns };
  const attached = call.attachments
    .slice(0, LISTED_ATTACHMENTS)
    .map((value) => el("div", "", String(value)));
  const more = call.attachments.length - attached.length;
  const select = () => {
    profile.select(range);
    profile.reveal(range);
  };
  return [
    headline(
      [duration(call.running_ns), call.open ? "so far; never ended" : "this call"],
      [duration(call.self_ns), "self"],
    ),
    facts(
      ["Thread", profile.threadName(call.thread)],
      ["Start", moment(call.begin_ns)],
      call.suspended_ns > 0 && ["Suspended", duration(call.suspended_ns)],
      attached.length > 0 && [
        "Attached",
        el("div", "", ...attached, more > 0 && `and ${count(more)} more`),
      ],
    ),
    actions(
      button("", select, "Select"),
      button("", () => stepCall(profile, -1), "Previous"),
      button("", () => stepCall(profile, 1), "Next"),
    ),
  ];
}

/**
 * @param {Profile} profile
 * @param {string} name
 * @param {AbortSignal} signal
 */
async function statistics(profile, name, signal) {
  const row = (await ask("scopes", { ...profile.query, name, bins: BINS }, signal)).at(0);
  if (!row) return [rangeTitle(profile), el("p", "muted", "It did not run there.")];
  /** @param {number} ns */
  const perCall = (ns) => row.count > 0 && duration(ns);
  const figures = facts(
    ["Calls", count(row.count)],
    ["Median", perCall(row.p50_ns)],
    ["Total", duration(row.total_ns)],
    ["p99", perCall(row.p99_ns)],
    ["Self", duration(row.self_ns)],
    ["Longest", perCall(row.max_ns)],
  );
  figures.classList.add("double");
  return [
    rangeTitle(profile),
    histogram(row.histogram ?? [], profile.paint({ name }).fill),
    figures,
    actions(
      button("", () => profile.goToCall(name, "longest"), "Longest call"),
      button("", () => openFocus(name, "callers", "scopes"), "Callers"),
      sourceLink(row),
    ),
  ];
}

/**
 * @param {Profile} profile
 * @param {import("../core/types.js").PickedBreadcrumb} picked
 * @param {AbortSignal} signal
 * @returns {import("./inspector.js").Description}
 */
export function describeBreadcrumb(profile, { name, queue, time, depth }, signal) {
  const details = async () => {
    const span = await ask("gpu-span", { ...profile.subject, queue, time, depth }, signal);
    if (!span) return [];
    const goToRecording = async () => {
      const call = await ask("call", {
        ...profile.subject,
        thread: span.cpu_thread,
        time: span.cpu_ns,
      });
      if (!call) return;
      profile.pick({
        kind: "scope",
        name: call.name,
        thread: call.thread,
        time: span.cpu_ns,
        depth: call.depth,
      });
      profile.reveal({ begin: call.begin_ns, end: Math.max(call.end_ns, span.end_ns) });
    };
    return [
      headline([duration(span.end_ns - span.begin_ns), "on the GPU"]),
      facts(
        ["Start", moment(span.begin_ns)],
        ["Recorded on", profile.threadName(span.cpu_thread)],
        ["Recorded in", span.cpu_scope && button("link", goToRecording, span.cpu_scope)],
        ["Source", sourceLink(span)],
      ),
    ];
  };
  return { title: nameOf(profile, { name }), sections: [details()] };
}
