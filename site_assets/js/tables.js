// Sort a table by the column whose heading is pressed. Numbers sort by their <data> values.

import { button } from "./dom.js";

/** @param {HTMLElement} first @param {HTMLElement} second */
function compareCells(first, second) {
  const [a, b] = [first, second].map((cell) => cell.querySelector("data"));
  if (a && b) return Number(a.value) - Number(b.value);
  return first.textContent.localeCompare(second.textContent);
}

/** @param {HTMLTableElement} table @param {HTMLTableCellElement} heading */
function sortBy(table, heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of table.querySelectorAll("th")) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";

  const [body, column] = [table.tBodies[0], heading.cellIndex];
  const rows = [...body.rows].sort((a, b) => sign * compareCells(a.cells[column], b.cells[column]));
  body.append(...rows);
}

for (const table of document.querySelectorAll("table")) {
  if (!table.classList.contains("sortable")) continue;
  for (const heading of table.querySelectorAll("th")) {
    heading.replaceChildren(button(heading.textContent, () => sortBy(table, heading)));
  }
}

// A run's name links to its folded details, which should be open on arrival.
function openTarget() {
  const target = document.getElementById(location.hash.slice(1));
  if (target instanceof HTMLDetailsElement) target.open = true;
}

addEventListener("hashchange", openTarget);
openTarget();
