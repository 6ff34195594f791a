// Numbers and names, in words.

export function duration(seconds) {
  const whole = Math.round(seconds);
  if (whole < 120) return `${whole} s`;
  if (whole < 7200) return `${Math.round(whole / 60)} min`;
  return `${Math.round(whole / 3600)} h`;
}

export function clock(seconds) {
  const [hours, rest] = [Math.floor(seconds / 3600), new Date(1000 * seconds).toISOString().slice(14, 19)];
  return hours ? `${hours}:${rest}` : rest;
}

export const sentence = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

// The one word that matters most about a robot, which also gives it its colour.
export function condition({ state, mode }) {
  if (mode === "retired") return mode;
  return mode === "paused" && !["silent", "left", "stuck"].includes(state) ? mode : state;
}
