// Shows one shot's verdict, crossings and facts.

import { formatMilliseconds, setChildren, elementById, createElement } from "./dom.js";
import { createTerm } from "./help.js";
import { formatClock, outcomeClass } from "./list.js";

/** @import { Catalog, Crossing, Explanation, ShotRow } from "./data.js" */

/** @type {(energy: number) => string} */
const formatJoules = (energy) => `${energy.toLocaleString("en")} J`;

/**
 * @param {Crossing} crossing
 * @param {string} label
 * @param {(crossing: Crossing) => void} onShow
 */
function crossingRow(crossing, label, onShow) {
  const button = createElement("button", crossing.is_map ? "crossing-button" : "crossing-button body-hit", label);
  button.title = "Look at this crossing";
  button.addEventListener("click", () => onShow(crossing));
  const contents = [
    button,
    formatMilliseconds(crossing.at[3]),
    crossing.what,
    crossing.material,
    crossing.thickness,
    formatJoules(crossing.before_j),
    formatJoules(crossing.after_j),
    String(crossing.damage ?? ""),
    crossing.result,
  ];
  const cells = [...elementById("columns", HTMLTableRowElement).cells].map((heading, column) => {
    const cell = createElement("td", heading.className, contents[column]);
    // A narrow page has no row of headings, and shows this in each cell instead.
    cell.dataset.heading = heading.textContent ?? "";
    cell.classList.toggle("blank", contents[column] === "");
    return cell;
  });
  return createElement("tr", "", ...cells);
}

/**
 * Labels each crossing with its number along the path, preceded by its pellet's number if there are several.
 * @param {Explanation} shot
 */
export function crossingLabels({ crossings, pellets }) {
  return crossings.map(({ pellet }, index) => {
    const number = index - crossings.findIndex((other) => other.pellet === pellet) + 1;
    return pellets.length > 0 ? `${pellet + 1}.${number}` : String(number);
  });
}

/**
 * @param {Catalog} catalog
 * @param {ShotRow} row
 * @param {Explanation} shot
 * @param {(crossing: Crossing) => void} onShow
 */
export function showDetails(catalog, row, shot, onShow) {
  const shooter = createElement("bdi", "", catalog.people[row.shooter]);
  const badge = shot.approximate ? [createElement("span", "badge", "approximate")] : [];
  setChildren("byline", [`Shot ${row.shot}, by `, shooter, `, at ${formatClock(row.at_ms)}`, ...badge]);
  setChildren("verdict", [row.verdict]);
  elementById("headline", HTMLElement).className = outcomeClass(catalog, row);
  setChildren("notes", shot.notes.map((note) => createElement("li", "", note)));
  const facts = shot.facts.flatMap(([name, value]) => [
    createElement("dt", "", createTerm(name)),
    createElement("dd", "", value),
  ]);
  setChildren("facts", facts);
  setChildren("pellets", shot.pellets.map((verdict) => createElement("li", "", verdict)));
  const labels = crossingLabels(shot);
  setChildren("crossings", shot.crossings.map((crossing, index) => crossingRow(crossing, labels[index], onShow)));
  elementById("crossing-table", HTMLElement).hidden = shot.crossings.length === 0;
  elementById("no-crossings", HTMLElement).hidden = shot.crossings.length > 0;
}
