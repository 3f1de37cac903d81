// A short message that shows the outcome of an action.

import { byId, fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { sentence } from "./words.js";

const SHORTEST_MS = { done: 2500, refused: 6000 };
const READING_MS_A_LETTER = 45;
let timer;

export function toast(text, kind = "done") {
  const node = byId("toast");
  node.dataset.kind = kind;
  fill(node, icon(kind === "done" ? "evaded" : "fault"), h("span", sentence(text)));
  clearTimeout(timer);
  timer = setTimeout(() => fill(node), Math.max(SHORTEST_MS[kind], text.length * READING_MS_A_LETTER));
}
