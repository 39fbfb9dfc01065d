// The messages of the selected range.

import { el, fill } from "../core/dom.js";
import { count, counted, moment } from "../core/format.js";
import { search } from "../core/search.js";
import { Table } from "../widgets/table.js";
import { Panel } from "./panel.js";

export class MessagesPanel extends Panel {
  #messages = this.feed("messages");
  #status = el("span", "muted");
  /** @type {Table<import("../core/types.js").Message>} */
  #table = new Table({
    key: "messages",
    identify: (row) => `${row.time_ns} ${row.thread}`,
    onSelect: ({ time_ns: time }) => {
      const reach = this.profile.frames?.typical_ns ?? 10e6;
      this.profile.reveal({ begin: time - reach, end: time + reach }, 0);
    },
  });

  /** @override */
  tools() {
    return [this.#status];
  }

  /** @override */
  ask() {
    this.#messages.ask(
      { ...this.profile.query, containing: search.text || undefined },
      this.patient,
    );
  }

  /** @override */
  draw() {
    const { messages = [], total = 0 } = this.#messages.answer ?? {};
    const more = messages.length < total && `; the first ${count(messages.length)} are listed`;
    fill(this.#status, counted(total, "message"), more);
    if (!this.body.firstChild) fill(this.body, this.#table.element);
    this.#table.show(
      [
        { title: "Time", value: (row) => row.time_ns, format: moment, width: "110px" },
        { title: "Thread", value: (row) => this.profile.threadName(row.thread), width: "130px" },
        { title: "Message", value: (row) => row.text },
      ],
      messages,
    );
  }
}
