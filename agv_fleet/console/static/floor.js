// The map. Its units are metres, with y negated because SVG's runs downwards.

function draw(parent, tag, attributes = {}) {
  const element = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

const outline = (paths) => paths.map((path) => "M" + path.map(([x, y]) => `${x},${-y}`).join("L")).join("");
const degrees = (radians) => (radians * 180) / Math.PI;

function arrowhead({ from: [x0, y0], to: [x1, y1] }) {
  const scale = 0.14 / Math.hypot(x1 - x0, y1 - y0);
  const [x, y, dx, dy] = [(x0 + x1) / 2, (y0 + y1) / 2, (x1 - x0) * scale, (y1 - y0) * scale];
  return [[x - dx - dy, y - dy + dx], [x, y], [x - dx + dy, y - dy - dx]];
}

export class Floor {
  #stations = new Map();
  #robots = new Map();

  constructor(svg, site) {
    const [[width, height], [x, y, yaw]] = [site.map.size, site.map.origin];
    const layers = draw(svg, "g");
    const transform = `translate(${x} ${-y}) rotate(${-degrees(yaw)})`;
    draw(layers, "image", { href: "/map.png", y: -height, width, height, transform });
    const lanes = site.lanes.map((lane) => [lane.from, lane.to]);
    draw(layers, "path", { class: "lane", d: outline([...lanes, ...site.lanes.filter((l) => l.one_way).map(arrowhead)]) });
    for (const { name, kind, position: [x, y] } of site.stations) {
      this.#stations.set(name, draw(layers, "circle", { class: `station ${kind}`, cx: x, cy: -y, r: 0.2 }));
      draw(layers, "text", { x, y: -y - 0.5 }).textContent = name;
    }
    const box = layers.getBBox();
    svg.setAttribute("viewBox", `${box.x} ${box.y} ${box.width} ${box.height}`);
    [this.plans, this.bodies, this.vehicle] = [draw(layers, "g"), draw(layers, "g"), site.vehicle];
  }

  show(fleet, colourOf) {
    const waiting = new Set(fleet.orders.filter((order) => order.state !== "carried").map((order) => order.pickup));
    for (const [name, circle] of this.#stations) circle.classList.toggle("waiting", waiting.has(name));
    for (const { name, pose: [x, y, yaw], activity, holds, route } of fleet.robots) {
      const robot = this.#robots.get(name) ?? this.#addRobot(name, colourOf(name));
      // The angle is left to wind up, so that the animation always turns the short way.
      robot.yaw += Math.atan2(Math.sin(yaw - robot.yaw), Math.cos(yaw - robot.yaw));
      robot.body.style.transform = `translate(${x}px, ${-y}px) rotate(${-robot.yaw}rad)`;
      robot.body.setAttribute("class", `robot ${activity}`);
      robot.holds.setAttribute("d", outline(holds));
      robot.route.setAttribute("d", outline(route));
    }
  }

  #addRobot(name, colour) {
    const [nose, side] = [this.vehicle.length / 2, this.vehicle.width / 2];
    const [holds, route] = ["holds", "route"].map((kind) => draw(this.plans, "path", { class: kind }));
    const body = draw(this.bodies, "g");
    const corners = [-nose, -side, 0.6 * nose, -side, nose, 0, 0.6 * nose, side, -nose, side];
    draw(body, "polygon", { points: corners.join(" ") });
    draw(body, "circle", { r: 0.6 * side });
    draw(body, "title").textContent = name;
    for (const element of [holds, route, body]) element.style.setProperty("--colour", colour);
    return this.#robots.set(name, { holds, route, body, yaw: 0 }).get(name);
  }
}
