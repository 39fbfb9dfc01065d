// A sampled function: its cost, and who calls it.

import { ask } from "../core/api.js";
import { button, el, facts } from "../core/dom.js";
import { baseName, count, duration, share } from "../core/format.js";
import { openFocus } from "../core/navigate.js";
import { linkTree } from "../panels/tree_settings.js";
import { describeLabel, nameOf, pickOf, sourceLink } from "../widgets/labels.js";
import { actions, headline, meter, rangeTitle } from "./parts.js";

const LISTED_CALLERS = 12;

/**
 * @param {import("../core/profile.js").Profile} profile
 * @param {string} name
 * @param {AbortSignal} signal
 * @returns {import("./inspector.js").Description}
 */
export function describeFunction(profile, name, signal) {
  const details = async () => {
    const tree = await ask(
      "tree",
      { ...profile.query, focus: name, bottom_up: true, depth: 2 },
      signal,
    );
    const node = linkTree(tree).children.at(0);
    if (!node) return [rangeTitle(profile), el("p", "muted", "It has no samples there.")];
    const { label, total, self, children } = node;
    const callers = children
      .slice(0, LISTED_CALLERS)
      .map(({ label, total: { weight } }) =>
        meter(nameOf(profile, label), duration(weight), weight / total.weight, () =>
          profile.pick(pickOf(label)),
        ),
      );
    return [
      rangeTitle(profile),
      headline(
        [duration(total.weight), "total"],
        [duration(self.weight), "self"],
        [share(total.weight, tree.total), "of CPU time"],
      ),
      facts(
        ["Samples", count(total.count)],
        ["Source", label.file && sourceLink(label)],
        ["Module", baseName(label.module ?? "")],
        ["Note", describeLabel(label)],
      ),
      actions(
        button("", () => openFocus(name, "callers", "samples"), "Callers"),
        button("", () => openFocus(name, "callees", "samples"), "Callees"),
      ),
      callers.length > 0 && el("h3", "", "Called by"),
      ...callers,
    ];
  };
  return { title: name, sections: [details()] };
}
