// Events, newest first. A verdict opens to its dice and terms.

import { each, fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { choice } from "./sheet.js";
import { clock, percent, phrase, sentence } from "./words.js";

const MOST_ROWS = 200;
const ROWS_A_FRAME = 12; // so that a flood leaves the page time to answer a press
const SWAMPED_MS = 250;
const NAMED_IN = {
  zone: "zones",
  character: "characters",
  watcher: "watchers",
  sensor: "watchers",
  input: "inputs",
  gear: "gear",
  object: "objects",
  preset: "presets",
};

const facts = (pairs) =>
  h(
    "dl",
    pairs.map((pair) => pair && h("div", h("dt", pair[0]), h("dd", String(pair[1])))),
  );

function working(event) {
  const dice = each(event.dice, (role, face) => h(".die", h("b", String(face)), h("small", phrase(role))));
  return h(
    ".working",
    dice.length > 0 && h(".dice", dice),
    facts(each(event.terms, (term, value) => [term.length > 2 ? phrase(term) : term.toUpperCase(), value])),
    facts([
      event.input && ["Input", event.input],
      event.level && ["Level", event.level],
      event.distance_m != null && ["Distance", `${event.distance_m} m`],
      event.round && ["Round", event.round],
      event.degree && ["Degree", phrase(event.degree)],
    ]),
    event.gear?.length > 0 && h("p.note", `Gear: ${event.gear.map(phrase).join(", ")}`),
  );
}

function heading(game, event, word) {
  const odds = event.probability != null && h("span", `odds ${percent(event.probability)}`);
  const where = event.zone && h("span.where", game.label("zones", event.zone));
  return h(".heading", h("b", word), where, odds, h("time", clock(event.game_ms)));
}

function verdict(game, event) {
  const word = event.outcome ?? event.type;
  const glyph = { check: word, watched: "suspicious" }[event.type] ?? "search";
  const summary = h(
    "summary.entry",
    icon(glyph),
    h("div", heading(game, event, phrase(word)), h("p", event.reason)),
  );
  const node = h("details.verdict", { "data-look": word }, summary);
  node.addEventListener("toggle", () => node.append(working(event)), { once: true });
  return node;
}

function notice(game, event, glyph, word, look) {
  const words = h("div", heading(game, event, word), h("p", event.reason));
  return h(".entry.notice", { "data-look": look }, icon(glyph), words);
}

function aside(event, text, look) {
  return h(".entry.aside", { "data-look": look }, h("i"), h("p", text), h("time", clock(event.game_ms)));
}

function field(game, key, value) {
  if (key === "alarm") return ""; // an id says nothing to a game master
  if (typeof value === "boolean") return value ? key : `not ${key}`;
  const table = NAMED_IN[key];
  return table ? game.label(table, value) : `${key} ${value}`;
}

function rowFor(game, event) {
  if (event.dice) return verdict(game, event);
  switch (event.type) {
    case "alarm":
      return notice(game, event, "alarm", "Alarm", "alarm");
    case "undone":
      return notice(game, event, "undo", "Undone", "undone");
    case "limit":
      return notice(game, event, "fault", "Output cut", "fault");
    case "fault":
      return notice(
        game,
        event,
        event.active ? "fault" : "evaded",
        event.active ? "Fault" : "Mended",
        event.active ? "fault" : "evaded",
      );
    case "rejected":
      return aside(event, `Refused: ${event.reason}`, "fault");
    case "accepted":
      return aside(
        event,
        [phrase(event.command), ...each(event.fields, (key, value) => field(game, key, value))].join(" · "),
      );
    case "state":
      return aside(
        event,
        `${game.label("zones", event.zone)}: ${event.reason.includes(event.state) ? "" : `${event.state}, `}${event.reason}`,
        event.state,
      );
    default:
      return event.change === "reset"
        ? h(".divider", "New game")
        : aside(event, sentence(event.reason ?? event.type));
  }
}

export function feed(game, panel) {
  const list = h(".entries", { role: "log", "aria-live": "off", "aria-label": "Events" });
  const shown = choice(
    "Show",
    [
      ["all", "Everything"],
      ["verdicts", "Verdicts"],
    ],
    show,
  );
  const empty = h(
    ".empty",
    icon("dice"),
    h("p", "Nothing has stirred yet."),
    h("small", "Each verdict appears here, with its dice."),
  );
  fill(panel, shown, list, empty);
  show("all");

  function show(what) {
    list.dataset.show = what;
    shown.show(what);
  }

  const seen = new Set();
  let waiting = [];
  let swampedUntil = 0;

  function draw() {
    // While events come faster than they can be drawn, a row is pushed out before anyone could read it.
    const rows = performance.now() < swampedUntil ? 1 : ROWS_A_FRAME;
    for (const event of waiting.splice(0, rows)) list.prepend(rowFor(game, event));
    if (waiting.length) requestAnimationFrame(draw);
    while (list.childElementCount > MOST_ROWS) list.lastChild.remove();
  }

  function add(events) {
    const fresh = events.filter(({ id }) => !seen.has(id) && seen.add(id));
    for (const id of seen)
      if (seen.size > 10 * MOST_ROWS) seen.delete(id);
      else break;
    if (fresh.length && !waiting.length) requestAnimationFrame(draw);
    if (waiting.length && waiting.length + fresh.length > MOST_ROWS)
      swampedUntil = performance.now() + SWAMPED_MS;
    waiting = [...waiting, ...fresh].slice(-MOST_ROWS);
  }

  game.on("events", add);
  game.on("history", add);
}
