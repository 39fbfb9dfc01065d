// node measure.js BUILD PROFILE...: times the viewer as its user sees it, then each kind of question.

import { readFileSync } from "node:fs";
import { get } from "node:http";
import { basename } from "node:path";
import { launchChromium, missingTools, startViewer } from "../../tests/viewer/harness.js";

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {import("../../tools/viewer/page/core/types.js").Info} Info */

const [build, ...profiles] = process.argv.slice(2);
const SCREEN = { width: 1920, height: 1080 };
const TIMELINE_QUESTIONS =
  /\/api\/(timeline|frames|gpu-timeline|states|lock-waits|flows|messages|counters|memory-curve)\?.*resolution/;

/**
 * As bench/measure.h prints one.
 * @param {string} measure
 * @param {number} value
 * @param {string} unit
 */
function printRow(measure, value, unit, target = 0) {
  const verdict = target ? ` target ${target}: ${value <= target ? "met" : "MISSED"}` : "";
  console.log(`${measure.padEnd(62)} ${value.toFixed(3).padStart(10)} ${unit.padEnd(6)}${verdict}`);
}

/**
 * @param {string} measure
 * @param {number[]} times
 */
function printTimes(measure, times, target = 0) {
  const sorted = times.toSorted((a, b) => a - b);
  printRow(`${measure}, median`, sorted[sorted.length >> 1], "ms");
  printRow(`${measure}, worst of ${times.length}`, sorted[sorted.length - 1], "ms", target);
}

/**
 * @param {string} address
 * @returns {Promise<{ ms: number, body: Buffer[] }>}
 */
function timeRequest(address) {
  const start = performance.now();
  return new Promise((resolve, reject) => {
    get(address, async (response) => {
      /** @type {Buffer[]} */
      const body = [];
      for await (const piece of response) body.push(piece);
      if (response.statusCode === 200) resolve({ ms: performance.now() - start, body });
      else reject(new Error(`${address}: ${Buffer.concat(body)}`));
    }).on("error", reject);
  });
}

/**
 * Turns the wheel, and returns the time until the page has drawn the answers.
 * @param {Page} page
 * @param {Record<string, number>} turn
 */
function timeWheel(page, turn) {
  return page.evaluate(async (turn) => {
    const start = performance.now();
    document.querySelector(".timeline canvas")?.dispatchEvent(new WheelEvent("wheel", turn));
    do await new Promise(requestAnimationFrame);
    while (document.body.ariaBusy === "true");
    await new Promise((resolve) => setTimeout(resolve));
    return performance.now() - start;
  }, turn);
}

/**
 * Zooms from the whole profile to microseconds, with a pan at each step.
 * @param {Page} page
 * @param {Info} info
 */
async function tour(page, info) {
  /** @type {string[][]} What the page asked at each step. */
  const steps = [];
  const times = [];
  /** @param {import("playwright-core").Request} request */
  const note = (request) =>
    TIMELINE_QUESTIONS.test(request.url()) && steps.at(-1)?.push(request.url());
  page.on("request", note);
  for (let length = info.end_ns - info.begin_ns; length > 10e3; length /= 2) {
    const zoom = { deltaY: -Math.LN2 / 0.0025, clientX: 1100, clientY: 300 };
    for (const turn of [zoom, { ...zoom, deltaY: 0, deltaX: steps.length % 4 ? 500 : -400 }]) {
      steps.push([]);
      times.push(await timeWheel(page, turn));
    }
  }
  page.off("request", note);
  return { steps, times };
}

/**
 * Asks a new server the same, so that nothing is cached and the browser takes no part.
 * @param {string} address
 * @param {string[][]} steps
 * @param {string} title
 */
async function replay(address, steps, title) {
  /** @type {Map<string, number[]>} */
  const byKind = new Map();
  const times = [];
  for (const urls of steps) {
    const questions = urls.map((url) => url.slice(url.indexOf("api/")));
    const answers = await Promise.all(questions.map((question) => timeRequest(address + question)));
    times.push(Math.max(0, ...answers.map(({ ms }) => ms)));
    questions.forEach((question, index) => {
      const kind = question.match(/source=(\w+)/)?.[1] ?? question.split(/[/?]/)[1];
      byKind.set(kind, [...(byKind.get(kind) ?? []), answers[index].ms]);
    });
  }
  printTimes(title, times, 50);
  for (const [kind, each] of byKind) printRow(`  ${kind}, worst`, Math.max(...each), "ms");
}

/**
 * The panels' and the inspector's questions, about one frame and about everything.
 * @param {string} address
 * @param {Info} info
 */
async function timePanels(address, { has, frame_sets: [frames], begin_ns, end_ns }) {
  /** @param {string} question */
  const ask = async (question) =>
    JSON.parse(Buffer.concat((await timeRequest(`${address}api/${question}`)).body).toString());
  const time = Math.round((begin_ns + end_ns) / 2);
  const frame = frames && Math.round((frames.first_frame + frames.last_frame) / 2);
  const name =
    has.scopes &&
    encodeURIComponent((await ask(`scopes?begin=${time}&end=${time + 1e8}`)).at(0)?.name);
  /** @type {[unknown, string, string][]} */
  const ranged = [
    [has.scopes, "scope statistics", "scopes?"],
    [name, "histogram", `scopes?bins=48&name=${name}`],
    [name, "longest call", `find?which=longest&name=${name}`],
    [has.scopes, "scope tree", "tree?source=scopes&parts=4096"],
    [has.samples, "combined tree", "tree?source=combined&parts=4096"],
    [has.samples, "bottom-up tree", "tree?bottom_up=1&parts=10000"],
    [has.samples, "source lines", "source?file=main.c"],
    [has.memory, "memory tree", "tree?cost=allocated&parts=10000"],
    [has.memory, "allocations", "allocations?cost=allocated&parts=10000&node=0&limit=500"],
    [has.gpu, "GPU summary", "gpu?"],
    [has.locks, "locks", "locks?"],
    [has.switches, "scheduling", "scheduling?"],
    [
      has.scopes,
      "difference tree",
      `difference?source=scopes&parts=20000&begin2=${time}&end2=${time + 1e8}`,
    ],
    [has.scopes, "comparison", `compare?begin2=${time}&end2=${time + 1e8}`],
  ];
  /** @type {[unknown, string, string][]} */
  const questions = [
    [true, "totals", "totals?"],
    [true, "open scopes", "open-scopes?"],
    [frames, "frame strip", `series?step=${Math.ceil(frames?.count / 900)}`],
    [frames, "longest frame", "frame?"],
    [frames, "hitch marks", "hitches?limit=2000"],
    [frames, "worst hitches with causes", "hitches?limit=8&causes=1"],
    [frames, "one frame explained", `explain?frame=${frame}`],
    [frames, "one frame's hierarchy", `hierarchy?first=${frame}&count=1`],
    [has.scopes, "one call", `call?thread=1&time=${time}`],
    [has.gpu, "one breadcrumb", `gpu-span?queue=1&time=${time}`],
  ];
  for (const [suits, title, question] of ranged) {
    questions.push([suits, `${title}, 100 ms`, `${question}&begin=${time}&end=${time + 1e8}`]);
    questions.push([suits && !process.env.QUICK, `${title}, everything`, question]);
  }
  for (const [suits, title, question] of questions)
    if (suits) printRow(title, (await timeRequest(`${address}api/${question}`)).ms, "ms");
}

/** @param {number | undefined} pid */
const peakMemory = (pid) =>
  Number(readFileSync(`/proc/${pid}/status`, "utf8").match(/VmHWM:\s*(\d+)/)?.[1]) / 1024;

/**
 * From starting the command until a new tab has drawn the timeline.
 * @param {import("playwright-core").Browser} browser
 * @param {string} path
 */
async function timeFirstPicture(browser, path) {
  const page = await browser.newPage({ viewport: SCREEN });
  const start = Date.now();
  const viewer = await startViewer(build, [path]);
  await page.goto(viewer.address, { waitUntil: "commit" });
  const drawn = await page.evaluate(async () => {
    while (!document.querySelector(".timeline[data-drawn]"))
      await new Promise((resolve) => setTimeout(resolve, 5));
    return Date.now();
  });
  await page.close();
  await viewer.stop();
  return drawn - start;
}

/**
 * @param {Page} page
 * @param {string} path
 */
async function measureInBrowser(page, path) {
  const start = performance.now();
  const viewer = await startViewer(build, [path]);
  await page.goto(viewer.address, { waitUntil: "commit" });
  await page.waitForFunction(
    () => document.querySelector(".flame") && document.body.ariaBusy !== "true",
  );
  printRow("flame graph and overview", performance.now() - start, "ms");
  /** @type {Info} */
  const info = await (await fetch(`${viewer.address}api/info`)).json();
  const { steps, times } = await tour(page, info);
  printTimes("pan or zoom drawn, without a GPU", times);
  printRow("peak memory of the command", peakMemory(viewer.pid), "MiB", 256);
  await page.close();
  await viewer.stop();
  return { steps, info };
}

/**
 * @param {import("playwright-core").Browser} browser
 * @param {string} path
 */
async function measure(browser, path) {
  console.log(`-- ${basename(path)}`);
  printRow(
    "first picture, with the browser or the file cold",
    await timeFirstPicture(browser, path),
    "ms",
  );
  const firsts = [];
  for (let run = 0; run < 3; run++) firsts.push(await timeFirstPicture(browser, path));
  printTimes("first picture", firsts, 1000);
  const page = await browser.newPage({ viewport: SCREEN });
  page.setDefaultTimeout(0);
  const { steps, info } = await measureInBrowser(page, path);
  const viewer = await startViewer(build, [path, path]);
  // A page begins with these, and they count towards its first picture.
  await timeRequest(`${viewer.address}api/info`);
  await Promise.all(
    steps[0].map((url) => timeRequest(viewer.address + url.slice(url.indexOf("api/")))),
  );
  await replay(viewer.address, steps.slice(1), "pan or zoom answered");
  if (info.has.samples && info.has.scopes) {
    const scopes = steps.map((urls) => urls.filter((url) => url.includes("source=scopes")));
    const stacks = scopes.map((urls) =>
      urls.map((url) => url.replace("=scopes", "=samples&thread=1")),
    );
    await replay(viewer.address, stacks, "one thread's stacks, unfolded");
  }
  await timePanels(viewer.address, info);
  printRow("peak memory after every question, two profiles", peakMemory(viewer.pid), "MiB");
  await viewer.stop();
}

const missing = await missingTools();
if (missing) {
  console.log(`skipped the viewer: ${missing}`);
} else {
  const browser = await launchChromium();
  for (const path of profiles) await measure(browser, path);
  await browser.close();
}
