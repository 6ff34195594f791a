import { setLane } from "../actions.js";
import { button, el, pill } from "../dom.js";
import { sentence } from "../format.js";
import { mayOperate, state, update } from "../state.js";
import { list } from "./items.js";

function names(robots, tone, most) {
  const more = robots.length - most;
  return [robots.slice(0, most).map((name) => pill(name, tone)), more > 0 && el("small", null, `+${more}`)];
}

function card(tag, { id, verb, robot, lane, author, given_at, acknowledged, waiting_for, refusal }, most, more) {
  const subject = robot ?? lane?.join(" – ") ?? (verb.endsWith("alarm") ? "" : "all");
  const given = [new Date(1000 * given_at).toLocaleTimeString(), author].filter(Boolean).join(", ");
  const count = `Acknowledged by ${acknowledged.length} of ${acknowledged.length + waiting_for.length}`;
  const tone = refusal ? "critical" : waiting_for.length || !acknowledged.length ? "warning" : "good";
  return el(`${tag}.note.${tone}`, { "data-key": id }, [
    el("div.row", null, el("b", null, `${sentence(verb)} ${subject}`), el("small.push", null, given), more),
    refusal && el("p", null, `Refused: ${refusal}`),
    el("div.row", null, el("small", null, count), names(acknowledged, "good", most)),
    waiting_for.length > 0 &&
      el("div.row", null, el("small", null, "Waiting for"), names(waiting_for, "warning", most)),
  ]);
}

function line(command) {
  const mayReopen = command.verb === "close_lane" && mayOperate();
  return card("li.item", command, 40, mayReopen && button("Reopen", () => setLane(command.lane, false)));
}

export const commands = () => list(state.commands.map(line), "No command has been given.");

export function latestCommand() {
  const command = state.commands.find(({ id }) => id === state.latestCommand);
  return (
    command &&
    card(
      "div",
      command,
      3,
      button("×", () => update({ latestCommand: null }), { "aria-label": "Dismiss" }, "plain"),
    )
  );
}
