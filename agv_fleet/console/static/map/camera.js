// From the map's metres to the screen's pixels.

const MARGIN = { top: 50, bottom: 34, sides: 50 }; // px that the controls take
const SCALES = [0.5, 300]; // px a metre

export const camera = {
  width: 1,
  height: 1,
  centre: [0, 0],
  scale: 1,
  angle: 0,
  isFitted: true, // it has not been moved by hand, so it follows the window's size
  matrix: [1, 0, 0, -1, 0, 0], // as the canvas takes it; a new one for each change

  settle() {
    const [cos, sin] = [Math.cos(this.angle) * this.scale, Math.sin(this.angle) * this.scale];
    const [x, y] = this.centre;
    this.matrix = [cos, -sin, -sin, -cos, this.width / 2 - cos * x + sin * y, this.height / 2 + sin * x + cos * y];
  },

  toScreen([x, y]) {
    const [a, b, c, d, e, f] = this.matrix;
    return [a * x + c * y + e, b * x + d * y + f];
  },

  toMap([x, y]) {
    const point = new DOMMatrix(this.matrix).inverse().transformPoint({ x, y });
    return [point.x, point.y];
  },

  pan(right, down) {
    this.centre = this.toMap([this.width / 2 - right, this.height / 2 - down]);
    this.isFitted = false;
    this.settle();
  },

  zoom(factor, about = [this.width / 2, this.height / 2]) {
    const fixed = this.toMap(about);
    this.scale = Math.min(Math.max(this.scale * factor, SCALES[0]), SCALES[1]);
    this.settle();
    const [x, y] = this.toScreen(fixed);
    this.pan(about[0] - x, about[1] - y);
  },

  // With no angle, the map is turned on its side if that shows it much larger.
  fit({ size: [across, up], origin: { x, y, yaw } }, angle) {
    const room = [this.width - 2 * MARGIN.sides, this.height - MARGIN.top - MARGIN.bottom];
    const scaleAt = (turn) => {
      const [cos, sin] = [Math.abs(Math.cos(turn + yaw)), Math.abs(Math.sin(turn + yaw))];
      return Math.max(Math.min(room[0] / (across * cos + up * sin), room[1] / (across * sin + up * cos)), SCALES[0]);
    };
    this.angle = angle ?? (scaleAt(Math.PI / 2) > 1.2 * scaleAt(0) ? Math.PI / 2 : 0);
    this.scale = scaleAt(this.angle);
    this.centre = [
      x + (across * Math.cos(yaw) - up * Math.sin(yaw)) / 2,
      y + (across * Math.sin(yaw) + up * Math.cos(yaw)) / 2,
    ];
    this.settle();
    this.pan(0, (MARGIN.top - MARGIN.bottom) / 2);
    this.isFitted = true;
  },
};
