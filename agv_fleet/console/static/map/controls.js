// The buttons and captions that lie over the map.

import { button, el } from "../dom.js";
import { refresh } from "../feeds.js";
import { state, update } from "../state.js";
import { camera } from "./camera.js";
import { use } from "./tools.js";

const LAYERS = {
  routes: "Routes",
  claims: "Claims",
  links: "Mesh links",
  pheromone: "Pheromone",
  congestion: "Congestion",
};
const LEGEND = ["idle", "fetching", "handling", "delivering", "paused", "stuck", "load"];

function layerButton([name, label]) {
  const toggle = () => {
    update({ layers: { ...state.layers, [name]: !state.layers[name] } });
    refresh();
  };
  return button(label, toggle, { "aria-pressed": state.layers[name] });
}

const tool = (label, d, onclick) =>
  button(el("svg", { viewBox: "0 0 16 16" }, el("path", { d })), onclick, { "aria-label": label, title: label });

function hint({ hint, otherwise: [label, act] = [] }) {
  const instead = () => {
    use(null);
    act();
  };
  const buttons = [
    label && button(label, instead, {}, "plain"),
    button("×", () => use(null), { "aria-label": "Stop choosing" }, "plain"),
  ];
  return el("div.row", { id: "hint" }, el("span", null, hint), buttons);
}

export const controls = () => [
  el(
    "div.row",
    { id: "layers", hidden: state.tool !== null || state.session.kind === "replay" },
    Object.entries(LAYERS).map(layerButton),
  ),
  el("div", { id: "zoom" }, [
    tool("Zoom in", "M3 8h10M8 3v10", () => camera.zoom(1.4)),
    tool("Zoom out", "M3 8h10", () => camera.zoom(1 / 1.4)),
    tool("Show it all", "M2 6V2h4M10 2h4v4M14 10v4h-4M6 14H2v-4", () => camera.fit(state.site.map, camera.angle)),
    tool("Turn the map", "M3 6a5.4 5.4 0 1 1 0 4M2.5 2v4h4", () =>
      camera.fit(state.site.map, camera.angle + Math.PI / 2),
    ),
  ]),
  el(
    "p.row",
    { id: "legend" },
    LEGEND.map((name) => el(`span.${name}`, null, el("i"), name)),
  ),
  state.tool && hint(state.tool),
];
