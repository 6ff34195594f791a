// Building the page. Text only ever becomes text nodes, so no name can be taken for markup.

const SVG_TAGS = new Set(["svg", "path"]);
const HANDLERS = ["onclick", "onchange", "oninput"];

const nodes = (children) => children.flat(Infinity).filter((child) => child || child === 0);

// `name` is a tag, with any classes: "button.primary".
export function el(name, attributes, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  for (const [key, value] of Object.entries(attributes ?? {})) {
    if (HANDLERS.includes(key)) element[key] = value;
    else if (key.startsWith("aria-") || (value !== false && value != null)) element.setAttribute(key, value);
  }
  element.append(...nodes(children));
  return element;
}

export const button = (label, onclick, attributes = {}, style = "") =>
  el(`button.${style}`, { type: "button", onclick, ...attributes }, label);

export const pill = (text, tone = text) => el(`span.pill.${tone}`, null, text);

export const select = (attributes, values, chosen, label = String) =>
  el(
    "select",
    attributes,
    values.map((value) => el("option", { value, selected: value === chosen }, label(value))),
  );

// Change only what differs, so that focus, scrolling and a click in progress all survive.
export function show(parent, ...children) {
  const wanted = el("div", null, children);
  patchChildren(parent, wanted);
}

function patchChildren(parent, model) {
  const wanted = [...model.childNodes];
  const keys = new Set(wanted.map((node) => node.dataset?.key));
  for (const node of [...parent.childNodes]) if (node.dataset?.key && !keys.has(node.dataset.key)) node.remove();
  wanted.forEach((node, index) => {
    const old = parent.childNodes[index];
    if (old?.nodeName === node.nodeName && old.dataset?.key === node.dataset?.key) patch(old, node);
    else if (old && !node.dataset?.key) old.replaceWith(node);
    else parent.insertBefore(node, old ?? null);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

function patch(old, model) {
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== model.data) old.data = model.data;
    return;
  }
  for (const name of old.getAttributeNames()) if (!model.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of model.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  for (const name of HANDLERS) old[name] = model[name];
  const isField = old.matches("input[type=range], select") && !old.matches(":active, select:focus");
  const value = model.value;
  patchChildren(old, model);
  if (isField) old.value = value;
}
