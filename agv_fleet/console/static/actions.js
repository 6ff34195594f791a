// All that an operator can do, each through the API.

import { Refusal, request } from "./api.js";
import { ask, field, toast } from "./dialogs.js";
import { el, select } from "./dom.js";
import { refresh } from "./feeds.js";
import { state, update } from "./state.js";

const LOADS = {
  return: "Take it back to its pickup",
  finish: "Deliver it after all",
  divert: "Take it to another station",
};
const RESOLUTIONS = {
  delivered: "It is at its destination",
  again: "It is at its pickup: carry it again",
  cancelled: "It is dealt with: cancel the order",
};

async function send(method, path, body) {
  try {
    return await request(method, path, { body });
  } catch (error) {
    toast(
      error instanceof Refusal ? error.message : "No answer from the console. It may or may not have been done.",
      "critical",
    );
    return null;
  } finally {
    refresh();
  }
}

async function command(path, body) {
  const given = await send("PUT", path, body);
  if (given) update({ latestCommand: given.id });
}

export const loadStations = () => state.site.stations.filter((station) => station.kind === "load");
const stationField = (label, name, chosen) =>
  field(
    label,
    select(
      { name },
      loadStations().map((it) => it.name),
      chosen,
    ),
  );
const choice = (name, labels) => select({ name }, Object.keys(labels), null, (key) => labels[key]);

export function showOrder(id) {
  update({ tab: "orders", order: id });
  refresh();
}

export async function createOrder(pickup, dropoff) {
  const id = [...crypto.getRandomValues(new Uint8Array(4))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
  const fields = [
    stationField("From", "pickup", pickup),
    stationField("To", "dropoff", dropoff),
    field("Priority, from 0 to 9", el("input", { name: "priority", type: "number", min: 0, max: 9, value: 0 })),
    field("Id", el("input", { name: "id", value: `web-${id}`, required: true })),
  ];
  const order = await ask({ title: "New order", fields, confirm: "Create order" });
  if (order && (await send("POST", ["orders"], { ...order, priority: Number(order.priority) }))) showOrder(order.id);
}

export async function uploadOrders() {
  const text = "A CSV file with the columns id, pickup and dropoff. If any row is refused, no order is given.";
  const fields = [field("File", el("input", { name: "file", type: "file", accept: ".csv,.txt,.tsv", required: true }))];
  const form = await ask({ title: "Upload orders", text, fields, confirm: "Upload" });
  const answer = form && (await send("POST", ["order-lists"], form.file));
  if (answer) toast(`Orders accepted: ${answer.accepted.length}`);
}

export async function exportOrders() {
  const table = await send("GET", ["orders.csv"]);
  if (table) el("a", { href: URL.createObjectURL(table), download: "orders.csv" }).click();
}

export const setPriority = ({ id }, priority) => send("PATCH", ["orders", id], { priority });

export const acknowledge = (id) => send("POST", ["orders", id, "acknowledge"]);

export async function cancelOrder({ id }) {
  const destination = stationField("Station", "station");
  const load = choice("load", LOADS);
  load.onchange = () => (destination.hidden = load.value !== "divert");
  load.onchange();
  const fields = [field("If the load is aboard", load), destination];
  const form = await ask({ title: `Cancel ${id}?`, fields, confirm: "Cancel order", style: "danger" });
  if (form) await send("POST", ["orders", id, "cancel"], form.load === "divert" ? form : { load: form.load });
}

export async function resolveOrder({ id }) {
  const fields = [field("Where is the load?", choice("resolution", RESOLUTIONS))];
  const form = await ask({ title: `Resolve ${id}`, text: "Go and look first.", fields, confirm: "Resolve" });
  if (form) await send("POST", ["orders", id, "resolve"], form);
}

export async function forceOrder({ id }) {
  const text = "Do this only if its witnesses are gone for good. If they are only cut off, it may be served twice.";
  if (await ask({ title: `Force ${id}?`, text, confirm: "Force", style: "danger" }))
    await send("POST", ["orders", id, "force"]);
}

// With no name, every robot.
export async function setMode(mode, name) {
  const text =
    "The others will drive through the place of a retired robot that is silent. Take it off the floor first.";
  const question = { title: `Retire ${name ?? "every robot"}?`, text, confirm: "Retire", style: "danger" };
  if (mode !== "retired" || (await ask(question))) await command(name ? ["robots", name, "mode"] : ["mode"], { mode });
}

export async function setPose(name, { x, y, yaw }) {
  const text = `It stands at (${x.toFixed(2)}, ${y.toFixed(2)}), facing ${Math.round((yaw * 180) / Math.PI)}°.`;
  if (await ask({ title: `Set the pose of ${name}?`, text, confirm: "Set pose" })) {
    await command(["robots", name, "pose"], { x, y, yaw });
  }
}

export const setLane = (ends, closed) => command(["lanes", ...ends], { closed });

export async function setAlarm(raised) {
  const question = raised
    ? {
        title: "Raise the fire alarm?",
        text: "Every robot that is not paused goes to parking, with its load.",
        confirm: "Raise alarm",
      }
    : { title: "Give the all-clear?", text: "The robots go back to work.", confirm: "All clear" };
  if (await ask({ ...question, style: raised ? "danger" : "primary" })) await command(["alarm"], { raised });
}

// Of the simulation or the replay.
export async function changeWorld(changes) {
  const world = await send("PATCH", [state.session.kind], changes);
  if (world) update({ [state.session.kind]: world });
}

const toggled = (things, thing) => (things.includes(thing) ? things.filter((it) => it !== thing) : [...things, thing]);
export const togglePower = (name) => changeWorld({ switched_off: toggled(state.simulation.switched_off, name) });
export const toggleBox = (box) => changeWorld({ boxes: toggled(state.simulation.boxes, box) });
