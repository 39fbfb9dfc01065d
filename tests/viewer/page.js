// Using the page as a person does, and reading what it shows.

import assert from "node:assert/strict";
import { settle } from "./harness.js";

const GUTTER = 148;
export const MS = 1e6;

export class Page {
  /** @type {string[]} */
  #errors = [];

  /** @param {import("playwright-core").Page} page */
  constructor(page) {
    this.page = page;
    page.setDefaultTimeout(60000);
    page.on("pageerror", (error) => this.#errors.push(String(error.stack)));
    page.on("dialog", (dialog) => this.#errors.push(`a script ran: ${dialog.message()}`));
    page.on("console", (message) => this.#errors.push(message.text()));
    page.on("request", (request) => {
      if (!request.url().startsWith("http://127.0.0.1:")) this.#errors.push(request.url());
    });
  }

  /** @param {string} address */
  async open(address) {
    await this.page.addInitScript(recordCanvasText);
    await this.page.goto(address);
    await settle(this.page);
  }

  async close() {
    await this.page.close();
    assert.deepEqual(this.#errors, []);
  }

  /** @param {string} selector */
  async click(selector) {
    await this.page.locator(selector).first().click();
    await settle(this.page);
  }

  /** @param {string} key */
  async press(key) {
    await this.page.keyboard.press(key);
    await settle(this.page);
  }

  /** @param {{ x: number, y: number }} at */
  async clickAt({ x, y }) {
    await this.page.mouse.click(x, y);
    await settle(this.page);
  }

  /**
   * @param {{ x: number, y: number }} from
   * @param {number} x
   */
  async drag(from, x) {
    await this.page.mouse.move(from.x, from.y);
    await this.page.mouse.down();
    await this.page.mouse.move(x, from.y, { steps: 2 });
    await this.page.mouse.up();
    await settle(this.page);
  }

  /** @param {{ x: number, y: number }} at */
  async tooltip({ x, y }) {
    await this.page.mouse.move(x, y);
    return (await this.page.locator("#tooltip").isVisible()) ? this.text("#tooltip") : "";
  }

  /**
   * With single spaces between its parts.
   * @param {string} selector
   */
  async text(selector) {
    return (await this.page.locator(selector).first().innerText()).replace(/\s+/g, " ").trim();
  }

  /** @param {string} table */
  async rows(table) {
    const texts = await this.page.locator(`[data-table="${table}"] .table-row`).allInnerTexts();
    return texts.map((text) => text.replace(/\s+/g, " ").trim());
  }

  /**
   * The texts on a canvas, with their places on the page.
   * @param {string} selector
   */
  drawn(selector) {
    return this.page
      .locator(`${selector} canvas`)
      .first()
      .evaluate((canvas) => {
        const { left, top } = canvas.getBoundingClientRect();
        /** @type {{ text: string, x: number, y: number, alpha: number }[]} */
        const texts = Reflect.get(canvas, "texts") ?? [];
        return texts.map((text) => ({ ...text, x: left + text.x + 2, y: top + text.y }));
      });
  }

  /**
   * Where a text is on a canvas.
   * @param {string} text
   */
  async find(text, selector = ".timeline") {
    const texts = await this.drawn(selector);
    const found = texts.find((each) => each.text === text);
    assert.ok(found, `"${text}" is not among: ${texts.map((each) => each.text).join(", ")}`);
    return found;
  }

  /** @param {string} selector */
  async box(selector) {
    const box = await this.page.locator(selector).first().boundingBox();
    assert.ok(box);
    return box;
  }

  /** The address, once it has caught up with the view. */
  async address() {
    await this.page.evaluate(() => new Promise((resolve) => setTimeout(resolve, 300)));
    return this.page.evaluate(() => location.href);
  }

  /** @param {string} key */
  async linkedRange(key) {
    const link = new URLSearchParams(new URL(await this.address()).hash.slice(1));
    const [begin, end] = (link.get(key) ?? "").split(",").map(Number);
    return { begin, end, length: end - begin };
  }

  /**
   * Where a time is, in a view that the test knows.
   * @param {number} time
   * @param {{ begin: number, end: number }} view
   */
  async x(time, { begin, end }) {
    const { width } = await this.box(".timeline canvas");
    return GUTTER + ((time - begin) / (end - begin)) * (width - GUTTER);
  }
}

/** Runs in the page, and keeps on each canvas the texts of its last picture. */
function recordCanvasText() {
  const { prototype } = CanvasRenderingContext2D;
  const { fillText, setTransform } = prototype;
  prototype.setTransform = function (/** @type {unknown[]} */ ...matrix) {
    Reflect.set(this.canvas, "texts", []);
    Reflect.apply(setTransform, this, matrix);
  };
  prototype.fillText = function (text, x, y) {
    Reflect.get(this.canvas, "texts").push({ text, x, y, alpha: this.globalAlpha });
    fillText.call(this, text, x, y);
  };
}
