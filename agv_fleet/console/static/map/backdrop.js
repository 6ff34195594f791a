// What never moves: the walls, the lanes and the stations.

import { camera } from "./camera.js";
import { pixels } from "./pen.js";

const DETAIL_FROM = 12; // px a metre
const SIGNS = { parking: "P", charger: "C" };

export const stationSize = () => Math.min(pixels(0.55, 5), 26);

function walls({ context }, { size: [across, up], origin }, picture) {
  context.save();
  context.transform(...camera.matrix);
  context.translate(origin.x, origin.y);
  context.rotate(origin.yaw);
  context.scale(1, -1);
  context.imageSmoothingQuality = "high";
  context.drawImage(picture, 0, -up, across, up);
  context.restore();
}

function arrowhead({ path: [[x0, y0], [x1, y1]] }) {
  const scale = 0.13 / Math.hypot(x1 - x0, y1 - y0);
  const [x, y, dx, dy] = [(x0 + x1) / 2, (y0 + y1) / 2, (x1 - x0) * scale, (y1 - y0) * scale];
  return [
    [x - dx - dy, y - dy + dx],
    [x, y],
    [x - dx + dy, y - dy - dx],
  ];
}

export function drawBackdrop(pen, { site, picture }) {
  const [isClose, size] = [camera.scale >= DETAIL_FROM, stationSize()];
  walls(pen, site.map, picture);
  pen.lines(
    site.lanes.filter((lane) => lane.zone).map((lane) => lane.path),
    { stroke: "load", width: pixels(0.7, 5), alpha: 0.2 },
  );
  const arrows = isClose ? site.lanes.filter((lane) => lane.one_way).map(arrowhead) : [];
  pen.lines([...site.lanes.map((lane) => lane.path), ...arrows], { stroke: "lane", width: isClose ? 1.5 : 1 });
  for (const { kind, position } of site.stations) {
    const tone = { load: "#d69e2e", parking: "retired", charger: "good" }[kind];
    pen.square(position, size, { fill: "white", stroke: tone, width: isClose ? 1.5 : 1 });
    if (SIGNS[kind] && size > 10)
      pen.text(SIGNS[kind], position, { size: 0.7 * size, weight: 700, fill: tone, halo: false, down: 1 });
  }
}
