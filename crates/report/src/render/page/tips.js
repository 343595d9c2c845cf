// One tooltip serves every chart. A pointer or a finger picks the nearest mark, and arrow keys the next.
const REACH = 22;
const STEPS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };
const tip = Object.assign(document.createElement("div"), { className: "tip", role: "status" });
document.body.append(tip);
let current = null;

function point(mark) {
  current?.classList.remove("current");
  current = mark;
  tip.textContent = mark?.dataset.tip ?? "";
  tip.style.translate = "";
  if (!mark) return;
  mark.classList.add("current");
  const box = mark.getBoundingClientRect();
  const room = document.documentElement.clientWidth - tip.offsetWidth - 8;
  const x = Math.max(8, Math.min(room, box.x + (box.width - tip.offsetWidth) / 2));
  const y = box.top > tip.offsetHeight + 16 ? box.top - tip.offsetHeight - 8 : box.bottom + 8;
  tip.style.translate = `${x + scrollX}px ${y + scrollY}px`;
}

// Of marks that are equally near, the last is the one drawn on top.
function nearest(marks, { clientX: x, clientY: y }) {
  let [best, least] = [null, REACH];
  for (const mark of marks) {
    const { left, right, top, bottom } = mark.getBoundingClientRect();
    const distance = Math.hypot(Math.max(left - x, 0, x - right), Math.max(top - y, 0, y - bottom));
    if (distance <= least) [best, least] = [mark, distance];
  }
  return best;
}

for (const chart of document.querySelectorAll("svg.chart")) {
  const marks = [...chart.querySelectorAll("[data-tip]")];
  if (marks.length === 0) continue;
  chart.tabIndex = 0;
  chart.onpointermove = chart.onpointerdown = (event) => point(nearest(marks, event));
  chart.onpointerleave = ({ pointerType }) => pointerType === "mouse" && point(null);
  chart.addEventListener("focus", () => chart.matches(":focus-visible") && point(marks[0]));
  chart.addEventListener("blur", () => marks.includes(current) && point(null));
  chart.onkeydown = (event) => {
    if (event.key === "Escape") point(null);
    if (!STEPS[event.key]) return;
    event.preventDefault();
    point(marks.at((marks.indexOf(current) + STEPS[event.key]) % marks.length));
  };
}
