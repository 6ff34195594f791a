import { cancelOrder, exportOrders, forceOrder, resolveOrder, setPriority, uploadOrders } from "../actions.js";
import { button, el, pill, select } from "../dom.js";
import { FILTERS, refresh } from "../feeds.js";
import { duration, sentence } from "../format.js";
import { mayOperate, state, update } from "../state.js";
import { facts, item, list } from "./items.js";

const PRIORITIES = [...Array(10).keys()];

function change(changes) {
  update(changes);
  refresh();
}

const isWaiting = (order) => ["open", "attention"].includes(order.state);

const happening = ({ event, at, detail }) =>
  el("li", null, el("span", null, sentence(event), detail && `: ${detail}`, el("small", null, ` · ${duration(at)}`)));

function operations(order) {
  const onchange = (event) => setPriority(order, Number(event.target.value));
  const lacksWitnesses = order.state === "open" && state.alerts.some((alert) => alert.id === "witnesses");
  return el("div.row", null, [
    order.state === "attention" && button("Resolve", () => resolveOrder(order), {}, "primary"),
    select({ "aria-label": "Priority", onchange }, PRIORITIES, order.priority, (number) => `Priority ${number}`),
    button("Cancel", () => cancelOrder(order)),
    lacksWitnesses && button("Force", () => forceOrder(order)),
  ]);
}

function details(order) {
  if (order.compacted) return el("p.soft", null, "It ended long ago, and only its state is kept.");
  return [
    facts({
      Robot: order.robot && button(order.robot, () => update({ tab: "robots", robot: order.robot }), {}, "link"),
      Why: !isWaiting(order) && order.why !== order.state && order.why,
      Earliest: order.earliest > 0 && `after ${duration(order.earliest)}`,
      Due: order.due !== null && `within ${duration(order.due)}`,
      Weight: order.weight > 0 && `${order.weight} kg`,
      Needs: order.needs.join(", "),
      Conflict: order.conflict,
    }),
    el("ol.history", null, order.history.map(happening)),
    mayOperate() && FILTERS.Unfinished.includes(order.state) && operations(order),
  ];
}

function line(order) {
  const isChosen = state.order === order.id;
  const isUnfinished = FILTERS.Unfinished.includes(order.state);
  return item(order.id, {
    isChosen,
    choose: () => update({ order: isChosen ? null : order.id, chosenOrder: order, robot: order.robot ?? null }),
    heading: [
      el("b", null, order.id),
      pill(order.state),
      order.cancelling && pill("being cancelled", "warning"),
      order.priority > 0 && pill(`priority ${order.priority}`, "open"),
      isUnfinished && el("small.push", null, duration(order.age)),
    ],
    note: !order.compacted && [
      el("span.way", null, `${order.pickup} → ${order.dropoff}`),
      isWaiting(order) ? order.why : order.robot,
    ],
    details: () => details(order),
  });
}

export function orders() {
  const { orders: page, cursors, filter, chosenOrder } = state;
  // The chosen one stays in sight when it leaves this list.
  const isApart = chosenOrder?.id === state.order && !page.orders.some((order) => order.id === state.order);
  return [
    el("div.row.toolbar", null, [
      select(
        { "aria-label": "Show", onchange: (event) => change({ filter: event.target.value, cursors: [] }) },
        Object.keys(FILTERS),
        filter,
      ),
      el("span.push"),
      mayOperate() && button("Upload", uploadOrders),
      button("Export", exportOrders),
    ]),
    list(
      [...(isApart && state.session.kind !== "replay" ? [chosenOrder] : []), ...page.orders].map(line),
      "There are no such orders.",
    ),
    (page.next || cursors.length > 0) &&
      el("div.row.toolbar", null, [
        button("Previous", () => change({ cursors: cursors.slice(0, -1) }), { disabled: !cursors.length }),
        button("Next", () => change({ cursors: [...cursors, page.next] }), { disabled: !page.next }, "push"),
      ]),
  ];
}
