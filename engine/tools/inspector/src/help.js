// The dialog that explains the page's terms and keys. The explanations themselves are in `body.html`.

import { createElement, elementById } from "./dom.js";

const helpDialog = () => elementById("help", HTMLDialogElement);

/** @type {(term: string) => HTMLElement | undefined} */
const helpEntry = (term) => [...helpDialog().querySelectorAll("dt")].find((entry) => entry.textContent === term);

/**
 * Opens the dialog, at the entry for `term` if one is given.
 * @param {string} [term]
 */
export function openHelp(term = "") {
  const dialog = helpDialog();
  const entry = helpEntry(term);
  for (const other of dialog.querySelectorAll("dt")) other.classList.toggle("asked", other === entry);
  dialog.showModal();
  dialog.scrollTop = 0;
  entry?.scrollIntoView({ block: "center" });
}

/**
 * Returns `term` as a button that explains it, or as plain text if the dialog has no entry for it.
 * @param {string} term
 */
export function createTerm(term) {
  const explanation = helpEntry(term)?.nextElementSibling?.textContent;
  if (!explanation) return term;
  const button = createElement("button", "term", term);
  button.title = explanation;
  button.addEventListener("click", () => openHelp(term));
  return button;
}

export function setUpHelp() {
  elementById("open-help", HTMLButtonElement).addEventListener("click", () => openHelp());
  elementById("close-help", HTMLButtonElement).addEventListener("click", () => helpDialog().close());
  for (const heading of elementById("columns", HTMLTableRowElement).cells) {
    heading.replaceChildren(createTerm(heading.textContent ?? ""));
  }
  for (const label of elementById("legend", HTMLElement).querySelectorAll("label")) {
    const terms = [...label.childNodes].filter((node) => node instanceof Text).map((node) => node.data);
    const explained = terms.map((term) => [term, helpEntry(term)?.nextElementSibling?.textContent]);
    label.title = explained.filter(([, text]) => text).map((parts) => parts.join(": ")).join("\n");
  }
}
