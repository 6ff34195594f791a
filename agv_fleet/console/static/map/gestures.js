// Dragging, pinching, scrolling and tapping, by mouse or by finger.

import { camera } from "./camera.js";

const SLOP = 6; // px that a tap may slip

export function watchGestures(canvas, onTap) {
  const pointers = new Map();
  const at = (event) => [event.offsetX, event.offsetY];
  let travelled = 0;

  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    travelled = pointers.size ? Infinity : 0;
    pointers.set(event.pointerId, at(event));
  };
  canvas.onpointermove = (event) => {
    if (!pointers.has(event.pointerId)) return;
    const [[x0, y0], [x1, y1]] = [pointers.get(event.pointerId), at(event)];
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    pointers.set(event.pointerId, [x1, y1]);
    travelled += Math.hypot(x1 - x0, y1 - y0);
    if (travelled > SLOP) camera.pan((x1 - x0) / pointers.size, (y1 - y0) / pointers.size);
    if (other) {
      const spread = (x, y) => Math.max(Math.hypot(x - other[0], y - other[1]), 1);
      camera.zoom(spread(x1, y1) / spread(x0, y0), [(x1 + other[0]) / 2, (y1 + other[1]) / 2]);
    }
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
  canvas.onclick = (event) => travelled <= SLOP && onTap(camera.toMap(at(event)));
  canvas.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      camera.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), at(event));
    },
    { passive: false },
  );
}
