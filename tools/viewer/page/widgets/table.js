// A table that builds only the rows on screen. It sorts by any column, and can show a tree.

import { button, el, fill, oncePerPaint, titled } from "../core/dom.js";
import { clamp } from "../core/format.js";
import { recall, remember } from "../core/link.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {string} [help]
 * @property {(row: Row) => number | string} value What it sorts by.
 * @property {(value: number) => string} [format] Makes it a column of numbers.
 * @property {(row: Row) => import("../core/dom.js").Child} [cell] In place of the value.
 * @property {(row: Row) => number} [bar] The share of the cell to shade, from 0 to 1.
 * @property {string} [width] As a grid track.
 */

/**
 * @template Row
 * @typedef {object} TableOptions
 * @property {string} key Its name in the link.
 * @property {(row: Row) => void} [onSelect]
 * @property {(row: Row) => void} [onOpen] A double click, or Enter.
 * @property {(row: Row, key: string) => void} [onKey]
 * @property {(row: Row) => string} [identify] Keeps a row selected when the rows are replaced.
 * @property {(row: Row) => string} [classOf]
 * @property {() => void} [onSort] For a table that puts its own rows in order.
 */

const ROW_HEIGHT = 22;

/** @template Row */
export class Table {
  #head = el("div", "table-head");
  #body = el("div", "table-body");
  #note = el("div", "empty");
  element = el("div", "table", this.#head, this.#body, this.#note);
  /** @type {Column<Row>[]} */
  #columns = [];
  /** @type {Row[]} */
  rows = [];
  /** @type {Row | undefined} */
  selected;
  #options;

  /** @param {TableOptions<Row>} options */
  constructor(options) {
    this.#options = options;
    const render = oncePerPaint(() => this.#render());
    this.element.tabIndex = 0;
    this.element.role = "grid";
    this.element.dataset.table = options.key;
    this.element.addEventListener("scroll", render);
    this.element.addEventListener("keydown", (event) => this.#onKey(event));
    this.#body.addEventListener("pointerdown", (event) => this.select(this.#rowAt(event)));
    this.#body.addEventListener("dblclick", () => this.selected && options.onOpen?.(this.selected));
    new ResizeObserver(render).observe(this.element);
  }

  /**
   * @param {Column<Row>[]} columns
   * @param {Row[]} rows
   * @param {string} whenEmpty
   */
  show(columns, rows, whenEmpty = "Nothing in this range.") {
    const { identify, onSort } = this.#options;
    const kept = this.selected && identify?.(this.selected);
    this.#columns = columns;
    this.rows = onSort ? rows : this.sorted(columns, rows);
    this.selected = rows.find((row) => (identify ? identify(row) === kept : row === this.selected));
    const tracks = columns.map(
      ({ width, format }) => width ?? (format ? "84px" : "minmax(160px, 1fr)"),
    );
    this.element.style.setProperty("--columns", tracks.join(" "));
    this.#body.style.height = `${rows.length * ROW_HEIGHT}px`;
    this.#note.hidden = rows.length > 0;
    fill(this.#note, whenEmpty);
    fill(this.#head, ...columns.map((column) => this.#heading(column)));
    this.#render();
  }

  /**
   * Rows in the order that the user has chosen.
   * @param {Column<Row>[]} columns
   * @param {Row[]} rows
   */
  sorted(columns, rows) {
    const { title, sign } = this.#order();
    const column = columns.find((column) => column.title === title);
    if (!column) return rows;
    return [...rows].sort((a, b) => {
      const [x, y] = [column.value(a), column.value(b)];
      return sign * (typeof x === "string" ? x.localeCompare(String(y)) : x - Number(y));
    });
  }

  /** @param {Row | undefined} row */
  select(row) {
    if (!row) return;
    this.selected = row;
    const top = this.rows.indexOf(row) * ROW_HEIGHT;
    const room = this.element.clientHeight - this.#head.offsetHeight - ROW_HEIGHT;
    this.element.scrollTop = clamp(this.element.scrollTop, top - room, top);
    // Rows are marked in place: a row that is rebuilt under the pointer would lose its click.
    for (const line of this.#body.children)
      line.ariaSelected = String(this.rows[Number(line.ariaRowIndex) - 1] === row);
    this.#options.onSelect?.(row);
  }

  /** @param {Row} row */
  center(row) {
    this.element.scrollTop = this.rows.indexOf(row) * ROW_HEIGHT - this.element.clientHeight / 3;
    this.select(row);
  }

  #order() {
    const order = recall(`sort-${this.#options.key}`);
    return { title: order.replace(/^-/, ""), sign: order.startsWith("-") ? -1 : 1 };
  }

  /** @param {Column<Row>} column */
  #heading(column) {
    const { title, sign } = this.#order();
    const isSorted = title === column.title;
    const sort = () => {
      const descending = isSorted ? sign > 0 : Boolean(column.format);
      remember(`sort-${this.#options.key}`, (descending ? "-" : "") + column.title);
      if (this.#options.onSort) this.#options.onSort();
      else this.show(this.#columns, this.rows, this.#note.textContent ?? "");
    };
    const heading = button(column.format ? "number" : "", sort, column.title);
    heading.role = "columnheader";
    if (isSorted) heading.ariaSort = sign > 0 ? "ascending" : "descending";
    return titled(heading, column.help ?? "");
  }

  #render() {
    const first = Math.max(0, Math.floor(this.element.scrollTop / ROW_HEIGHT) - 4);
    const last = first + Math.ceil(this.element.clientHeight / ROW_HEIGHT) + 8;
    const lines = this.rows.slice(first, last).map((row, offset) => {
      const cells = this.#columns.map((column) => cellOf(column, row));
      const line = el("div", `table-row ${this.#options.classOf?.(row) ?? ""}`, ...cells);
      line.role = "row";
      line.ariaRowIndex = String(first + offset + 1);
      line.ariaSelected = String(row === this.selected);
      line.style.top = `${(first + offset) * ROW_HEIGHT}px`;
      return line;
    });
    fill(this.#body, ...lines);
  }

  /** @param {MouseEvent} event */
  #rowAt(event) {
    const y = event.clientY - this.#body.getBoundingClientRect().top;
    return this.rows[Math.floor(y / ROW_HEIGHT)];
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (event.target !== this.element || !/^(Arrow|Enter)/.test(event.key)) return;
    event.preventDefault();
    event.stopPropagation();
    const { selected } = this;
    const index = selected ? this.rows.indexOf(selected) : -1;
    if (event.key === "ArrowDown") this.select(this.rows[index + 1]);
    else if (event.key === "ArrowUp") this.select(this.rows[index - 1]);
    else if (selected && event.key === "Enter") this.#options.onOpen?.(selected);
    else if (selected) this.#options.onKey?.(selected, event.key);
  }
}

/**
 * @template Row
 * @param {Column<Row>} column
 * @param {Row} row
 */
function cellOf({ value, format, cell, bar }, row) {
  const content = cell ? cell(row) : format ? format(Number(value(row))) : String(value(row));
  const element = el("div", format ? "number" : "", content);
  element.role = "gridcell";
  if (!format) element.title = String(value(row)).slice(0, 2000);
  if (bar) element.style.setProperty("--share", `${100 * clamp(bar(row) || 0, 0, 1)}%`);
  return element;
}
