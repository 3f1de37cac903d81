// A card for each zone. With no floor plan the cards are the room, and hold its inputs too.

import { inputRow } from "../game/inputs.js";
import { button, row, section } from "../common/controls.js";
import { each, fill, h, setText } from "../common/dom.js";
import { icon, setIcon } from "../common/icons.js";
import { openSheet } from "../common/sheet.js";
import { count, countdown, phrase } from "../common/words.js";

const MOST_PIPS = 8;
const STENCHES = { Clear: 0, "1 DD": 1, "2 DD": 2, "4 DD": 4 };

function openZone(game, zone) {
  openSheet(game.label("zones", zone), ({ close }) => {
    const commandButton = (command, glyph) =>
      button(phrase(command), async () => (await game.send(command, { zone })) && close(), { glyph });
    const takeBack = (command, glyph) =>
      button(phrase(command), async () => (await game.takeBack(command, zone)) && close(), { glyph });
    return [
      row(commandButton("arm", "armed"), commandButton("disarm", "disarmed")),
      row(commandButton("trigger", "alarm"), takeBack("veto", "bypass"), takeBack("undo", "undo")),
      Object.values(game.venue.watchers).some(({ system }) => system === "go-action") &&
        section(
          "Stench",
          row(each(STENCHES, (label, dd) => button(label, () => game.send("stench", { zone, dd })))),
        ),
    ];
  });
}

/** After a change of difficulty, a zone may hold more strikes than it allows: the next one is then its last. */
function strikes({ state, strikes: held, strikes_allowed: allowed }) {
  const used = Math.min(held, ["pending", "alarm"].includes(state) ? allowed : allowed - 1);
  const label = `${used} of ${count(allowed, "strike")}`;
  const pips = Array.from({ length: allowed }, (_, index) => h(index < used ? "i.used" : "i"));
  return h(
    "span.strikes",
    { role: "img", "aria-label": label, title: label },
    allowed > MOST_PIPS ? label : pips,
  );
}

function card(game, name, inputs) {
  const glyph = icon("armed");
  const [state, timer, tally, bar, figure] = [
    h("span"),
    h("span.figure"),
    h("span"),
    h("i"),
    h("span.figure"),
  ];
  const meter = h(".meter", { role: "meter", "aria-label": "Suspicion" }, bar);
  const face = h(
    "button.face",
    { type: "button", onclick: () => openZone(game, name) },
    h(".line", h("b", game.label("zones", name)), timer, tally),
    h(".line", h("span.state", glyph, state), meter, figure),
  );
  const node = h(
    "article.zone",
    { "data-zone": name },
    face,
    inputs.map((input) => inputRow(game, input)),
  );

  game.watch([`zones/${name}`], () => fill(tally, strikes(game.zones.get(name))));
  game.watch(["overview"], () => {
    const zone = game.zones.get(name);
    const blind = zone.state === "armed" && game.overview.blind.includes(name);
    node.dataset.state = blind ? "disarmed" : zone.state;
    setIcon(glyph, blind ? "bypass" : zone.state);
    setText(state, blind ? "Armed, blind" : phrase(zone.state));
  });
  game.watch([`zones/${name}`, "tick"], () => {
    const zone = game.zones.get(name);
    const [suspicion, grace] = [game.suspicion(name), game.left(zone, "grace_ms")];
    setText(timer, grace ? `grace ${countdown(grace)}` : countdown(game.left(zone, "left_ms")));
    if (figure.textContent === String(suspicion)) return;
    setText(figure, suspicion);
    meter.setAttribute("aria-valuenow", suspicion);
    bar.style.scale = `${suspicion / 100} 1`;
  });
  return node;
}

export function zones(game, node, { withInputs }) {
  const watchers = withInputs ? Object.values(game.venue.watchers) : [];
  const inputsOf = (zone) => [
    ...new Set(watchers.flatMap((watcher) => (watcher.zone === zone ? watcher.inputs : []))),
  ];
  fill(
    node,
    each(game.venue.zones, (name) => card(game, name, inputsOf(name))),
  );
}
