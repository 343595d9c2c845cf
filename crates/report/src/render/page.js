// Sorts a table by the clicked column. Figures sort by their unrounded value, unknowns last.
for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => {
    const body = heading.closest("table").tBodies[0];
    const textual = heading.classList.contains("text");
    const ascending = heading.ariaSort ? heading.ariaSort === "descending" : textual;
    const sign = ascending ? 1 : -1;
    const compare = (a, b) => {
      if (textual) return sign * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
      const [x, y] = [a.dataset.value, b.dataset.value];
      return x && y ? sign * (x - y) : !x - !y;
    };
    const at = heading.cellIndex;
    const rows = [...body.rows].sort((a, b) => compare(a.cells[at], b.cells[at]));
    const shown = rows.filter((row) => !row.hidden).length;
    rows.forEach((row, place) => (row.hidden = place >= shown));
    body.append(...rows);
    for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  });
}

// Offers the rows that a long table has folded away.
for (const table of document.querySelectorAll(".table")) {
  if (!table.querySelector("tr[hidden]")) continue;
  const note = table.querySelector(".note");
  const button = Object.assign(document.createElement("button"), { className: "more", textContent: "Show more" });
  button.addEventListener("click", () => {
    for (const row of table.querySelectorAll("tr")) row.hidden = false;
    note.textContent = note.dataset.unfolded ?? "";
  });
  note.append(button);
}

// Paper has nothing to click, so it gets every set of definitions, once.
addEventListener("beforeprint", () => {
  const printed = new Set();
  for (const details of document.querySelectorAll("details")) {
    details.open = !printed.has(details.textContent);
    printed.add(details.textContent);
  }
});
