// Controls that every view shares: buttons, choices, and the sheet that slides over the page.

import { byId, fill, h } from "./dom.js";
import { shieldFinger } from "./finger.js";
import { icon } from "./icons.js";

export { toast } from "./toast.js";

const UNDER_A_SHEET = ["room", "dock", "side", "tabs"];
let closeOpenSheet = () => {};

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

/**
 * `content({ close, signal })` gives the body. The signal ends its watches when the sheet closes.
 * A sheet is not modal: the header, with Release, and the strip stay in view and in use.
 */
export function openSheet(title, content) {
  closeOpenSheet();
  const [closed, opener, layer] = [new AbortController(), document.activeElement, byId("sheets")];
  function cover(covered) {
    shieldFinger();
    layer.hidden = !covered;
    for (const id of UNDER_A_SHEET) byId(id).inert = covered;
  }
  function close() {
    if (closed.signal.aborted) return;
    closed.abort();
    fill(layer);
    cover(false);
    opener?.focus({ preventScroll: true });
  }
  closeOpenSheet = close;
  const { signal } = closed;
  layer.addEventListener("click", ({ target }) => target === layer && close(), { signal });
  addEventListener("keydown", ({ key }) => key === "Escape" && close(), { signal });
  const heading = h("header", h("h2", title), iconButton("close", "Close", close));
  const dialog = h("dialog.sheet", { "aria-label": title }, h(".sheet-body", heading, content({ close, signal })));
  fill(layer, dialog);
  cover(true);
  dialog.show();
}

export function confirmFirst(question, consequence, verb, act) {
  openSheet(question, ({ close }) => [
    h("p.note", consequence),
    row(
      button("Cancel", close, { autofocus: true }),
      button(verb, () => (close(), act()), { look: "danger" }),
    ),
  ]);
}
