// Every watcher with its inputs, zone by zone, and then the outputs.

import { bypassing, inputRow } from "../game/inputs.js";
import { section } from "../common/controls.js";
import { fill, h, setText } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { openSheet } from "../common/sheet.js";
import { countdown, outputValue } from "../common/words.js";

const WORTH_A_FILTER = 12;

function openWatcher(game, watcher) {
  const { summary } = game.watchers.get(watcher);
  openSheet(game.label("watchers", watcher), ({ signal }) => [
    h("p.note", summary),
    bypassing(game, "watchers", { watcher }, signal),
  ]);
}

function watcherCard(game, name, { kind, inputs }) {
  const [summary, badge] = [h("small"), h("span.badge")];
  const face = h(
    "button.input",
    { type: "button", onclick: () => openWatcher(game, name) },
    icon(kind),
    h("span.names", h("b", game.label("watchers", name)), summary),
    badge,
    icon("chevron"),
  );
  const show = () => {
    const watcher = game.watchers.get(name);
    setText(summary, watcher.summary);
    face.dataset.look = watcher.bypassed ? "bypassed" : "quiet";
    setText(badge, watcher.bypassed ? `Bypassed ${countdown(game.left(watcher, "bypass_ms"))}` : "");
  };
  game.watch([`watchers/${name}`], show);
  game.on("tick", () => game.watchers.get(name).bypass_ms && show());
  return h(
    "article.card",
    { "data-watcher": name },
    face,
    inputs.map((input) => inputRow(game, input)),
  );
}

function outputs(game) {
  const lamps = game.venue.outputs.map((name) => {
    const badge = h("span.badge");
    const node = h(".input", { "data-output": name }, h("span.lamp"), h("span.names", name), badge);
    game.watch(["outputs"], () => {
      const value = game.outputs[name];
      node.dataset.look = value ? "active" : "quiet";
      setText(badge, outputValue(value));
    });
    return node;
  });
  return lamps.length > 0 && section("Outputs", h("article.card", lamps));
}

function filter(panel) {
  const oninput = ({ target }) => {
    const wanted = target.value.trim().toLowerCase();
    for (const part of panel.querySelectorAll(".part")) {
      const cards = [...part.querySelectorAll(".card")];
      const inZone = part.firstChild.textContent.toLowerCase().includes(wanted);
      for (const card of cards) card.hidden = !inZone && !card.textContent.toLowerCase().includes(wanted);
      part.hidden = cards.every((card) => card.hidden);
    }
  };
  return h("input", {
    type: "search",
    placeholder: "Find a name, a zone or “fault”",
    "aria-label": "Find",
    oninput,
  });
}

export function sensors(game, panel) {
  const { venue } = game;
  const watchers = Object.entries(venue.watchers);
  const read = new Set(watchers.flatMap(([, watcher]) => watcher.inputs));
  const unread = Object.keys(venue.inputs).filter((name) => !read.has(name));
  const ofZone = ([zone, label]) => {
    const own = watchers.filter(([, watcher]) => watcher.zone === zone);
    const cards = own.map(([name, watcher]) => watcherCard(game, name, watcher));
    return cards.length > 0 && section(label, cards);
  };
  const others = unread.map((name) => inputRow(game, name));
  fill(
    panel,
    watchers.length > WORTH_A_FILTER && filter(panel),
    game.labels("zones").map(ofZone),
    others.length > 0 && section("Other inputs", h("article.card", others)),
    outputs(game),
  );
}
