// The list of shots, and the field that jumps to a time in it. Only the rows in view exist as elements.

import { elementById, createElement } from "./dom.js";
import { clamp } from "./vector.js";

/** @import { Catalog, ShotRow } from "./data.js" */

/** The height of a row. It must match the style sheet. */
const ROW_PX = 48;

/** @param {number} ms */
export function formatClock(ms) {
  return `${Math.floor(ms / 60000)}:${((ms % 60000) / 1000).toFixed(3).padStart(6, "0")}`;
}

/**
 * Returns the milliseconds in a time such as "83", "1:23.5" or "1:02:03", or null if `text` is not a time.
 * @param {string} text
 */
function parseClock(text) {
  const time = /^((?:\d+:){0,2}\d+(?:[.,]\d*)?) ?s?$/.exec(text)?.[1].replace(",", ".");
  return time ? 1000 * time.split(":").reduce((seconds, part) => 60 * seconds + Number(part), 0) : null;
}

/**
 * Returns the CSS class of a row's first outcome, which is its main one.
 * @type {(catalog: Catalog, row: ShotRow) => string}
 */
export const outcomeClass = (catalog, row) =>
  `outcome-${catalog.outcomes.find((_, bit) => (row.outcomes >> bit) & 1)?.split(" ")[0]}`;

export class ShotList {
  #catalog;
  #onSelect;
  #list = elementById("shots", HTMLElement);
  #rows = elementById("rows", HTMLElement);
  #jump = elementById("jump", HTMLInputElement);
  /** @type {number[]} The rows that pass the filters. */
  #passing = [];
  selected = -1;

  /**
   * @param {Catalog} catalog
   * @param {(row: number) => void} onSelect
   */
  constructor(catalog, onSelect) {
    this.#catalog = catalog;
    this.#onSelect = onSelect;
    this.#list.addEventListener("scroll", () => this.#render());
    this.#list.addEventListener("keydown", (event) => this.#onKeyDown(event));
    this.#jump.addEventListener("input", () => this.#jump.setCustomValidity(""));
    this.#jump.addEventListener("keydown", (event) => {
      if (event.key === "Enter") this.#jumpTo(this.#jump.value.trim());
    });
    new ResizeObserver(() => this.#render()).observe(this.#list);
  }

  /**
   * Lists only the rows in `passing`. Returns the one that is nearest in time to the selected row, which takes that
   * row's place on the screen. If none passes, it returns the selected row.
   * @param {number[]} passing
   */
  setRows(passing) {
    const { rows } = this.#catalog;
    const offset = this.#passing.indexOf(this.selected) * ROW_PX - this.#list.scrollTop;
    this.#passing = passing;
    const [shownCount, totalCount] = [passing, rows].map((list) => list.length.toLocaleString("en"));
    const count = shownCount === totalCount ? totalCount : `${shownCount} of ${totalCount}`;
    elementById("count", HTMLElement).textContent = `${count} ${rows.length === 1 ? "shot" : "shots"}`;
    this.#rows.style.height = `${passing.length * ROW_PX}px`;
    const nearest = passing.includes(this.selected) ? this.selected : this.#nearest("at_ms", rows[this.selected]?.at_ms ?? 0);
    this.#list.scrollTop = passing.indexOf(nearest) * ROW_PX - offset;
    this.#render();
    return nearest;
  }

  /**
   * Highlights `row` and scrolls it into view, if it is listed.
   * @param {number} row
   */
  show(row) {
    this.selected = row;
    this.#list.setAttribute("aria-activedescendant", `row-${row}`);
    if (this.#passing.includes(row)) {
      const top = this.#passing.indexOf(row) * ROW_PX;
      const { scrollTop, clientHeight } = this.#list;
      const nearest = clamp(scrollTop, top + ROW_PX - clientHeight, top);
      this.#list.scrollTop = Math.abs(nearest - scrollTop) > clientHeight ? top - (clientHeight - ROW_PX) / 2 : nearest;
    }
    this.#render();
  }

  /**
   * Selects the shot that is `rows` further down the list.
   * @param {number} rows
   */
  move(rows) {
    const next = this.#passing[clamp(this.#passing.indexOf(this.selected) + rows, 0, this.#passing.length - 1)];
    if (next !== undefined) this.#onSelect(next);
  }

  /**
   * Returns the listed row whose `field` is nearest to `value`, or the selected row if the list is empty.
   * @param {"at_ms" | "shot"} field
   * @param {number} value
   */
  #nearest(field, value) {
    /** @param {number} row */
    const gap = (row) => Math.abs(this.#catalog.rows[row][field] - value);
    return this.#passing.reduce((best, row) => (gap(row) < gap(best) ? row : best), this.#passing[0] ?? this.selected);
  }

  /**
   * Selects the listed shot that is nearest to a time, or to a number such as "#181".
   * @param {string} text
   */
  #jumpTo(text) {
    const isNumber = /^#\d+$/.test(text);
    const value = isNumber ? Number(text.slice(1)) : parseClock(text);
    if (value === null) {
      this.#jump.setCustomValidity("Give a time such as 1:23.5 or 83, or a shot's number such as #181.");
      this.#jump.reportValidity();
    } else if (this.#passing.length > 0) {
      this.#onSelect(this.#nearest(isNumber ? "shot" : "at_ms", value));
    }
  }

  /** @param {KeyboardEvent} event */
  #onKeyDown(event) {
    const page = Math.floor(this.#list.clientHeight / ROW_PX);
    const rows = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity }[event.key];
    if (rows === undefined) return;
    event.preventDefault();
    this.move(rows);
  }

  #render() {
    const first = Math.max(0, Math.floor(this.#list.scrollTop / ROW_PX) - 4);
    const inView = this.#passing.slice(first, first + Math.ceil(this.#list.clientHeight / ROW_PX) + 8);
    this.#rows.replaceChildren(...inView.map((row, offset) => this.#element(row, first + offset)));
  }

  /**
   * @param {number} index
   * @param {number} position
   */
  #element(index, position) {
    const row = this.#catalog.rows[index];
    const shooter = createElement("bdi", "row-shooter", this.#catalog.people[row.shooter]);
    const time = createElement("span", "row-time", `#${row.shot} · ${formatClock(row.at_ms)}`);
    const verdict = createElement("span", "row-verdict", row.verdict);
    const element = createElement("div", `row ${outcomeClass(this.#catalog, row)}`, shooter, time, verdict);
    Object.assign(element, { id: `row-${index}`, title: row.verdict, role: "option" });
    element.ariaSelected = String(index === this.selected);
    element.ariaPosInSet = String(position + 1);
    element.ariaSetSize = String(this.#passing.length);
    element.style.top = `${position * ROW_PX}px`;
    element.addEventListener("click", () => this.#onSelect(index));
    return element;
  }
}
