// Drawing on one canvas. Places are in metres, and widths and sizes in pixels.

import { camera } from "./camera.js";

const style = getComputedStyle(document.documentElement);
const colours = {};
const FONT = style.getPropertyValue("--font");

const colour = (name) => (colours[name] ??= style.getPropertyValue(`--${name}`) || name);

// So many metres, but never too few pixels to see.
export const pixels = (metres, least) => Math.max(metres * camera.scale, least);

export class Pen {
  constructor(id) {
    this.canvas = document.getElementById(id);
    this.context = this.canvas.getContext("2d");
  }

  clear() {
    const [width, height] = [camera.width, camera.height].map((size) => Math.round(size * devicePixelRatio));
    if (this.canvas.width !== width || this.canvas.height !== height) Object.assign(this.canvas, { width, height });
    this.context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    this.context.clearRect(0, 0, camera.width, camera.height);
    Object.assign(this.context, { lineJoin: "round", textAlign: "center", textBaseline: "middle" });
  }

  paint(outline, { fill, stroke, width = 1, alpha = 1, dash = [], cap = "round" }) {
    const context = this.context;
    context.beginPath();
    outline(context);
    context.globalAlpha = alpha;
    if (fill) Object.assign(context, { fillStyle: colour(fill) }).fill();
    context.setLineDash(dash);
    if (stroke) Object.assign(context, { strokeStyle: colour(stroke), lineWidth: width, lineCap: cap }).stroke();
    context.globalAlpha = 1;
  }

  lines(paths, look) {
    this.paint((context) => {
      for (const path of paths)
        path.forEach((point, index) => context[index ? "lineTo" : "moveTo"](...camera.toScreen(point)));
    }, look);
  }

  disc(point, radius, look) {
    this.paint((context) => context.arc(...camera.toScreen(point), radius, 0, 2 * Math.PI), look);
  }

  square(point, side, look) {
    const [x, y] = camera.toScreen(point);
    this.paint((context) => context.roundRect(x - side / 2, y - side / 2, side, side, side / 5), look);
  }

  widthOf(label) {
    this.context.font = `11px ${FONT}`;
    return this.context.measureText(label).width;
  }

  tag(label, point, down, fill) {
    const [[x, y], width] = [camera.toScreen(point), this.widthOf(label) + 8];
    this.paint((context) => context.roundRect(x - width / 2, y + down - 7.5, width, 15, 4), { fill });
    this.text(label, point, { down: down + 0.5, fill: "white", halo: false });
  }

  text(text, point, { down = 0, size = 11, weight = 400, fill = "soft", halo = true } = {}) {
    const [x, y] = camera.toScreen(point);
    if (x < -100 || y < -100 || x > camera.width + 100 || y > camera.height + 100) return;
    const font = `${weight} ${size}px ${FONT}`;
    const context = Object.assign(this.context, { font, fillStyle: colour(fill), strokeStyle: "white", lineWidth: 3 });
    context.setLineDash([]);
    if (halo) context.strokeText(text, x, y + down);
    context.fillText(text, x, y + down);
  }
}
