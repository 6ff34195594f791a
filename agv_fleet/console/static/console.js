import { Floor } from "./floor.js";

const POLL_PERIOD = 100; // ms
const GOLDEN_ANGLE = 222.5;

const colours = new Map();
function colourOf(name) {
  if (!colours.has(name)) colours.set(name, `hsl(${(209 + GOLDEN_ANGLE * colours.size) % 360} 65% 50%)`);
  return colours.get(name);
}

const get = async (path) => (await fetch(path)).json();

function tableRow(cells, colour = "") {
  const row = document.createElement("tr");
  row.style.setProperty("--colour", colour);
  for (const text of cells) row.insertCell().textContent = text ?? "";
  return row;
}

function orderRows({ id, pickup, dropoff, state, why }) {
  const explanation = tableRow([why]);
  explanation.className = "why";
  explanation.cells[0].colSpan = 4;
  return [tableRow([id, pickup, dropoff, state]), explanation];
}

const named = ({ name, charge }) => (charge === null ? name : `${name} ${charge}%`);

function doing({ activity, trouble, waits_for }) {
  if (trouble) return `${activity}: ${trouble}`;
  return waits_for.length ? `${activity}, waits for ${waits_for.join(", ")}` : activity;
}

function showTables({ time, robots, orders, unfinished, delivered }) {
  const clock = new Date(1000 * time).toISOString().slice(11, 19);
  summary.textContent = `${robots.length} robots · ${delivered} delivered · ${unfinished} unfinished · ${clock}`;
  const robotRows = robots.map((robot) => tableRow([named(robot), doing(robot), robot.order], colourOf(robot.name)));
  document.getElementById("robots").replaceChildren(...robotRows);
  document.getElementById("orders").replaceChildren(...orders.flatMap(orderRows));
}

const summary = document.getElementById("summary");
const floor = new Floor(document.getElementById("floor"), await get("/api/site"));
for (;;) {
  const fleet = await get("/api/fleet").catch(() => null);
  if (fleet) {
    floor.show(fleet, colourOf);
    showTables(fleet);
  } else {
    summary.textContent = "No answer from this page's peer. What you see is out of date.";
  }
  await new Promise((resolve) => setTimeout(resolve, POLL_PERIOD));
}
