// What each GPU queue did in the selected range.

import { el, facts, fill } from "../core/dom.js";
import { count, counted, duration, place, share } from "../core/format.js";
import { search } from "../core/search.js";
import { nameOf, sourceLink } from "../widgets/labels.js";
import { Table } from "../widgets/table.js";
import { Panel } from "./panel.js";

/** @typedef {import("../core/types.js").Breadcrumb & { queue: string }} Row */

export class GpuPanel extends Panel {
  #gpu = this.feed("gpu");
  #summary = el("div", "summary");
  /** @type {Table<Row>} */
  #table = new Table({
    key: "gpu",
    identify: (row) => `${row.queue} ${row.name}`,
    onOpen: ({ longest_begin_ns: begin, max_ns }) =>
      this.profile.reveal({ begin, end: begin + max_ns }, 1),
  });

  /** @override */
  ask() {
    this.#gpu.ask(this.profile.query, this.patient);
  }

  /** @override */
  draw() {
    const gpu = this.#gpu.answer;
    if (!gpu) return;
    const frames = gpu.gpu_bound_frames + gpu.cpu_bound_frames;
    fill(
      this.#summary,
      frames > 0 &&
        el(
          "p",
          "strong",
          `${count(gpu.gpu_bound_frames)} of ${counted(frames, "frame")} GPU-bound`,
        ),
      ...gpu.queues.flatMap(describeQueue),
      ...gpu.warnings.map((text) => el("p", "notice", text)),
    );
    const rows = gpu.queues.flatMap(({ name, breadcrumbs }) =>
      breadcrumbs.map((row) => ({ ...row, queue: name })),
    );
    const largest = rows.reduce((most, row) => Math.max(most, row.total_ns), 1);
    if (!this.body.firstChild) fill(this.body, this.#summary, this.#table.element);
    this.#table.show(
      [
        {
          title: "Breadcrumb",
          value: (row) => row.name,
          cell: ({ name }) => nameOf(this.profile, { name }),
        },
        { title: "Queue", value: (row) => row.queue, width: "110px" },
        { title: "Count", value: (row) => row.count, format: count },
        {
          title: "Total",
          value: (row) => row.total_ns,
          format: duration,
          bar: (row) => row.total_ns / largest,
        },
        { title: "Self", value: (row) => row.self_ns, format: duration },
        { title: "Mean", value: (row) => row.mean_ns, format: duration },
        { title: "Max", value: (row) => row.max_ns, format: duration },
        { title: "Source", value: place, cell: sourceLink, width: "minmax(110px, 160px)" },
      ],
      rows.filter((row) => search.matches(row.name)),
    );
  }
}

/** @param {import("../core/types.js").Queue} queue */
function describeQueue(queue) {
  const observed = queue.busy_ns + queue.waiting_ns + queue.idle_ns;
  /** @param {number} ns */
  const part = (ns) => `${duration(ns)}, ${share(ns, observed)}`;
  const inFlight = queue.in_flight.length ? ` in ${queue.in_flight.join(" › ")}` : "";
  return [
    el("h3", "", queue.name),
    queue.hang &&
      el(
        "p",
        "notice danger",
        `${queue.hang.device_lost ? "The device was lost" : "It hung"}${inFlight}.`,
      ),
    facts(
      ["Device", queue.gpu_name],
      ["Busy", part(queue.busy_ns)],
      ["Waiting", part(queue.waiting_ns)],
      ["Idle", part(queue.idle_ns)],
      queue.latency.count > 0 && ["Submit to start", `${duration(queue.latency.p50_ns)} median`],
      ...queue.stalls.map(
        ({ waiting_for, total_ns }) =>
          /** @type {[string, string]} */ ([
            `Stalled by ${waiting_for ?? "others"}`,
            duration(total_ns),
          ]),
      ),
    ),
  ];
}
