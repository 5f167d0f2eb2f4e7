// Making elements. Text from the site is only ever set as text.
const CONTROLS = /[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const NUMBERS = new Intl.NumberFormat("en");

export const byId = (id) => document.getElementById(id);
export const number = (value) => NUMBERS.format(value);
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

// With nothing that reverses the text around it, or that a terminal would act on.
export const plain = (text) => text.replace(CONTROLS, "\ufffd");

// Attributes and children that are null, undefined or false are left out. An attribute such as `onclick` is a listener.
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node[name] = value;
    else if (isGiven(value)) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity).filter(isGiven)) {
    node.append(child instanceof Node ? child : plain(String(child)));
  }
  return node;
}

function isGiven(value) {
  return value !== null && value !== undefined && value !== false;
}

export const link = (href, ...children) => element("a", { href }, children);
export const muted = (...children) => element("p", { class: "muted" }, children);
export const tag = (tone, text) => element("span", { class: `tag ${tone}` }, text);
export const heading = (text, attributes = {}) => element("h2", { tabindex: -1, ...attributes }, text);
export const card = (title, ...children) => element("section", { class: "card" }, element("h3", {}, title), children);
export const items = (lines) => element("ul", { class: "items" }, lines.map((line) => element("li", {}, line)));
