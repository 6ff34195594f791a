// The parts that the lists share.

import { button, el } from "../dom.js";

// A line of a list. It opens to show its details when it is the chosen one.
export function item(key, { isChosen, choose, heading, note, details }) {
  const summary = [el("span.row", null, heading), note && el("small", null, note)];
  return el(`li.item.${isChosen ? "chosen" : ""}`, { "data-key": key }, [
    button(summary, choose, { "aria-expanded": isChosen }, "summary"),
    isChosen && el("div.details", null, details()),
  ]);
}

export const list = (items, ifEmpty) => (items.length ? el("ul", null, items) : el("p.empty", null, ifEmpty));

export const facts = (values) =>
  el(
    "dl",
    null,
    Object.entries(values).map(([name, value]) => value && [el("dt", null, name), el("dd", null, value)]),
  );
