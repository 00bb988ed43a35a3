// Sorts tables by a click on a header, and opens the findings for printing.
"use strict";

function makeSortable(table) {
  const headers = [...table.tHead.rows[0].cells];
  const body = table.tBodies[0];
  const original = [...body.rows];
  const collator = new Intl.Collator("en", { numeric: true });

  function keyOf(cell) {
    if (cell.dataset.value !== undefined) return Number(cell.dataset.value);
    return (cell.querySelector("summary") ?? cell).textContent || null;
  }

  // Unknown values stay at the bottom in either direction.
  function sorted(column, sign) {
    const keyed = original.map((row) => ({ row, key: keyOf(row.cells[column]) }));
    keyed.sort(({ key: a }, { key: b }) => {
      if (a === null || b === null) return (a === null) - (b === null);
      return sign * (typeof a === "number" ? a - b : collator.compare(a, b));
    });
    return keyed.map(({ row }) => row);
  }

  headers.forEach((header, column) => {
    const button = document.createElement("button");
    button.type = "button";
    button.append(...header.childNodes);
    header.append(button);
    // The third click brings the report's own order back.
    const orders = header.classList.contains("text") ? ["ascending", "descending"] : ["descending", "ascending"];
    button.addEventListener("click", () => {
      const order = orders[orders.indexOf(header.getAttribute("aria-sort")) + 1];
      for (const other of headers) other.removeAttribute("aria-sort");
      if (order) header.setAttribute("aria-sort", order);
      body.append(...(order ? sorted(column, order === "ascending" ? 1 : -1) : original));
    });
  });
}

document.querySelectorAll("table").forEach(makeSortable);

addEventListener("beforeprint", () => {
  const closed = [...document.querySelectorAll(".finding:not([open])")];
  for (const finding of closed) finding.open = true;
  addEventListener("afterprint", () => closed.forEach((finding) => (finding.open = false)), { once: true });
});
