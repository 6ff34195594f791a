// What a tap on the map does. A tool has a `hint`, and a `tap` that takes a point in metres.

import { createOrder, loadStations, setLane, setPose, toggleBox, togglePower } from "../actions.js";
import { state, update } from "../state.js";
import { camera } from "./camera.js";
import { poseOf } from "./motion.js";

const REACH = 24; // px

export const use = (tool) => update({ tool });

const apart = ([x0, y0], [x1, y1]) => Math.hypot(x1 - x0, y1 - y0);

function nearest(things, distanceTo) {
  let [best, least] = [null, Math.max(REACH / camera.scale, 0.5)];
  for (const thing of things) if (distanceTo(thing) < least) [best, least] = [thing, distanceTo(thing)];
  return best;
}

function fromLine([x, y], [[x0, y0], [x1, y1]]) {
  const along = ((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / apart([x0, y0], [x1, y1]) ** 2;
  const share = Math.min(Math.max(along, 0), 1);
  return apart([x, y], [x0 + share * (x1 - x0), y0 + share * (y1 - y0)]);
}

const robotAt = (point) => nearest(state.fleet.robots, ({ name }) => apart(point, [poseOf(name).x, poseOf(name).y]));

export function choose(point) {
  const robot = robotAt(point)?.name ?? null;
  update(robot === null ? { robot } : { robot, tab: "robots" });
  requestAnimationFrame(() => document.querySelector(".item.chosen")?.scrollIntoView({ block: "nearest" }));
}

export function orderTool(pickup) {
  return {
    hint: pickup ? `From ${pickup.name}. Now choose where the load goes.` : "Choose the station where the load is.",
    marks: pickup ? [pickup.position] : [],
    otherwise: ["Use a list", () => createOrder(pickup?.name)],
    tap(point) {
      const station = nearest(loadStations(), ({ position }) => apart(point, position));
      if (!station || station === pickup) return;
      use(pickup ? null : orderTool(station));
      if (pickup) createOrder(pickup.name, station.name);
    },
  };
}

export const laneTool = {
  hint: "Choose a lane to close, or a closed one to reopen.",
  tap(point) {
    const lane = nearest(state.site.lanes, ({ path }) => fromLine(point, path));
    if (!lane) return;
    const isClosed = state.fleet.closed.some((ends) =>
      ends.every((end) => lane.path.some((it) => apart(it, end) === 0)),
    );
    use(null);
    setLane([lane.start, lane.end], !isClosed);
  },
};

export function poseTool(name, place) {
  return {
    hint: place ? "Now choose a point straight ahead of it." : `Choose the spot where ${name} stands.`,
    marks: place ? [place] : [],
    tap([x, y]) {
      use(place ? null : poseTool(name, [x, y]));
      if (place) setPose(name, { x: place[0], y: place[1], yaw: Math.atan2(y - place[1], x - place[0]) });
    },
  };
}

export const powerTool = {
  hint: "Choose a robot to switch off, or on again.",
  tap(point) {
    const robot = robotAt(point);
    if (!robot) return;
    use(null);
    togglePower(robot.name);
  },
};

export const boxTool = {
  hint: "Choose where the box falls, or a box to take away.",
  tap(point) {
    use(null);
    toggleBox(nearest(state.simulation.boxes, (box) => apart(point, box)) ?? point);
  },
};
