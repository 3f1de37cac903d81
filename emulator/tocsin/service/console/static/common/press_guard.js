// Keeps a game master in a hurry from pressing the wrong button.
//
// A press changes the page: a sheet opens or closes, or another button takes the place of the one pressed.
// So after a press, an invisible shield lies under the finger for a moment. And a button that has just changed its
// meaning, for any reason, ignores presses for a moment. Release lies above the shield, and never changes.

import { byId, fill } from "./dom.js";
import { toast } from "./toast.js";

const SETTLE_MS = 600;
let finger = null;
let shieldTimer;

addEventListener("pointerdown", ({ clientX, clientY }) => (finger = { x: clientX, y: clientY }), true);
addEventListener("keydown", () => (finger = null), true);

/** Call it whenever a press is about to change what is under the finger. */
export function shieldFinger() {
  if (!finger) return;
  const shield = byId("shield");
  Object.assign(shield.style, { left: `${finger.x}px`, top: `${finger.y}px` });
  shield.hidden = false;
  clearTimeout(shieldTimer);
  shieldTimer = setTimeout(() => (shield.hidden = true), SETTLE_MS);
}

/** When `node` changes its height, what is under it moves, and so ignores presses for a moment. */
export function settleUnder(node) {
  let height, timer;
  new ResizeObserver(() => {
    const moved = height && height !== node.offsetHeight;
    height = node.offsetHeight;
    if (!moved) return;
    document.body.classList.add("settling");
    clearTimeout(timer);
    timer = setTimeout(() => document.body.classList.remove("settling"), SETTLE_MS);
  }).observe(node);
}

function settle(button) {
  const refuse = (event) => {
    event.stopImmediatePropagation();
    toast("That button has just changed. Look, and press again.", "refused");
  };
  button.ariaDisabled = "true";
  button.addEventListener("click", refuse, true);
  setTimeout(() => {
    button.ariaDisabled = null;
    button.removeEventListener("click", refuse, true);
  }, SETTLE_MS);
}

/**
 * A place for a button whose meaning changes. `show(meaning, make)` puts a new button there whenever the
 * meaning is new, so a press that began on one can never end on another. The keyboard's focus stays there.
 */
export function changingButton(place) {
  let shown;
  place.tabIndex = -1;
  return (meaning, make) => {
    const first = shown === undefined;
    const key = JSON.stringify(meaning ?? null);
    if (key === shown) return;
    shown = key;
    const focused = place.contains(document.activeElement);
    const button = meaning ? make() : null;
    if (button && !first) settle(button);
    fill(place, button);
    if (focused) (button ?? place).focus({ preventScroll: true });
  };
}
