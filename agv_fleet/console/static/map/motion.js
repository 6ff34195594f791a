// Robots report about once a second. In between, each glides from where it is drawn to where it last was.

const LONGEST_GLIDE = 1500; // ms
const JUMP = 8; // m, beyond which it has been put somewhere else

const glides = new Map();

export function poseOf(name, now = performance.now()) {
  const { from, to, start, lasts } = glides.get(name);
  const share = Math.min(Math.max((now - start) / lasts, 0), 1);
  const turn = Math.atan2(Math.sin(to.yaw - from.yaw), Math.cos(to.yaw - from.yaw));
  return { x: from.x + share * (to.x - from.x), y: from.y + share * (to.y - from.y), yaw: from.yaw + share * turn };
}

export function follow(robots) {
  const now = performance.now();
  for (const { name, pose } of robots) {
    const glide = glides.get(name);
    if (!glide || Math.hypot(pose.x - glide.to.x, pose.y - glide.to.y) > JUMP) {
      glides.set(name, { from: pose, to: pose, start: now, lasts: 1, period: LONGEST_GLIDE / 3 });
    } else if (["x", "y", "yaw"].some((axis) => pose[axis] !== glide.to[axis])) {
      const gap = now - glide.start;
      const period = gap < LONGEST_GLIDE ? 0.7 * glide.period + 0.3 * gap : glide.period;
      glides.set(name, { from: poseOf(name, now), to: pose, start: now, lasts: 1.2 * period, period });
    }
  }
}

export const isMoving = (now) => [...glides.values()].some(({ start, lasts }) => now < start + lasts + 50);
