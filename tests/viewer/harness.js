// Starts `tracekit view` and Chromium, for the tests and the benchmark.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createInterface } from "node:readline";

/** $CHROMIUM, or the first on the PATH. */
function findChromium() {
  const folders = (process.env.PATH ?? "").split(":");
  const paths = folders.flatMap((folder) => [`${folder}/chromium`, `${folder}/chromium-browser`]);
  return process.env.CHROMIUM ?? paths.find((path) => existsSync(path));
}

/** What is missing for driving a browser, or "". */
export async function missingTools() {
  if (!findChromium()) return "no chromium on the PATH";
  return import("playwright-core").then(
    () => "",
    () => "no playwright-core; run npm ci",
  );
}

export async function launchChromium() {
  const { chromium } = await import("playwright-core");
  // Playwright's own flags already turn off the browser's background use of the network.
  const args = ["--disable-gpu", "--disable-quic", "--disable-sync"];
  return chromium.launch({ executablePath: findChromium(), args });
}

/**
 * @param {string} build The build folder.
 * @param {string[]} words For the command.
 */
export async function startViewer(build, words) {
  const child = spawn(`${build}/bin/tracekit`, ["view", "--no-open", ...words]);
  const kill = () => child.kill();
  process.once("exit", kill);
  let complaints = "";
  child.stderr.on("data", (text) => (complaints += text));
  const exited = once(child, "close");
  const [address] = await Promise.race([once(createInterface(child.stdout), "line"), exited]);
  if (typeof address !== "string") throw new Error(`tracekit view failed: ${complaints}`);
  const stop = async () => {
    child.kill("SIGINT");
    const [status] = await exited;
    process.off("exit", kill);
    if (status !== 0) throw new Error(`tracekit view ended with ${status}: ${complaints}`);
  };
  return { address, pid: child.pid, stop };
}

/**
 * Waits until every question has been answered and drawn.
 * @param {import("playwright-core").Page} page
 */
export async function settle(page) {
  await page.waitForSelector("#panel .panel");
  await page.evaluate(async () => {
    for (let quiet = 0; quiet < 3;) {
      await new Promise(requestAnimationFrame);
      quiet = document.body.ariaBusy === "true" ? 0 : quiet + 1;
    }
  });
}
