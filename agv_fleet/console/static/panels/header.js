import { setAlarm } from "../actions.js";
import { button, el } from "../dom.js";
import { clock, condition } from "../format.js";
import { laneTool, orderTool, use } from "../map/tools.js";
import { mayOperate, state } from "../state.js";

const KINDS = { fleet: "Live", simulation: "Simulation", replay: "Replay" };
const IN_SERVICE = ["idle", "fetching", "handling", "delivering"];

const figure = (number, label) => el("span", null, el("b", null, number), ` ${label}`);

export function header() {
  const { robots, orders, time, alarm } = state.fleet;
  const { kind, right } = state.session;
  const running = robots.filter((robot) => IN_SERVICE.includes(condition(robot))).length;
  const badges = [kind === "fleet" ? KINDS[kind] : `${KINDS[kind]} ${clock(time)}`, right === "view" && "View only"];
  return [
    el(
      "h1",
      null,
      el("img", { src: "/static/icon.svg", alt: "" }),
      el("span", null, "agv_fleet"),
      badges.map((it) => it && el("small", null, it)),
    ),
    el("p", { id: "summary" }, [
      figure(`${running}/${robots.length}`, "running"),
      figure(orders.open, "waiting"),
      figure(orders.awarded + orders.carried, "under way"),
      figure(orders.delivered, "delivered"),
    ]),
    mayOperate() &&
      el("div.row.push", null, [
        button("New order", () => use(orderTool()), {}, "primary"),
        button("Close a lane", () => use(laneTool)),
        button("Fire alarm", () => setAlarm(true), { disabled: alarm }, "danger"),
      ]),
  ];
}

export function banner() {
  if (state.isOffline)
    return "No answer from this console. What you see is out of date, and the fleet carries on without it.";
  return (
    state.fleet.alarm && [
      "Fire alarm: every robot is sent to parking.",
      mayOperate() && button("All clear", () => setAlarm(false)),
    ]
  );
}
