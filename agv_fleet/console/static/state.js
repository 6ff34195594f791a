// All that the page knows. Whoever shows any of it listens here.

export const state = {
  session: null,
  site: null,
  picture: null,
  fleet: null,
  isOffline: false,
  alerts: [],
  commands: [],
  statistics: [],
  orders: { orders: [], next: null },
  simulation: null,
  replay: null,
  links: [],
  pheromone: { slow_lanes: [], demand: [] },
  congestion: [],

  tab: "robots",
  robot: null, // the name of the one that is chosen
  order: null, // likewise
  chosenOrder: null,
  filter: "Unfinished",
  cursors: [], // of the pages of orders so far
  window: 900,
  layers: { routes: true, claims: true, links: false, pheromone: false, congestion: false },
  tool: null, // what a click on the map does
  latestCommand: null, // the id of the last that this page gave
};

const listeners = [];

export const mayOperate = () => state.session.right === "operate" && state.session.kind !== "replay";

export const listen = (listener) => listeners.push(listener);

export function update(changes) {
  Object.assign(state, changes);
  for (const listener of listeners) listener(changes);
}
