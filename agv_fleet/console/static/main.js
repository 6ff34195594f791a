import { get, setToken } from "./api.js";
import { ask, field } from "./dialogs.js";
import { el, show } from "./dom.js";
import { startFeeds } from "./feeds.js";
import { controls } from "./map/controls.js";
import { startMap } from "./map/map.js";
import { charts } from "./panels/charts.js";
import { banner, header } from "./panels/header.js";
import { side } from "./panels/side.js";
import { simulation } from "./panels/simulation.js";
import { listen, state, update } from "./state.js";

const PARTS = { header, banner, controls, simulation, charts, side };
const TEXT_PERIOD = 500; // ms, at which the lists follow the map

async function signIn() {
  let text = "This console needs a token.";
  for (;;) {
    const session = await get("session");
    if (session.right) return session;
    const fields = [
      field(
        "Token",
        el("input", { name: "token", type: "password", autocomplete: "current-password", required: true }),
      ),
    ];
    setToken((await ask({ title: "Sign in", text, fields, confirm: "Sign in" }))?.token.trim() ?? "");
    text = "That is not one of this console's tokens.";
  }
}

let shownAt = -Infinity;
let isDue = false;

function showParts() {
  [shownAt, isDue] = [performance.now(), false];
  for (const [id, part] of Object.entries(PARTS)) show(document.getElementById(id), part());
}

update({ session: await signIn() });
listen((changes) => {
  const canWait = ("fleet" in changes || "replay" in changes) && performance.now() - shownAt < TEXT_PERIOD;
  if (state.fleet && !canWait && !isDue) isDue = Boolean(requestAnimationFrame(showParts));
});
startMap();
startFeeds();
