// Opens the profiles and puts the page together.

import { ask, messageOf } from "./core/api.js";
import { byId, fill } from "./core/dom.js";
import { baseName, clamp } from "./core/format.js";
import { address, recall, remember } from "./core/link.js";
import { Profile } from "./core/profile.js";
import { toggleTheme } from "./core/theme.js";
import { Pane } from "./pane.js";

const TOAST_MS = 4000;
let toastTimer = 0;

/** @param {string} text */
function toast(text) {
  const element = fill(byId("toast"), text);
  element.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = window.setTimeout(() => (element.hidden = true), TOAST_MS);
}

function setUpButtons() {
  const help = /** @type {HTMLDialogElement} */ (byId("help"));
  byId("help-button").addEventListener("click", () => help.showModal());
  help.addEventListener("click", () => help.close());
  byId("theme-button").addEventListener("click", toggleTheme);
  byId("link-button").addEventListener("click", async () => {
    await navigator.clipboard.writeText(address());
    toast("Copied a link to this view.");
  });
}

/** The bar between the timeline and the panels, which can be dragged. */
function setUpDivider() {
  const divider = byId("divider");
  /** @param {number} percent */
  const resize = (percent) => (byId("lower").style.height = `${clamp(percent, 4, 85)}%`);
  if (Number(recall("split"))) resize(Number(recall("split")));
  divider.addEventListener("pointerdown", (event) => divider.setPointerCapture(event.pointerId));
  divider.addEventListener("pointermove", (event) => {
    if (!divider.hasPointerCapture(event.pointerId)) return;
    const percent = 100 * (1 - event.clientY / innerHeight);
    resize(percent);
    remember("split", percent.toFixed(1));
  });
}

async function openProfiles() {
  const length = await ask("profiles", {});
  const open = async (/** @type {number} */ profile) =>
    new Profile(profile, await ask("info", { profile, refresh: true }));
  return Promise.all(Array.from({ length }, (_, index) => open(index)));
}

async function start() {
  const profiles = await openProfiles();
  const panes = profiles.map(
    (profile) => new Pane(profile, profiles.length > 1 ? ["Base", "New"][profile.index] : ""),
  );
  document.title = `${profiles.map(({ info }) => baseName(info.path)).join(" against ")} – tracekit`;
  fill(byId("panes"), ...panes.map((pane) => pane.element));
  if (panes.length === 1) fill(byId("title"), panes[0].title);

  // The panels' code and questions are heavy, so the first picture goes ahead of them.
  await Promise.all(panes.map((pane) => pane.timeline.firstAnswer));
  const { startWorkspace } = await import("./workspace.js");
  startWorkspace(panes);
}

addEventListener("unhandledrejection", (event) => toast(messageOf(event.reason)));
setUpButtons();
setUpDivider();
start().catch((error) => fill(byId("panes"), messageOf(error)));
