// Asking and telling the operator.

import { button, el } from "./dom.js";

const TOAST_TIME = 5000; // ms

export function toast(text, tone = "") {
  const line = document.getElementById("toasts").appendChild(el(`p.${tone}`, null, text));
  setTimeout(() => line.remove(), tone ? 2 * TOAST_TIME : TOAST_TIME);
}

export const field = (label, control) => el("label", null, el("small", null, label), control);

// Resolves to the fields' values by name, or to null if the operator backs out.
export function ask({ title, text, fields = [], confirm, style = "primary" }) {
  const buttons = [button("Back", () => dialog.close()), el(`button.${style}`, { value: "yes" }, confirm)];
  const heading = [el("h2", null, title), text && el("p.soft", null, text)];
  const form = el("form", { method: "dialog" }, heading, fields, el("div.row", null, buttons));
  const dialog = document.body.appendChild(el("dialog", { "aria-label": title }, form));
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      resolve(dialog.returnValue === "yes" ? Object.fromEntries(new FormData(form)) : null);
      dialog.remove();
    };
  });
}
