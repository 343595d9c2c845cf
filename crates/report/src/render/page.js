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
    body.append(...[...body.rows].sort((a, b) => compare(a.cells[at], b.cells[at])));
    for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  });
}

// Paper has nothing to click, so it gets every definition.
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});
