// The filters above the list of shots. In a URL they are given by name, so a link means the same on another page.

import { elementById } from "./dom.js";

/** @import { Catalog, ShotRow } from "./data.js" */
/** @typedef {(row: ShotRow, choice: number) => boolean} RowTest */

/** @type {(mask: number, bit: number) => boolean} */
const hasBit = (mask, bit) => ((mask >> bit) & 1) === 1;

export class Filters {
  #rows;
  /** @type {{ select: HTMLSelectElement, choices: string[], passes: RowTest }[]} */
  #filters = [];

  /**
   * @param {Catalog} catalog
   * @param {() => void} onChange
   */
  constructor({ rows, people, outcomes, limbs, sights }, onChange) {
    this.#rows = rows;
    // This puts "bot 2" before "bot 10".
    const sortedPeople = people.toSorted(new Intl.Collator("en", { numeric: true }).compare);
    this.#add("shooter", people, (row, person) => row.shooter === person, sortedPeople);
    this.#add("target", people, (row, person) => row.targets.includes(person), sortedPeople);
    this.#add("outcome", outcomes, (row, bit) => hasBit(row.outcomes, bit));
    this.#add("limb", limbs, (row, bit) => hasBit(row.limbs, bit));
    this.#add("sight", sights, (row, bit) => hasBit(row.sights, bit));
    for (const { select } of this.#filters) select.addEventListener("change", onChange);
  }

  /**
   * @param {string} id
   * @param {string[]} choices
   * @param {RowTest} passes
   * @param {string[]} shownOrder
   */
  #add(id, choices, passes, shownOrder = choices) {
    const select = elementById(id, HTMLSelectElement);
    for (const choice of shownOrder) select.add(new Option(choice, choice));
    this.#filters.push({ select, choices, passes });
  }

  #inUse() {
    return this.#filters.filter(({ select }) => select.value !== "");
  }

  /** Returns the indices of the rows that pass every filter. */
  passingRows() {
    let passing = [...this.#rows.keys()];
    for (const { select, choices, passes } of this.#inUse()) {
      const choice = choices.indexOf(select.value);
      passing = passing.filter((row) => passes(this.#rows[row], choice));
    }
    return passing;
  }

  /** Returns the name and the value of each filter that is in use. */
  entries() {
    return this.#inUse().map(({ select }) => [select.id, select.value]);
  }

  /**
   * Sets every filter from a URL's parameters. Returns a notice for each value that this page does not have.
   * @param {URLSearchParams} parameters
   */
  restore(parameters) {
    const notices = [];
    for (const { select, choices } of this.#filters) {
      const wanted = parameters.get(select.id) ?? "";
      select.value = choices.includes(wanted) ? wanted : "";
      if (select.value !== wanted) notices.push(`This page has no ${select.id} "${wanted}", so that filter is off.`);
    }
    return notices;
  }
}
