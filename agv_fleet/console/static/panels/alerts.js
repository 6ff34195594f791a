import { acknowledge, showOrder } from "../actions.js";
import { button, el } from "../dom.js";
import { mayOperate, state, update } from "../state.js";
import { list } from "./items.js";

const line = ({ id, severity, text, action, robot, order }) =>
  el(`li.item.note.${severity}`, { "data-key": id }, [
    el("b", null, text),
    el("p.soft", null, action),
    el("p.row", null, [
      robot && button(`Show ${robot}`, () => update({ tab: "robots", robot }), {}, "link"),
      order && button(`Show ${order}`, () => showOrder(order), {}, "link"),
      id.startsWith("twin/") && mayOperate() && button("Acknowledge", () => acknowledge(order), {}, "push"),
    ]),
  ]);

export const alerts = () => list(state.alerts.map(line), "Nothing needs you.");
