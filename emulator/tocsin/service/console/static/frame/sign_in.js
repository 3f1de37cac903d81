// Why a sign-in failed. Tocsin says so in the address, which is then cleared so that a reload forgets it.

import { byId, setText } from "../common/dom.js";

const REFUSALS = {
  "?wrong": "That is not this room's token.",
  "?wait": "Too many wrong tokens were tried. Wait a few seconds, then try again.",
};

/** Call it once, as the page loads. */
export function signIn() {
  const refusal = REFUSALS[location.search];
  if (!refusal) return;
  const notice = byId("wrong-token");
  setText(notice, refusal);
  notice.hidden = false;
  history.replaceState(null, "", location.pathname);
}
