"use strict";

// Names and notes come from users and solvers, so they only ever become text nodes.

const PAGE_ROWS = 100;
const SVG = "http://www.w3.org/2000/svg";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const tasks = data.tasks.map(([name, label, disputed, runs]) => ({
  name,
  label: label ?? "",
  disputed,
  runs: runs.map((run) => run && { grade: run[0], answer: run[1], evidence: run[2], seconds: run[3], note: run[4] }),
}));

const isSolved = (run) => run?.grade === "solved";
const time = (seconds) => (seconds < 0.9995 ? `${(seconds * 1000).toFixed(0)} ms` : `${seconds.toFixed(2)} s`);

function describe(run) {
  if (!run) return "not run";
  const answer = run.evidence === "unconfirmed" ? `${run.answer} (unconfirmed)` : run.answer;
  if (run.grade === "wrong") return `wrong: ${answer}`;
  return isSolved(run) ? `${answer}, ${time(run.seconds)}` : answer;
}

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function offer(id, names) {
  byId(id).append(...names.map((name, position) => new Option(name, position)));
}

// The table of tasks. Only one page of it is in the document at a time.

const graded = (grade) => (run) => run?.grade === grade;
const KINDS = {
  "all tasks": () => true,
  solved: isSolved,
  "not solved": (run) => !isSolved(run),
  "solved uniquely": (run, task) => isSolved(run) && task.runs.filter(isSolved).length === 1,
  unconfirmed: (run) => run?.evidence === "unconfirmed",
  wrong: graded("wrong"),
  disagreements: (_, task) => task.disputed,
  "time-outs": graded("timeout"),
  "out of memory": graded("memout"),
  errors: graded("error"),
  unknown: graded("unknown"),
};
const UNSOLVED = ["unknown", "timeout", "memout", "error", "wrong", "unsupported", undefined];
const view = { sorted: tasks, shown: tasks, page: 0 };

function sortBy(column, header) {
  const ascending = header.ariaSort !== "ascending";
  for (const other of header.parentElement.children) other.ariaSort = null;
  header.ariaSort = ascending ? "ascending" : "descending";
  const speed = (run) => (isSolved(run) ? run.seconds : 1e9 + UNSOLVED.indexOf(run?.grade));
  const key = [(task) => task.name, (task) => task.label][column] ?? ((task) => speed(task.runs[column - 2]));
  const keyed = tasks.map((task) => [key(task), task]);
  keyed.sort(([a], [b]) => (ascending ? 1 : -1) * ((a > b) - (a < b)));
  view.sorted = keyed.map(([, task]) => task);
  filter();
}

function filter() {
  const wanted = byId("search").value.toLowerCase();
  const test = Object.values(KINDS)[byId("kind").value];
  const whose = byId("whose").value - 1;
  const passes = (task) => (whose < 0 ? task.runs : [task.runs[whose]]).some((run) => test(run, task));
  view.shown = view.sorted.filter((task) => task.name.toLowerCase().includes(wanted) && passes(task));
  turnTo(0);
}

function turnTo(page) {
  view.page = page;
  const first = page * PAGE_ROWS;
  const rows = view.shown.slice(first, first + PAGE_ROWS).map((task) => {
    const row = document.createElement("tr");
    row.append(element("td", task.name), element("td", task.label));
    for (const run of task.runs) {
      const cell = row.appendChild(element("td", describe(run), run?.grade));
      if (run?.note) cell.append(element("small", run.note));
    }
    return row;
  });
  byId("tasks").tBodies[0].replaceChildren(...rows);
  const last = first + rows.length;
  byId("count").textContent = rows.length ? `${first + 1}–${last} of ${view.shown.length}` : "No tasks";
  byId("previous").disabled = page === 0;
  byId("next").disabled = last >= view.shown.length;
}

function setUpTable() {
  ["task", "label", ...data.backends].forEach((title, column) => {
    const header = byId("tasks").tHead.rows[0].appendChild(document.createElement("th"));
    header.appendChild(element("button", title)).onclick = () => sortBy(column, header);
  });
  offer("kind", Object.keys(KINDS));
  offer("whose", ["any back end", ...data.backends]);
  for (const id of ["search", "kind", "whose"]) byId(id).oninput = filter;
  byId("previous").onclick = () => turnTo(view.page - 1);
  byId("next").onclick = () => turnTo(view.page + 1);
  filter();
}

// The scatter plot. Its frame is drawn already, and its key has the markers to copy.

const scatter = byId("scatter").firstElementChild;
const axisTitles = ["across", "up"].map((word) => [...scatter.querySelectorAll("text")].find((text) => text.textContent.trim() === word));
const markers = [...scatter.querySelectorAll("polygon")].map((shape) => {
  const mean = (axis) => [...shape.points].reduce((sum, corner) => sum + corner[axis], 0) / shape.points.length;
  return { shape, corners: [...shape.points].map(({ x, y }) => [x - mean("x"), y - mean("y")].map(Math.round)) };
});
const layer = scatter.appendChild(document.createElementNS(SVG, "g"));
const chosenPair = () => ["across", "up"].map((id) => Number(byId(id).value));
let points = [];

function place(run, axis) {
  const { times: [floor, unsolved], corners: [low, high] } = data.axes;
  const share = isSolved(run) ? Math.log(Math.max(run.seconds, floor) / floor) / Math.log(unsolved / floor) : 1;
  return Math.round(low[axis] + Math.min(share, 1) * (high[axis] - low[axis]));
}

function marker({ x, y, kind }) {
  const shape = markers[kind].shape.cloneNode();
  shape.setAttribute("points", markers[kind].corners.map(([dx, dy]) => [x + dx, y + dy]).join(" "));
  // Unlike `opacity`, this needs no layer for each point.
  shape.setAttribute("fill-opacity", shape.getAttribute("opacity"));
  shape.removeAttribute("opacity");
  return shape;
}

function drawScatter() {
  const pair = chosenPair();
  axisTitles.forEach((title, axis) => (title.textContent = `${data.backends[pair[axis]]} (s)`));
  const { grid } = data.axes;
  const distinct = new Map();
  for (const task of tasks) {
    const runs = pair.map((column) => task.runs[column]);
    const answer = runs.find(isSolved)?.answer;
    if (!answer || runs.some((run) => !run || run.grade === "unsupported")) continue;
    const [x, y] = runs.map(place);
    const kind = answer === "proved" || answer === "sat" ? 0 : 1;
    distinct.set(`${Math.floor(x / grid)} ${Math.floor(y / grid)} ${kind}`, { x, y, kind, task });
  }
  points = [...distinct.values()];
  const drawn = document.createDocumentFragment();
  for (const point of points) drawn.append(marker(point));
  layer.replaceChildren(drawn);
  pointAt(null);
}

function nearest(event) {
  const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(scatter.getScreenCTM().inverse());
  let [found, reach] = [null, scatter.viewBox.baseVal.width / 50];
  for (const point of points) {
    const distance = Math.hypot(point.x - at.x, point.y - at.y);
    if (distance < reach) [found, reach] = [point.task, distance];
  }
  return found;
}

function pointAt(task) {
  const runs = task && chosenPair().map((column) => `${data.backends[column]}: ${describe(task.runs[column])}`);
  byId("pointed").textContent = task
    ? [task.name, ...runs].join(" · ")
    : "Point at a task to name it. The dotted lines mark a factor of ten.";
}

function setUpScatter() {
  for (const id of ["across", "up"]) {
    offer(id, data.backends);
    byId(id).oninput = drawScatter;
  }
  byId("pair").hidden = data.backends.length < 2;
  if (byId("pair").hidden) return;
  byId("up").value = 1;
  scatter.onmousemove = (event) => pointAt(nearest(event));
  drawScatter();
}

function save(name) {
  const svg = new XMLSerializer().serializeToString(byId(name).firstElementChild);
  const href = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
  Object.assign(document.createElement("a"), { href, download: `${name}.svg` }).click();
}

setUpTable();
setUpScatter();
for (const button of document.querySelectorAll("[data-save]")) button.onclick = () => save(button.dataset.save);
