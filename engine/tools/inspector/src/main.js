// Starts the page, connects its parts, and keeps the URL fragment pointing at the shot and the filters.

import { showDetails } from "./details.js";
import { setChildren, elementById, createElement } from "./dom.js";
import { Filters } from "./filters.js";
import { openHelp, setUpHelp } from "./help.js";
import { ShotList } from "./list.js";
import { Scene } from "./scene.js";
import { loadCatalog, loadExplanation } from "./blocks.js";
import { loadMapAround } from "./map.js";
import { Timeline } from "./timeline.js";
import { positionOf } from "./vector.js";

/** @import { Catalog } from "./data.js" */

/** @param {string[]} notices */
function showNotices(notices) {
  setChildren("notices", notices.map((notice) => createElement("p", "", notice)));
}

/** @param {unknown} error */
function showError(error) {
  showNotices([`This page is damaged, or the browser is too old for it: ${error}`]);
  console.error(error);
}

/** @param {Catalog} catalog */
function start(catalog) {
  document.title = `${catalog.title} · tickshot inspector`;
  setChildren("title", [catalog.title]);
  setChildren("summary", [catalog.summary]);
  showNotices(catalog.notices);
  setUpHelp();
  const scene = new Scene(catalog);
  const timeline = new Timeline(() => scene.setTime(timeline.time));
  const list = new ShotList(catalog, navigate);
  const filters = new Filters(catalog, () => navigate(list.setRows(filters.passingRows())));
  const main = elementById("shot", HTMLElement);
  /** Whether a key is being held down. The shots that it runs through share one entry in the browser's history. */
  let isKeyRepeating = false;

  /** @param {number} row */
  async function show(row) {
    const isShown = row === list.selected;
    list.show(row);
    if (isShown) return;
    const shot = await loadExplanation(catalog, row);
    // The user may select another shot while this one loads.
    if (list.selected !== row) return;
    const mapBatches = await loadMapAround(catalog, shot);
    if (list.selected !== row) return;
    main.hidden = false;
    showDetails(catalog, catalog.rows[row], shot, ({ at }) => {
      timeline.goTo(at[3]);
      scene.setView(positionOf(at));
      elementById("viewport", HTMLElement).scrollIntoView({ block: "nearest" });
    });
    timeline.load(shot);
    scene.load(shot, mapBatches);
  }

  /** @param {number} row */
  function fragmentOf(row) {
    return `#${new URLSearchParams([["shot", String(catalog.rows[row].shot)], ...filters.entries()])}`;
  }

  /**
   * Shows a row that the user chose, and adds it to the browser's history.
   * @param {number} row
   */
  function navigate(row) {
    if (row < 0) return;
    const fragment = fragmentOf(row);
    if (fragment !== location.hash) history[isKeyRepeating ? "replaceState" : "pushState"](null, "", fragment);
    showNotices(catalog.notices);
    show(row).catch(showError);
  }

  function followFragment() {
    const parameters = new URLSearchParams(location.hash.slice(1));
    const problems = filters.restore(parameters);
    const nearest = list.setRows(filters.passingRows());
    const wanted = parameters.get("shot");
    const found = catalog.rows.findIndex(({ shot }) => String(shot) === wanted);
    if (wanted !== null && found < 0) problems.push(`This page has no shot ${wanted}.`);
    showNotices([...catalog.notices, ...problems]);
    if (catalog.rows.length === 0) return;
    const row = found >= 0 ? found : Math.max(nearest, 0);
    history.replaceState(null, "", fragmentOf(row));
    show(row).catch(showError);
  }

  const views = [...elementById("views", HTMLElement).querySelectorAll("button")];
  for (const view of views) {
    view.addEventListener("click", () => {
      if (view.value === "verdict") timeline.goToKey();
      scene.setView(view.value);
    });
  }
  addEventListener("hashchange", followFragment);
  for (const type of /** @type {const} */ (["keydown", "keyup", "pointerdown"])) {
    addEventListener(type, (event) => (isKeyRepeating = "repeat" in event && event.repeat), { capture: true });
  }
  addEventListener("keydown", (event) => {
    const hasOwnKeys = event.target instanceof Element && event.target.closest("select, #jump, dialog");
    if (event.ctrlKey || event.metaKey || event.altKey || hasOwnKeys) return;
    if (event.key === "j" || event.key === "k") list.move(event.key === "j" ? 1 : -1);
    else if (event.key === "p") timeline.toggle();
    else if (event.key === "?") openHelp();
    else views[Number(event.key) - 1]?.click();
  });
  followFragment();
}

loadCatalog().then(start).catch(showError);
