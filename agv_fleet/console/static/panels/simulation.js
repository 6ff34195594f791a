// The buttons that act on a simulated world or a replay, and not on the fleet.

import { changeWorld } from "../actions.js";
import { button, el, select } from "../dom.js";
import { clock } from "../format.js";
import { boxTool, powerTool, use } from "../map/tools.js";
import { state } from "../state.js";

const SPEEDS = [0.5, 1, 2, 5, 10, 20];

function speedChoice(speeds, speed) {
  const onchange = (event) => changeWorld({ speed: Number(event.target.value) });
  const all = [...new Set([...speeds, speed])].sort((a, b) => a - b);
  return select({ "aria-label": "Speed", onchange }, all, speed, (value) => (value ? `${value}× speed` : "Paused"));
}

function westernHalf() {
  const robots = [...state.fleet.robots].sort((a, b) => a.pose.x - b.pose.x);
  return robots.slice(0, Math.ceil(robots.length / 2)).map((robot) => robot.name);
}

function sandbox({ speed, random_orders, switched_off, cut_off, boxes }) {
  const isSplit = cut_off.length > 0;
  const isBroken = isSplit || switched_off.length > 0 || boxes.length > 0;
  return [
    speedChoice(SPEEDS, speed),
    button("Random orders", () => changeWorld({ random_orders: !random_orders }), { "aria-pressed": random_orders }),
    el("small.push", null, "Break it"),
    button("Switch a robot off", () => use(powerTool)),
    button("Split the radio", () => changeWorld({ cut_off: isSplit ? [] : westernHalf() }), {
      "aria-pressed": isSplit,
    }),
    button("Drop a box", () => use(boxTool)),
    button("Mend all", () => changeWorld({ switched_off: [], cut_off: [], boxes: [] }), { disabled: !isBroken }),
  ];
}

function player({ time, speed, duration }) {
  const onchange = (event) => changeWorld({ time: Number(event.target.value) });
  return [
    speedChoice([0, ...SPEEDS], speed),
    el("input", { type: "range", "aria-label": "Time", max: Math.ceil(duration), value: Math.round(time), onchange }),
    el("small", null, `${clock(time)} of ${clock(duration)}`),
  ];
}

export function simulation() {
  const buttons = (state.simulation && sandbox(state.simulation)) || (state.replay && player(state.replay));
  return state.session.right === "operate" && buttons && el("div.row", null, buttons);
}
