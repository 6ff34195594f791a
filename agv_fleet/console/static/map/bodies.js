// What is drawn in every frame: the robots, and what joins them.

import { condition } from "../format.js";
import { camera } from "./camera.js";
import { poseOf } from "./motion.js";
import { pixels } from "./pen.js";

const NAMES_FROM = 15; // px a metre
const SHORTEST = 11; // px
const GHOSTS = ["silent", "left", "retired"];

function links(pen, links, places) {
  const drawn = links.filter(({ sender, receiver }) => places.has(sender) && places.has(receiver));
  for (const [least, most, alpha] of [
    [0, 0.5, 0.1],
    [0.5, 0.8, 0.2],
    [0.8, 2, 0.35],
  ]) {
    const band = drawn.filter(({ quality }) => least <= quality && quality < most);
    pen.lines(
      band.map(({ sender, receiver }) => [places.get(sender), places.get(receiver)]),
      { stroke: "links", alpha },
    );
  }
}

function body(pen, robot, { x, y, yaw }, vehicle) {
  const nose = Math.max(vehicle.length, SHORTEST / camera.scale) / 2;
  const side = (nose * vehicle.width) / vehicle.length;
  const [cos, sin] = [Math.cos(yaw), Math.sin(yaw)];
  const placed = (corners) => [
    [...corners, corners[0]].map(([ahead, left]) => [x + ahead * cos - left * sin, y + ahead * sin + left * cos]),
  ];
  const tone = condition(robot);
  const look = GHOSTS.includes(tone) ? { fill: "white", stroke: tone, width: 2 } : { fill: tone, stroke: "white" };
  pen.lines(
    placed([
      [-nose, -side],
      [0.55 * nose, -side],
      [1.1 * nose, 0],
      [0.55 * nose, side],
      [-nose, side],
    ]),
    look,
  );
  const [back, front, half] = [-0.7 * nose, 0.2 * nose, 0.62 * side];
  if (robot.loaded)
    pen.lines(
      placed([
        [back, -half],
        [front, -half],
        [front, half],
        [back, half],
      ]),
      { fill: "load" },
    );
}

export function drawBodies(pen, state, now) {
  const { vehicle } = state.site;
  const robots = state.fleet.robots.filter((robot) => robot.mode !== "retired" || !GHOSTS.includes(robot.state));
  const poses = new Map(robots.map(({ name }) => [name, poseOf(name, now)]));
  const places = new Map([...poses].map(([name, { x, y }]) => [name, [x, y]]));
  const radius = pixels(vehicle.length, SHORTEST) * 0.8;
  if (state.layers.links)
    links(pen, state.links, new Map([...places, ...state.fleet.posts.map((post) => [post.name, post.position])]));
  if (places.has(state.robot))
    pen.disc(places.get(state.robot), radius + 4, { fill: "#2563eb22", stroke: "accent", width: 2 });
  for (const robot of robots) {
    const isAmiss = ["stuck", "silent"].includes(condition(robot));
    if (isAmiss) pen.disc(places.get(robot.name), radius + 1, { stroke: "critical", width: 1.5, dash: [4, 4] });
    const isNamed = camera.scale >= NAMES_FROM || robot.name === state.robot;
    if (isNamed) pen.tag(robot.name, places.get(robot.name), -radius - 5, isAmiss ? "critical" : "#334155");
  }
  for (const robot of robots) body(pen, robot, poses.get(robot.name), vehicle);
}
