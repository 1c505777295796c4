// Small helpers. Text only ever enters the page as text.

export function set(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

function filled(node, attributes = {}, ...children) {
  set(node, attributes).append(...children);
  return node;
}

export const html = (tag, ...rest) => filled(document.createElement(tag), ...rest);
export const svg = (tag, ...rest) => filled(document.createElementNS("http://www.w3.org/2000/svg", tag), ...rest);

// A copy of a template, and its elements by their data-part.
export function instance(id) {
  const root = document.getElementById(id).content.firstElementChild.cloneNode(true);
  const parts = [...root.querySelectorAll("[data-part]")].map((node) => [node.dataset.part, node]);
  return { root, ...Object.fromEntries(parts) };
}

// These two leave alone what has not changed, so that focus stays and a screen reader does not repeat it.
export function write(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

const drawnFrom = new WeakMap();
export function redraw(node, data, children) {
  const key = JSON.stringify(data);
  if (drawnFrom.get(node) === key) return;
  drawnFrom.set(node, key);
  node.replaceChildren(...children());
}

export function say(node, text = "", kind = "") {
  node.className = `message ${kind}`;
  write(node, text);
}

// Shows in `node` that work goes on, and then the text that it returns, or its error.
export async function report(node, doing, work) {
  say(node, doing, "busy");
  try {
    const done = await work();
    say(node, done, done ? "good" : "");
  } catch (error) {
    say(node, error.message, "bad");
  }
}

export const linkTo = (view, camera) => `#${new URLSearchParams({ view, camera })}`;
