// Keeping the state up to date. Each feed asks again only once it has its answer, so a slow link builds up no queue.

import { get, request } from "./api.js";
import { state, update } from "./state.js";

export const FILTERS = {
  Unfinished: ["open", "awarded", "carried", "attention"],
  Attention: ["attention"],
  Ended: ["delivered", "cancelled"],
};

async function fleet() {
  const fleet = await get("fleet").catch(() => null);
  if (!fleet) return { isOffline: true };
  if (fleet.site === state.site?.digest) return { fleet, isOffline: false };
  const picture = await createImageBitmap(await get("site", "map.png"));
  return { fleet, isOffline: false, picture, site: await get("site") };
}

async function orders() {
  const { filter, cursors } = state;
  const query = [...FILTERS[filter].map((name) => ["state", name]), ["newest_first", filter === "Ended"]];
  const orders = await request("GET", ["orders"], {
    query: [...query, ...cursors.slice(-1).map((it) => ["cursor", it])],
  });
  return filter === state.filter && cursors === state.cursors ? { orders } : {};
}

const simply =
  (name, ...path) =>
  async () => ({ [name]: await get(...path) });
const statistics = async () => ({
  statistics: await request("GET", ["statistics"], { query: { window: state.window } }),
});
const chosenOrder = async () => ({ chosenOrder: await get("orders", state.order) });
const always = () => true;

// What to ask, every how many ms, and while what holds.
const FEEDS = [
  [fleet, 200, always],
  [simply("alerts", "alerts"), 1000, always],
  [simply("commands", "commands"), 1000, always],
  [statistics, 2000, always],
  [orders, 1000, () => state.tab === "orders"],
  [chosenOrder, 1000, () => state.tab === "orders" && state.order !== null && state.session.kind !== "replay"],
  [simply("simulation", "simulation"), 1000, () => state.session.kind === "simulation"],
  [simply("replay", "replay"), 200, () => state.session.kind === "replay"],
  ...["links", "pheromone", "congestion"].map((name) => [simply(name, "layers", name), 2000, () => state.layers[name]]),
];

const sleepers = new Map();

export function refresh() {
  for (const wake of sleepers.values()) wake();
}

async function follow(ask, period, isWanted) {
  for (;;) {
    const mayAsk = !document.hidden && isWanted() && (ask === fleet || !state.isOffline);
    const changes = mayAsk && (await ask().catch(() => null));
    if (changes) update(changes);
    await new Promise((wake) => {
      sleepers.set(ask, wake);
      setTimeout(wake, period);
    });
  }
}

export function startFeeds() {
  for (const feed of FEEDS) follow(...feed);
}
