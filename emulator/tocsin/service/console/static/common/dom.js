// Building the page. Text only ever goes in as text nodes, so no label can become markup.

function build(node, selector, attributes, children) {
  const classes = selector.split(".").slice(1);
  if (classes.length) node.classList.add(...classes);
  if (attributes?.constructor !== Object) [attributes, children] = [{}, [attributes, ...children]];
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, children);
}

/** `h("button.big", { onclick }, "Arm")`. The attributes may be left out. */
export function h(selector, attributes, ...children) {
  return build(document.createElement(selector.split(".")[0] || "div"), selector, attributes, children);
}

export function svg(selector, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", selector.split(".")[0]);
  return build(node, selector, attributes, children);
}

/** Replaces a node's children, leaving out any that are false, null or empty text. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

export function setText(node, text) {
  if (node.textContent !== String(text)) node.textContent = text;
}

/** A shape in metres for SVG, whose y runs down where the plan's runs up. */
export const points = (shape) => shape.map(([x, y]) => `${x},${-y}`).join(" ");

export const byId = (id) => document.getElementById(id);

export const each = (table, make) => Object.entries(table).map(([name, entry]) => make(name, entry));
