// Joins the panels, the inspector, the search box and the keys to the profile that is in use.

import { recall, remember } from "./core/link.js";
import { Inspector } from "./inspector/inspector.js";
import { listenToKeys } from "./keys.js";
import { Panels } from "./panels/index.js";
import { SearchBox } from "./search_box.js";

/** @typedef {import("./pane.js").Pane} Pane */

/** @param {Pane[]} panes */
export function startWorkspace(panes) {
  const profiles = panes.map((pane) => pane.profile);
  const panels = new Panels(profiles);
  const inspector = new Inspector(profiles);
  let active = panes[Number(recall("side"))] ?? panes[0];
  /** @param {Pane} chosen The one that the panels and the keys are for. */
  const activate = (chosen) => {
    active = chosen;
    remember("side", chosen.profile.index ? "1" : "");
    for (const pane of panes) pane.element.classList.toggle("active", pane === chosen);
    panels.show(chosen.profile);
    inspector.show(chosen.profile);
  };
  for (const pane of panes)
    for (const type of ["pointerdown", "wheel"])
      pane.element.addEventListener(type, () => pane === active || activate(pane), {
        passive: true,
      });
  listenToKeys(() => active, new SearchBox(() => active.profile));
  activate(active);
}
