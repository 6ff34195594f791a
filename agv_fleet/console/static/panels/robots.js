import { setMode, showOrder, togglePower } from "../actions.js";
import { button, el, pill } from "../dom.js";
import { condition, duration } from "../format.js";
import { poseTool, use } from "../map/tools.js";
import { mayOperate, state, update } from "../state.js";
import { facts, item, list } from "./items.js";

const VERBS = { paused: "Pause", draining: "Drain", working: "Resume", retired: "Retire" };

const modeButtons = (robot) =>
  Object.entries(VERBS).map(([mode, verb]) =>
    button(verb, () => setMode(mode, robot?.name), {
      disabled: robot?.mode === mode,
      "aria-label": `${verb} ${robot?.name ?? "all"}`,
    }),
  );

function doing({ state, order, trouble, waits_for, age }) {
  if (state === "silent" || state === "left") return `Last heard ${duration(age)} ago`;
  if (trouble) return `Held up: ${trouble}`;
  return [order ?? "No order", waits_for.length && `waits for ${waits_for.join(", ")}`].filter(Boolean).join(" · ");
}

function heading(robot) {
  const { name, mode, charge, localisation, level } = robot;
  return [
    el("b", null, name),
    pill(condition(robot)),
    mode !== "working" && mode !== condition(robot) && pill(mode),
    localisation === "lost" && pill("lost", "critical"),
    level !== "normal" && pill(level, "warning"),
    charge !== null &&
      el("small.row.push", null, el("meter", { max: 100, low: 25, optimum: 100, value: charge }), `${charge}%`),
  ];
}

function details(robot) {
  const { name, pose, order } = robot;
  const isOff = state.simulation?.switched_off.includes(name);
  const isHeard = state.session.kind !== "replay";
  return [
    facts({
      Order: order && button(order, () => showOrder(order), {}, "link"),
      Load: robot.loaded ? "aboard" : "none",
      Position: `${pose.x.toFixed(2)}, ${pose.y.toFixed(2)} m, facing ${Math.round((pose.yaw * 180) / Math.PI)}°`,
      ...(isHeard && {
        Battery: robot.charge === null ? "not reported" : `${robot.charge}%`,
        Localisation: robot.localisation,
        Degradation: robot.level === "normal" ? "none" : robot.level,
        "Waits for": robot.waits_for.join(", ") || "nobody",
        "Age of data": `${robot.age.toFixed(1)} s`,
      }),
    }),
    mayOperate() &&
      el("div.row", null, [
        modeButtons(robot),
        button("Set pose", () => use(poseTool(name))),
        state.simulation && button(isOff ? "Switch on" : "Switch off", () => togglePower(name)),
      ]),
  ];
}

function line(robot) {
  const isChosen = state.robot === robot.name;
  const choose = () => update({ robot: isChosen ? null : robot.name });
  return item(robot.name, {
    isChosen,
    choose,
    heading: heading(robot),
    note: doing(robot),
    details: () => details(robot),
  });
}

export const robots = () => [
  mayOperate() && el("div.row.toolbar", null, el("small", null, "All"), modeButtons()),
  list(state.fleet.robots.map(line), "No robot has been heard yet."),
];
