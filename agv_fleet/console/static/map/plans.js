// What changes with each report: loads, routes, claims, closures, and the layers.

import { condition } from "../format.js";
import { stationSize } from "./backdrop.js";
import { camera } from "./camera.js";
import { pixels } from "./pen.js";

const SLOWEST = 30; // s, the strongest trail on a lane
const namesFrom = (stations) => (stations.length > 40 ? 21 : 12); // px a metre
const JAM = 60; // s of waiting that is drawn at full strength

const middle = (path) => [0, 1].map((axis) => (path[0][axis] + path.at(-1)[axis]) / 2);

function congestion(pen, spots) {
  for (const { position, weight } of spots) {
    const strength = Math.min(weight / JAM, 1);
    for (const reach of [1, 0.6])
      pen.disc(position, reach * pixels(0.5 + 0.6 * strength, 6), { fill: "congestion", alpha: 0.35 * strength });
  }
}

function pheromone(pen, { slow_lanes, demand }) {
  const strongest = Math.max(...demand.map((spot) => spot.weight));
  for (const { position, weight } of demand)
    pen.disc(position, pixels(1.2, 10) * Math.sqrt(weight / strongest), { fill: "pheromone", alpha: 0.16 });
  for (const { path, delay } of slow_lanes) {
    pen.lines([path], {
      stroke: "pheromone",
      width: pixels(0.45, 4),
      alpha: 0.2 + (0.6 * delay) / SLOWEST,
      cap: "butt",
    });
  }
}

function plans(pen, { fleet, layers, robot: chosen }) {
  for (const robot of fleet.robots) {
    const [plan, stroke, isChosen] = [fleet.plans[robot.name], condition(robot), robot.name === chosen];
    if (plan?.claims && layers.claims) pen.lines(plan.claims, { stroke, width: pixels(0.4, 3), alpha: 0.25 });
    if (plan?.route && (layers.routes || isChosen))
      pen.lines(plan.route, { stroke, width: isChosen ? 3.5 : 1.6, alpha: isChosen ? 1 : 0.6 });
  }
}

function closures(pen, { closed, blocked }) {
  const width = pixels(0.25, 4);
  pen.lines(blocked, { stroke: "paused", width, dash: [3, 4], cap: "butt" });
  pen.lines(closed, { stroke: "critical", width, dash: [7, 4], cap: "butt" });
  for (const point of closed.map(middle)) {
    pen.disc(point, 9, { fill: "critical", stroke: "white", width: 2 });
    const [x, y] = camera.toScreen(point);
    pen.paint((context) => context.rect(x - 5, y - 1.5, 10, 3), { fill: "white" });
  }
}

// Names are left out where they would run into each other.
function stationNames(pen, stations) {
  const taken = [];
  for (const { name, position } of stations) {
    const [x, y] = camera.toScreen(position);
    if (x < -60 || y < -40 || x > camera.width + 60 || y > camera.height) continue;
    const half = pen.widthOf(name) / 2 + 1;
    if (taken.some((other) => Math.abs(other.x - x) < other.half + half && Math.abs(other.y - y) < 26)) continue;
    taken.push({ x, y, half });
    pen.text(name, position, { down: stationSize() / 2 + 10 });
  }
}

export function drawPlans(pen, state) {
  const { fleet, layers, site } = state;
  if (layers.congestion) congestion(pen, state.congestion);
  if (layers.pheromone) pheromone(pen, state.pheromone);
  plans(pen, state);
  closures(pen, fleet);
  if (camera.scale >= namesFrom(site.stations) || state.tool) stationNames(pen, site.stations);
  for (const { name, position } of site.stations.filter(({ name }) => Object.hasOwn(fleet.loads, name))) {
    pen.square(position, stationSize(), { fill: "load", stroke: "warning" });
    if (stationSize() > 10)
      pen.text(fleet.loads[name], position, { weight: 700, size: 10, fill: "ink", halo: false, down: 1 });
  }
  for (const { kind, state: news, position } of fleet.posts) {
    pen.disc(position, 5, { fill: "links", stroke: "white", width: 2 });
    pen.text(news ? `${kind}: ${news}` : kind, position, { down: 14, fill: "links" });
  }
  for (const box of state.simulation?.boxes ?? [])
    pen.square(box, pixels(0.7, 8), { fill: "#a16207", stroke: "#713f12", width: 2 });
  for (const person of state.replay?.people ?? []) pen.disc(person, pixels(0.25, 3), { fill: "pheromone" });
  for (const mark of state.tool?.marks ?? []) pen.disc(mark, stationSize() + 3, { stroke: "accent", width: 3 });
}
