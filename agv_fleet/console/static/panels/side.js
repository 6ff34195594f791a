import { button, el, pill } from "../dom.js";
import { refresh } from "../feeds.js";
import { sentence } from "../format.js";
import { state, update } from "../state.js";
import { alerts } from "./alerts.js";
import { commands, latestCommand } from "./commands.js";
import { orders } from "./orders.js";
import { robots } from "./robots.js";

const PANELS = { robots, orders, alerts, commands };

function tab(name) {
  const count = name === "alerts" && state.alerts.length > 0 && pill(state.alerts.length, state.alerts[0].severity);
  const choose = () => {
    update({ tab: name });
    refresh();
  };
  return button([sentence(name), count], choose, { role: "tab", "aria-selected": state.tab === name });
}

export function side() {
  const names = state.session.kind === "replay" ? ["robots", "orders"] : Object.keys(PANELS);
  return [
    el("div", { role: "tablist" }, names.map(tab)),
    el("div", { role: "tabpanel", "data-key": state.tab }, PANELS[state.tab]()),
    state.tab !== "commands" && latestCommand(),
  ];
}
