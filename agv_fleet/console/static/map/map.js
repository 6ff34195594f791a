// The map: three canvases, each drawn again only when what it shows has changed.

import { listen, state } from "../state.js";
import { drawBackdrop } from "./backdrop.js";
import { drawBodies } from "./bodies.js";
import { camera } from "./camera.js";
import { watchGestures } from "./gestures.js";
import { follow, isMoving } from "./motion.js";
import { Pen } from "./pen.js";
import { drawPlans } from "./plans.js";
import { choose, use } from "./tools.js";

export function startMap() {
  const [backdrop, plans, bodies] = ["backdrop", "plans", "bodies"].map((id) => new Pen(id));
  let [drawnMatrix, hasNews] = [null, false];

  function draw(pen, picture, now) {
    pen.clear();
    picture(pen, state, now);
  }

  function frame(now) {
    requestAnimationFrame(frame);
    if (!state.site) return;
    const hasMoved = camera.matrix !== drawnMatrix;
    if (hasMoved) draw(backdrop, drawBackdrop);
    if (hasMoved || hasNews) draw(plans, drawPlans);
    if (hasMoved || hasNews || isMoving(now)) draw(bodies, drawBodies, now);
    [drawnMatrix, hasNews] = [camera.matrix, false];
  }

  listen((changes) => {
    if (changes.site) camera.fit(state.site.map);
    if (changes.fleet) follow(state.fleet.robots);
    hasNews ||= ["fleet", "layers", "tool", "robot"].some((key) => key in changes);
    bodies.canvas.classList.toggle("aiming", state.tool !== null);
  });
  new ResizeObserver(([{ contentRect }]) => {
    [camera.width, camera.height] = [contentRect.width, contentRect.height];
    camera.settle();
    if (state.site && camera.isFitted) camera.fit(state.site.map);
  }).observe(bodies.canvas);
  watchGestures(bodies.canvas, (point) => state.site && (state.tool ? state.tool.tap(point) : choose(point)));
  document.addEventListener("keydown", (event) => event.key === "Escape" && use(null));
  requestAnimationFrame(frame);
}
