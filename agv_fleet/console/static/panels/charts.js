import { button, el } from "../dom.js";
import { refresh } from "../feeds.js";
import { duration } from "../format.js";
import { state, update } from "../state.js";

const WINDOWS = [900, 3600, 8 * 3600, 24 * 3600]; // s
const CHARTS = [
  { key: "throughput", title: "Throughput", tone: "fetching", text: (rate) => `${Math.round(rate)}/h` },
  { key: "service_time", title: "Service time", tone: "handling", text: duration },
  { key: "utilisation", title: "Utilisation", tone: "good", text: (share) => `${Math.round(100 * share)}%`, top: 1 },
];

function nextWindow() {
  update({ window: WINDOWS[(WINDOWS.indexOf(state.window) + 1) % WINDOWS.length] });
  refresh();
}

function chart({ key, title, tone, text, top }) {
  const all = state.statistics;
  const points = all.filter((point) => point[key] !== null);
  const span = all.length > 1 ? all.at(-1).time - all[0].time : 1;
  const highest = Math.max(0, ...points.map((point) => point[key]));
  const corners = points.map((point) => [
    (100 * (point.time - all[0].time)) / span,
    100 - (95 * point[key]) / (top ?? (highest || 1)),
  ]);
  const latest = all.at(-1)?.[key] ?? null;
  return el(`figure.${tone}`, null, [
    el("figcaption.row", null, el("span.soft", null, title), el("b.push", null, latest === null ? "–" : text(latest))),
    el(
      "svg",
      { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": true },
      corners.length > 1 && [
        el("path.area", { d: `M${corners.join("L")}V100H${corners[0][0]}Z` }),
        el("path.line", { d: `M${corners.join("L")}` }),
      ],
    ),
    el("p.row", null, [
      button(`Last ${duration(state.window)}`, nextWindow, { title: "Show another span" }, "link"),
      el("small.push", null, `peak ${text(highest)}`),
    ]),
  ]);
}

export const charts = () => CHARTS.map(chart);
