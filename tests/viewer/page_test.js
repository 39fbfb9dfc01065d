// node page_test.js BUILD: the page in Chromium, against what plant.c planted.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { resolve } from "node:path";
import { after, test } from "node:test";
import { launchChromium, missingTools, settle, startViewer } from "./harness.js";
import { MS, Page } from "./page.js";

const missing = await missingTools();
if (missing) {
  console.log(`SKIP the viewer's page: ${missing}`);
  process.exit(0);
}

const build = resolve(process.argv[2]);
const folder = mkdtempSync(`${tmpdir()}/tracekit-page-`);
process.chdir(folder);
for (const variant of ["game", "slow", "hostile", "cut", "crowd"])
  execFileSync(`${build}/tests/viewer_plant`, [`${variant}.tracekit`, variant]);
writeFileSync("game.c", "run_game();\r\nsolve(); // <b>bold</b>\r\nsearch();\r\ndraw();\r\n");

const browser = await launchChromium();
const context = await browser.newContext({
  viewport: { width: 1400, height: 1000 },
  reducedMotion: "reduce",
});
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/** Frame 2, and a little of its neighbours. */
const VIEW = { begin: 19 * MS, end: 31 * MS };
const AT_FRAME_2 = `view=${VIEW.begin},${VIEW.end}`;

/**
 * @param {string[]} profiles
 * @param {string} link
 * @param {(page: Page) => Promise<void>} use
 */
async function view(profiles, link, use) {
  const viewer = await startViewer(
    build,
    profiles.map((name) => `${name}.tracekit`),
  );
  const page = new Page(await context.newPage());
  try {
    await page.open(`${viewer.address}#${link}`);
    await use(page);
  } finally {
    await page.close().finally(viewer.stop);
  }
}

/**
 * @param {number} actual
 * @param {number} expected
 * @param {number} tolerance
 */
function assertNear(actual, expected, tolerance) {
  assert.ok(Math.abs(actual - expected) <= tolerance, `${actual} is not near ${expected}`);
}

test("a click on the hitch in the strip goes there and says why it was slow", () =>
  view(["game"], "", async (page) => {
    assert.match(await page.text(".strip-summary"), /100 frames 1 hitch$/);
    const { x, y, width } = await page.box(".strip canvas");
    const bar = { x: x + ((width - 54) * 39.5) / 100, y: y + 40 };
    assert.match(await page.tooltip(bar), /^Frame 40 Length 30.0 ms/);
    await page.clickAt(bar);
    assert.match(await page.text("#inspector"), /^Frame 40 .*30.0 ms this frame 10.0 ms typical/);
    assert.match(await page.text("#inspector .card"), /^pathfind \+20.0 ms .*search/);
    assert.deepEqual(await page.linkedRange("range"), {
      begin: 400 * MS,
      end: 430 * MS,
      length: 30 * MS,
    });
    await page.find("21.0 ms");
    await page.press("]");
    assert.match(await page.text("#inspector"), /^Frame 41 /);
    await page.press("h");
    assert.match(await page.text("#inspector"), /^Frame 40 /);
  }));

test("the timeline shows every kind of track", () =>
  view(["game"], `${AT_FRAME_2}&split=20`, async (page) => {
    /**
     * @param {number} ms
     * @param {string} track
     */
    const tipAt = async (ms, track, down = 0) =>
      page.tooltip({ x: await page.x(ms * MS, VIEW), y: (await page.find(track)).y + down });
    assert.match(await tipAt(22, "physics"), /^physics Length 4.00 ms Start 0.020 000 s/);
    assert.match(await tipAt(21.5, "worker", 3), /^Running Running 2.00 ms CPU 0/);
    assert.match(await tipAt(25, "worker", 3), /^Blocked/);
    assert.match(await tipAt(22.25, "worker", 3), /^Waiting for world Length 500 µs/);
    assert.match(await tipAt(21, "animate"), /^Job animate Queued for 1.00 ms/);
    assert.match(await tipAt(23, "shadows"), /^shadows Length 2.00 ms/);
    assert.match(await tipAt(22, "shadows"), /^Fence, value 2 Stall 2.00 ms/);
    assert.match(await tipAt(25, "entities"), /^entities Value 1,002/);
    assert.match(await tipAt(22, "In use"), /^In use Value 1.02 KiB/);

    await page.clickAt(await page.find("Samples"));
    assert.match(await tipAt(22, "solve"), /^solve Length 4.00 ms/);
    await page.clickAt(await page.find("Fibers"));
    assert.match(await tipAt(22, "job fiber"), /^worker Length 2.00 ms/);

    await page.clickAt(await page.find("physics"));
    assert.match(await page.text("#inspector"), /^physics .*4.00 ms this call .*Calls 100 /);
    await page.clickAt(await page.find("shadows"));
    assert.match(await page.text("#inspector"), /2.00 ms on the GPU .*Recorded in physics/);
  }));

test("the wheel, a drag and WASD move the view, and the ruler selects", () =>
  view(["game"], AT_FRAME_2, async (page) => {
    const { y } = await page.find("update");
    const x = Math.round(await page.x(22 * MS, VIEW));
    await page.page.mouse.move(x, y);
    await page.page.mouse.wheel(0, -200);
    await settle(page.page);
    const zoomed = await page.linkedRange("view");
    assert.ok(zoomed.length < 9 * MS);
    assertNear(await page.x(22 * MS, zoomed), x, 1);

    await page.drag({ x, y }, x + 100);
    const dragged = await page.linkedRange("view");
    assertNear(await page.x(22 * MS, dragged), x + 100, 1);

    let before = dragged;
    for (const [key, measure, sign] of /** @type {const} */ ([
      ["d", "begin", 1],
      ["a", "begin", -1],
      ["w", "length", -1],
      ["s", "length", 1],
    ])) {
      await page.press(key);
      const now = await page.linkedRange("view");
      assert.ok(sign * (now[measure] - before[measure]) > 1000, key);
      before = now;
    }

    await page.drag(
      { x: await page.x(21 * MS, before), y: (await page.find("Time")).y },
      await page.x(23 * MS, before),
    );
    const range = await page.linkedRange("range");
    assertNear(range.begin, 21 * MS, 0.02 * MS);
    assertNear(range.end, 23 * MS, 0.02 * MS);
  }));

test("scrolling reaches the spans of any of many threads", () =>
  view(["crowd"], AT_FRAME_2, async (page) => {
    await page.page
      .locator(".timeline .scroller")
      .evaluate((element) => element.scrollTo(0, 10500));
    await settle(page.page);
    const { y } = await page.find("extra 195");
    assert.match(
      await page.tooltip({ x: await page.x(22 * MS, VIEW), y: y + 17 }),
      /^animate Length 5.00 ms/,
    );
  }));

test("the panels describe the selected range", () =>
  view(["game"], `range=${390 * MS},${430 * MS}`, async (page) => {
    assert.match(
      await page.tooltip(await page.find("search", ".flame")),
      /Total 22.0 ms, 61.1% .*Samples 22/,
    );
    await page.clickAt(await page.find("physics", ".flame"));
    const boxes = (await page.drawn(".flame")).map(({ text }) => text);
    assert.ok(boxes.includes("solve") && !boxes.includes("search"));

    await page.click("#tabs >> text=Scopes");
    assert.match((await page.rows("scopes"))[0], /^update 2 30.0 ms 0 ns 15.0 ms 5.00 ms/);
    await page.click(".table-head >> text=Self");
    assert.deepEqual(
      (await page.rows("scopes")).map((row) => row.split(" ")[0]),
      ["pathfind", "physics", "render", "animate", "update"],
    );
    await page.click(".table-row");
    const { x, y, width } = await page.box(".histogram");
    assert.match(await page.tooltip({ x: x + width - 2, y: y + 30 }), /to 21.0 ms Calls 1$/);

    await page.click("#tabs >> text=Call tree");
    await page.click(".toolbar >> text=Functions");
    assert.match(
      (await page.rows("tree")).join("|"),
      /^36.0 ms 100.0% 0 ns 36 run_game game.c:1\|22.0 ms 61.1% 22.0 ms 22 search/,
    );
    await page.click("text=Bottom-up");
    await page.click(".table-row >> text=solve");
    await page.click(".toolbar >> text=Callers");
    assert.match(
      (await page.rows("tree")).join("|"),
      /^8.00 ms .* solve game.c:2\|8.00 ms .* run_game game.c:1$/,
    );

    await page.click(".table-row >> text=game.c:2");
    assert.deepEqual((await page.rows("source")).slice(0, 3), [
      "36 100.0% 1 run_game();",
      "8 8 22.2% 2 solve(); // <b>bold</b>",
      "22 22 61.1% 3 search();",
    ]);

    await page.click("#tabs >> text=Memory");
    await page.click(".toolbar >> text=Functions");
    assert.match((await page.rows("memory"))[0], /^2.00 KiB 4 512 B/);
    await page.click("text=Live at the end");
    await page.click(".table-row >> text=search");
    assert.deepEqual(
      (await page.rows("allocations")).map((row) => /^24 B .* live animate worker/.test(row)),
      [true, true],
    );

    await page.click("#tabs >> text=GPU");
    assert.match((await page.rows("gpu"))[0], /^shadows Graphics 2 4.00 ms/);
    await page.click("#tabs >> text=Waits");
    assert.match((await page.rows("splits")).join("|"), /animate 4.00 ms 0 ns/);
    await page.click(".toolbar >> text=Locks");
    assert.match((await page.rows("locks"))[0], /^world 2 2 1.00 ms/);
    await page.click("#tabs >> text=Messages");
    assert.deepEqual(await page.rows("messages"), ["0.400 000 s main level loaded"]);
  }));

test("search dims the rest, filters tables and goes from call to call", () =>
  view(["game"], `${AT_FRAME_2}&tab=scopes`, async (page) => {
    await page.press("/");
    await page.page.keyboard.type("PHY");
    await settle(page.page);
    assert.equal((await page.find("physics")).alpha, 1);
    assert.ok((await page.find("render")).alpha < 0.5);
    assert.equal((await page.rows("scopes")).length, 1);
    assert.equal(await page.text("#matches"), "physics scope 400 ms");
    await page.press("Enter");
    assert.match(await page.text("#inspector"), /Start 0.020 000 s/);
    await page.press("n");
    assert.match(await page.text("#inspector"), /Start 0.030 000 s/);
    await page.press("Shift+N");
    assert.match(await page.text("#inspector"), /Start 0.020 000 s/);
  }));

test("a link restores the view, in light or dark", () =>
  view(["game"], "", async (page) => {
    /** @param {Page} page */
    const background = (page) =>
      page.page.evaluate(
        () => document.querySelector("canvas")?.getContext("2d")?.getImageData(9, 0, 1, 1).data[0],
      );
    assert.equal(await background(page), 255);
    await page.press("h");
    await page.clickAt(await page.find("Samples"));
    await page.click("#tabs >> text=Call tree");
    await page.click("text=Bottom-up");
    await page.click("#theme-button");
    const other = new Page(await context.newPage());
    await other.open(await page.address());
    assert.ok(Number(await background(other)) < 50);
    assert.equal(await other.text("body"), await page.text("body"));
    assert.deepEqual(
      (await other.drawn(".timeline")).map(({ text }) => text),
      (await page.drawn(".timeline")).map(({ text }) => text),
    );
    await other.close();
  }));

test("two profiles are side by side, with their difference", () =>
  view(["game", "slow"], "", async (page) => {
    assert.match(await page.text(".pane >> nth=0"), /^Base game.tracekit/);
    assert.match(await page.text(".pane >> nth=1"), /^New slow.tracekit/);
    assert.match(
      await page.tooltip(await page.find("solve", ".flame")),
      /^solve Base 4.00 ms New 5.00 ms Change \+1.00 ms, \+25%/,
    );
    assert.match(
      (await page.rows("changes")).join("|"),
      /physics scope 4.0\d ms 5.0\d ms \+2\d% slower/,
    );
    await page.click(".pane >> nth=1 >> .pane-title");
    await page.click("#tabs >> text=Scopes");
    assert.match((await page.rows("scopes")).join("|"), /physics 100 500 ms/);
  }));

test("names stay text everywhere", () =>
  view(["hostile"], `${AT_FRAME_2}&split=50`, async (page) => {
    const markup = `<img src=x onerror=alert(1)></script>"'&amp;\ufffd`;
    const update = await page.find(`update${markup}`);
    assert.ok((await page.tooltip(update)).includes(markup));
    assert.ok((await page.text("#inspector")).includes(`game${markup}`));
    await page.clickAt(update);
    assert.ok((await page.text("#inspector")).startsWith(`update${markup}`));
    assert.match(await page.text("#inspector"), /Calls 100 /);
    for (const tab of ["Scopes", "Call tree", "Source", "Memory", "GPU", "Waits", "Messages"]) {
      await page.click(`#tabs >> text=${tab}`);
      assert.ok((await page.text("#panel")).includes(markup), tab);
    }
    await page.page.fill("#search", "<img");
    await settle(page.page);
    assert.ok((await page.text("#matches")).includes(markup));
    assert.equal(await page.page.locator("body img, body script").count(), 1);
  }));

test("a profile that was cut short opens at its last moment", () =>
  view(["cut"], "", async (page) => {
    assert.match(await page.text("#title"), /Cut short/);
    assert.match(await page.text("#inspector"), /Open at the last moment main render/i);
    await page.find("100");
  }));

test("it follows a running program, and shows where it was killed", async () => {
  const env = { ...process.env, TRACEKIT_OUT: "live.tracekit" };
  const host = spawn(`${build}/tests/hosts/viewer_live`, { env });
  after(() => host.kill());
  await once(host.stdout, "data");
  await view(["live"], "tab=scopes", async (page) => {
    assert.match(await page.text("#title"), /Live Follow/);
    host.stdin.write("\n");
    await page.page.waitForSelector(".table-row >> text=late");
    host.kill("SIGKILL");
    await page.page.waitForSelector("#title >> text=/Died|Cut short/");
    await page.page.waitForSelector("#inspector .notice.danger");
    await page.find("tick");
  });
});
