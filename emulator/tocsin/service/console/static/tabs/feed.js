// Events, newest first. A verdict can be opened to show its dice and terms.

import { button, choice } from "../common/controls.js";
import { each, fill, h, setText } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { clock, percent, phrase, sentence } from "../common/words.js";
import { commandInWords } from "./command_words.js";

const MOST_ROWS = 200;
const ROWS_A_FRAME = 12; // so that a flood leaves the page time to answer a press
const FLOOD_MS = 250;
const STILL_AFTER_TOUCH_MS = 1500;
const FILTERS = { all: "Everything", verdicts: "Verdicts" };
const LEVELS = { 1: "Soft", 2: "Loud" };
const STATES = { alarm: "is in alarm", pending: "has an alarm pending" };
const ROLLERS = { watcher: "Character", intruder: "Difficulty" }; // when it is a character who looks

const facts = (pairs) =>
  h(
    "dl",
    pairs.map((pair) => pair && h("div", h("dt", pair[0]), h("dd", String(pair[1])))),
  );

function calculation(game, event) {
  const roller = (role) => (event.type === "check" ? phrase(role) : ROLLERS[role]);
  const dice = each(event.dice, (role, face) => h(".die", h("b", String(face)), h("small", roller(role))));
  const gear = (event.gear ?? []).map((name) => game.label("gear", name));
  return h(
    ".working",
    dice.length > 0 && h(".dice", dice),
    facts(each(event.terms, (term, value) => [term.length > 2 ? phrase(term) : term.toUpperCase(), value])),
    facts([
      event.input && ["Input", game.label("inputs", event.input)],
      event.level && ["Signal", LEVELS[event.level]],
      event.distance_m != null && ["Distance", `${event.distance_m} m`],
      event.round && ["Round", event.round],
      event.degree && ["Degree", phrase(event.degree)],
    ]),
    gear.length > 0 && h("p.note", `Gear: ${gear.join(", ")}`),
  );
}

function heading(game, event, word) {
  const odds = event.probability != null && h("span", `odds ${percent(event.probability)}`);
  const where = event.zone && h("span.one-line", game.label("zones", event.zone));
  return h(".heading", h("b", word), where, odds, h("time", clock(event.game_ms)));
}

/** A verdict's heading, icon and look. A search that misses is not shown as evaded. */
function resultOf({ type, outcome }) {
  if (type === "check") return [phrase(outcome), outcome, outcome];
  if (type === "watched") return ["Being watched", "suspicious", "suspicious"];
  if (type === "found") return ["Found", "search", "found"];
  return outcome === "near_miss" ? ["Nearly found", "search", outcome] : ["Not found", "search", "missed"];
}

function verdict(game, event) {
  const [word, glyph, look] = resultOf(event);
  if (event.object === null) return notice(game, { ...event, probability: null }, glyph, word, look); // no roll
  const words = h("div", heading(game, event, word), h("p", sentence(event.reason)));
  const node = h("details.verdict", { "data-look": look }, h("summary.entry", icon(glyph), words));
  node.addEventListener("toggle", () => node.append(calculation(game, event)), { once: true });
  return node;
}

function notice(game, event, glyph, word, look) {
  const words = h("div", heading(game, event, word), h("p", sentence(event.reason)));
  return h(".entry.notice", { "data-look": look }, icon(glyph), words);
}

function minorRow(event, text, look) {
  return h(".entry.aside", { "data-look": look }, h("i"), h("p", text), h("time", clock(event.game_ms)));
}

function stateInWords(game, { zone, state, reason }) {
  const where = game.label("zones", zone);
  if (reason.startsWith(`${state} `)) return `${where} is ${reason}`;
  return `${where} ${STATES[state] ?? `is ${state}`}${state === "alarm" ? "" : ":"} ${reason}`;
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
      if (event.active) return notice(game, event, "fault", "Fault", "fault");
      return notice(game, event, "evaded", "Mended", "evaded");
    case "rejected":
      return minorRow(event, `Refused: ${event.reason}`, "fault");
    case "accepted":
      return minorRow(event, commandInWords(game, event.command, event.fields));
    case "state":
      return minorRow(event, stateInWords(game, event), event.state);
    default:
      return event.change === "reset"
        ? h(".divider", "New game")
        : minorRow(event, sentence(event.reason ?? event.type));
  }
}

function* scrolledAround(node) {
  for (; node; node = node.parentElement) if (node.scrollTop > 0) yield node;
}

/** Tracks whether somebody is reading the list or pressing in it, because its rows must not move then. */
function trackReading(list) {
  let pressing = false;
  let stillUntil = 0;
  let opened = null;
  const touch = () => (stillUntil = performance.now() + STILL_AFTER_TOUCH_MS);
  list.addEventListener("pointermove", touch);
  list.addEventListener("pointerdown", () => (pressing = true));
  // Not on `toggle`, which comes later, and could undo a press of Latest.
  list.addEventListener("click", ({ target }) => (opened = target.closest("details:not([open])") ?? opened));
  for (const end of ["pointerup", "pointercancel"]) {
    addEventListener(end, () => {
      if (pressing) touch();
      pressing = false;
    });
  }
  return {
    get scrolled() {
      return list.offsetParent !== null && !scrolledAround(list).next().done;
    },
    get busy() {
      if (list.offsetParent === null) opened = null; // they have left for another tab
      return pressing || performance.now() < stillUntil || Boolean(opened?.open) || this.scrolled;
    },
    goToTop() {
      stillUntil = 0;
      opened = null;
      for (const node of scrolledAround(list)) node.scrollTop = 0;
    },
  };
}

export function feed(game, panel) {
  const list = h(".entries", { role: "log", "aria-live": "off", "aria-label": "Events" });
  const shown = choice("Show", Object.entries(FILTERS), show);
  const empty = h(
    ".empty",
    icon("dice"),
    h("p", "Nothing has stirred yet."),
    h("small", "Each verdict appears here, with its dice."),
  );
  const reading = trackReading(list);
  const latest = button("Latest", showLatest, { look: "latest", hidden: true });
  fill(panel, shown, latest, list, empty);
  show("all");

  function show(what) {
    list.dataset.show = what;
    shown.show(what);
  }

  const seen = new Set();
  let waiting = [];
  let floodUntil = 0;
  let drawing = false;

  function drawSoon() {
    if (!drawing && waiting.length) requestAnimationFrame(draw);
    drawing ||= waiting.length > 0;
  }

  function showLatest() {
    reading.goToTop();
    drawSoon();
  }

  function offerLatest() {
    const held = reading.busy ? waiting.length : 0;
    latest.hidden = !held && !reading.scrolled;
    latest.classList.toggle("lit", held > 0);
    setText(latest.lastChild, held ? `${held} new` : "Latest");
  }

  function draw() {
    drawing = false;
    if (reading.busy) return; // each tick tries again
    // While events come faster than they can be drawn, a row is pushed out before anyone could read it.
    const rows = performance.now() < floodUntil ? 1 : ROWS_A_FRAME;
    for (const event of waiting.splice(0, rows)) list.prepend(rowFor(game, event));
    drawSoon();
    while (list.childElementCount > MOST_ROWS) list.lastChild.remove();
  }

  function add(events) {
    const fresh = events.filter(({ id }) => !seen.has(id) && seen.add(id));
    for (const id of seen)
      if (seen.size > 10 * MOST_ROWS) seen.delete(id);
      else break;
    if (waiting.length && waiting.length + fresh.length > MOST_ROWS)
      floodUntil = performance.now() + FLOOD_MS;
    waiting = [...waiting, ...fresh].slice(-MOST_ROWS);
    drawSoon();
  }

  game.on("events", add);
  game.on("history", add);
  game.on("tick", offerLatest);
  game.on("tick", drawSoon);
}
