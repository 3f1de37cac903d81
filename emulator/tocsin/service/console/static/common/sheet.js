// The sheet: a dialog that slides over the page.

import { button, iconButton, row } from "./controls.js";
import { byId, fill, h } from "./dom.js";
import { shieldFinger } from "./press_guard.js";

const UNDER_A_SHEET = ["room", "dock", "side", "tabs"];
let closeOpenSheet = () => {};

/**
 * `content({ close, signal })` returns the body. The signal ends its watches when the sheet closes.
 * A sheet is not modal: the header, with Release, and the situation strip stay in view and in use.
 */
export function openSheet(title, content) {
  closeOpenSheet();
  const closed = new AbortController();
  const opener = document.activeElement;
  const layer = byId("sheets");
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
  openSheet(question, ({ close }) => {
    const confirm = () => {
      close();
      act();
    };
    const buttons = [button("Cancel", close, { autofocus: true }), button(verb, confirm, { look: "danger" })];
    return [h("p.note", consequence), row(buttons)];
  });
}
