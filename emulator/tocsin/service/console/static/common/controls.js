// Buttons, choices and the other controls that every view uses.

import { h } from "./dom.js";
import { icon } from "./icons.js";

export function button(label, onclick, { glyph, look, ...attributes } = {}) {
  const selector = look ? `button.button.${look}` : "button.button";
  return h(selector, { type: "button", onclick, ...attributes }, glyph && icon(glyph), h("span", label));
}

export function iconButton(glyph, label, onclick) {
  return h("button.button.bare", { type: "button", onclick, "aria-label": label, title: label }, icon(glyph));
}

/** Buttons of which one is pressed. `show(value)` on the result presses it. */
export function choice(label, options, choose) {
  const buttons = options.map(([value, text]) => button(text, () => choose(value)));
  const node = h(".choice", { role: "group", "aria-label": label }, buttons);
  node.show = (chosen) => {
    options.forEach(([value], index) => buttons[index].setAttribute("aria-pressed", value === chosen));
  };
  return node;
}

export function select(label, options, attributes = {}) {
  const items = options.map(([value, text]) => h("option", { value }, text));
  return h("select", { "aria-label": label, ...attributes }, items);
}

export const section = (title, ...children) => h("section.part", h("h3", title), children);

export const row = (...children) => h(".row", children);
