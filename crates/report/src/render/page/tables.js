const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const count = (number) => number.toLocaleString("en");
const { compare } = new Intl.Collator("en", { numeric: true });
const LONGEST_UNFILTERED = 19;

// Sorts, filters, folds and opens the rows of one table.
class Table {
  constructor(frame) {
    const table = frame.querySelector("table");
    this.body = table.tBodies[0];
    this.rows = [...this.body.rows].filter((row) => !row.matches(".opened")).map(Table.describe);
    this.first = this.rows.filter(({ row }) => !row.hidden).length;
    this.words = [];
    this.isUnfolded = false;
    this.scroll = table.parentNode;

    for (const heading of table.tHead.rows[0].cells) heading.onclick = () => this.sort(heading);
    for (const { row, opener } of this.rows.filter(({ opener }) => opener)) {
      row.classList.add("opens");
      row.onclick = ({ target }) => {
        if (target !== opener && !getSelection().isCollapsed) return;
        opener.ariaExpanded = opener.ariaExpanded !== "true";
        this.show();
      };
    }
    if (this.rows.length > Math.min(LONGEST_UNFILTERED, this.first)) this.addControls();
    // A box that scrolls sideways would keep its headings from sticking to the window.
    new ResizeObserver(() => {
      const isWide = table.offsetWidth > this.scroll.offsetWidth;
      this.scroll.classList.toggle("fits", !isWide);
      this.scroll.tabIndex = isWide ? 0 : -1;
    }).observe(frame);
  }

  static describe(row) {
    const opener = row.querySelector(".open");
    const cells = [...row.cells].map((cell) => cell.textContent);
    const text = cells.join("\t").toLowerCase();
    return { row, opener, cells, text, details: opener && row.nextElementSibling };
  }

  addControls() {
    this.filter = make("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter rows" });
    this.filter.oninput = () => {
      this.words = this.filter.value.toLowerCase().split(" ");
      this.show();
    };
    this.status = make("span", { role: "status" });
    const bar = make("div", { className: "bar" });
    bar.append(this.filter, this.status);
    this.scroll.before(bar);

    this.more = make("button", { className: "more", type: "button" });
    this.more.onclick = () => {
      this.isUnfolded = this.scroll.classList.toggle("unfolded");
      this.show();
      if (!this.isUnfolded) this.more.scrollIntoView({ block: "nearest" });
    };
    this.scroll.after(this.more);
    this.show();
  }

  // Figures sort by their unrounded value, and unknowns come last.
  sort(heading) {
    const isText = heading.matches(".text");
    const ascends = heading.ariaSort ? heading.ariaSort === "descending" : isText;
    const sign = ascends ? 1 : -1;
    for (const entry of this.rows) {
      const text = entry.cells[heading.cellIndex];
      const { value = text.replaceAll(",", "") } = entry.row.cells[heading.cellIndex].dataset;
      entry.key = isText ? text : Number(value);
      entry.isUnknown = isText ? text === "–" : Number.isNaN(entry.key);
    }
    const order = (a, b) => sign * (isText ? compare(a.key, b.key) : a.key - b.key);
    this.rows.sort((a, b) => (a.isUnknown || b.isUnknown ? a.isUnknown - b.isUnknown : order(a, b)));
    this.body.replaceChildren(...this.rows.flatMap(({ row, details }) => (details ? [row, details] : row)));
    for (const other of heading.parentNode.cells) other.ariaSort = null;
    heading.ariaSort = ascends ? "ascending" : "descending";
    this.show();
  }

  show() {
    let [found, picked, shown] = [0, 0, 0];
    for (const { row, opener, text, details } of this.rows) {
      const matches = this.words.every((word) => text.includes(word));
      const isPicked = row.matches(".picked") && picked++ < this.first;
      const isShown = matches && (found++ < this.first || this.isUnfolded || isPicked);
      shown += isShown;
      row.hidden = !isShown;
      if (details) details.hidden = !isShown || opener.ariaExpanded !== "true";
    }
    if (!this.more) return;
    const all = count(this.rows.length);
    const which = found < this.rows.length ? `${count(found)} of ${all} rows match` : `${all} rows`;
    this.status.textContent = shown < found ? `${which}, ${count(shown)} shown` : which;
    this.more.textContent = this.isUnfolded ? "Show fewer" : `Show all ${count(found)}`;
    this.more.hidden = found <= this.first;
  }

  pick(isPicked) {
    for (const entry of this.rows) entry.row.classList.toggle("picked", isPicked(entry));
    const [only, other] = this.rows.filter(isPicked);
    if (only?.opener && !other) only.opener.ariaExpanded = true;
    if (this.filter) this.filter.value = "";
    this.words = [];
    this.show();
  }
}

const tables = [...document.querySelectorAll(".table")].map((frame) => new Table(frame));

// A link to evidence picks out the rows of its section that have the most of the cells it names.
for (const link of document.querySelectorAll("a[data-cells]")) {
  link.onclick = () => {
    const section = document.getElementById(link.getAttribute("href").slice(1)).parentNode;
    const own = tables.filter(({ body }) => section.contains(body) && !body.closest(".opened"));
    const wanted = link.dataset.cells.split("\t");
    const score = ({ cells }) => wanted.filter((text) => cells.includes(text)).length;
    const best = Math.max(1, ...own.flatMap(({ rows }) => rows.map(score)));
    for (const table of own) table.pick((entry) => score(entry) === best);
    const row = section.querySelector(".picked");
    row?.closest("details")?.toggleAttribute("open", true);
    setTimeout(() => row?.scrollIntoView({ block: "nearest" }));
  };
}

// Paper has nothing to click, so it gets every fold open, and each set of definitions once.
addEventListener("beforeprint", () => {
  const printed = new Set();
  for (const details of document.querySelectorAll(".fold, .definitions")) {
    details.open = !printed.has(details.textContent);
    if (details.checkVisibility()) printed.add(details.textContent);
  }
});
