// The party: where each character is, their gear and its countdowns, and what they can be made to do.

import { initial, tinted } from "../game/avatars.js";
import { button, choice, row, section, select } from "../common/controls.js";
import { each, fill, h, setText } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { openSheet } from "../common/sheet.js";
import { countdown, listed, phrase } from "../common/words.js";

const MOST_CARDS = 4; // a larger party gets a short row each
const SPANS = Object.entries({ "": "Until reset", "30s": "30 seconds", "90s": "90 seconds", "5min": "5 minutes" });
const SEARCHES = [
  ["area", "Search the area"],
  ["something", "Look for an object"],
  ["examine", "Examine an object"],
  ["sense", "Sense"],
];

/** A form that sends one command. A field that is empty or disabled is left out. */
function form(game, command, fixed, fields, verb, close) {
  async function onsubmit(event) {
    event.preventDefault();
    const given = Object.entries(fields)
      .filter(([, field]) => field.value && !field.disabled)
      .map(([key, field]) => [key, field.value]);
    if (await game.send(command, { ...fixed, ...Object.fromEntries(given) })) close();
  }
  const rows = Object.values(fields).map((field) => h("label", field.getAttribute("aria-label"), field));
  return h("form.part", { onsubmit }, rows, h("button.button.solid", verb));
}

function ask(game, title, command, fixed, fields) {
  openSheet(title, ({ close }) => form(game, command, fixed, fields, phrase(command), close));
}

function rollSheet(game, character, { close, signal }) {
  const fields = {
    total: h("input", {
      "aria-label": "Total on the dice, with no bonuses",
      type: "number",
      min: 1,
      required: true,
    }),
    dice: h("input", { "aria-label": "Dice, if it is for one kind of check", placeholder: "d20" }),
  };
  const held = () => game.characters.get(character).roll;
  const withdraw = button("", async () => {
    if (await game.send("roll", { character, on: false, total: held() })) close();
  });
  game.watch(
    [`characters/${character}`],
    () => {
      withdraw.disabled = !held();
      setText(withdraw.lastChild, held() ? `Withdraw the roll of ${held()}` : "No roll is held");
    },
    signal,
  );
  return [form(game, "roll", { character }, fields, "Use it for the next check", close), withdraw];
}

/** Offers only what can be asked for: an object that is still hidden, and help where the rules allow it. */
function searchFields(game, character) {
  const hidden = game.labels("objects").filter(([name]) => !game.objects.get(name).found_by);
  const others = game.labels("characters").filter(([name]) => name !== character);
  const needsObject = (action) => action === "something" || action === "examine";
  const actions = SEARCHES.filter(([action]) => hidden.length > 0 || !needsObject(action));
  const action = select("Action", actions, { onchange: fit });
  const object = select("Object", [["", "Anything"], ...hidden]);
  const zone = select("Zone", [["", "Where they are"], ...game.labels("zones")]);
  const helpers = select("Helped, in examining, by", [["", "Nobody"], ...others]);

  function fit() {
    object.options[0].disabled = needsObject(action.value);
    if (needsObject(action.value) && !object.value) {
      const here = game.characters.get(character).zone;
      [object.value] = hidden.find(([name]) => game.venue.objects[name].zone === here) ?? hidden[0];
    }
    helpers.disabled = action.value !== "examine";
  }
  fit();
  return { action, object, zone, ...(others.length > 0 && { helpers }) };
}

function actionButtons(game, character) {
  const who = game.label("characters", character);
  const sensors = game.labels("watchers").filter(([name]) => game.venue.watchers[name].kind !== "sentry");
  const unknown = () => sensors.filter(([name]) => !game.characters.get(character).knows.includes(name));
  const open = (title, command, fields) => () => ask(game, title, command, { character }, fields());
  const grant = open(`Give ${who} gear`, "grant", () => ({
    gear: select("Gear", game.labels("gear")),
    for: select("For", SPANS),
  }));
  const search = open(`${who} searches`, "search", () => searchFields(game, character));
  const learn = button(
    "Learn",
    open(`${who} learns of a sensor`, "learn", () => ({ sensor: select("Sensor", unknown()) })),
  );
  const roll = button("Roll", () =>
    openSheet(`${who}'s own roll`, (sheet) => rollSheet(game, character, sheet)),
  );
  game.watch([`characters/${character}`], () => {
    learn.disabled = unknown().length === 0;
    roll.classList.toggle("lit", Boolean(game.characters.get(character).roll));
  });
  return row(
    button("Grant", grant),
    sensors.length > 0 && learn,
    roll,
    game.objects.size > 0 && button("Search", search),
  );
}

function gearChip(game, character, gear, held, signal) {
  const [label, badge] = [game.label("gear", gear), h("span.badge")];
  const command = held ? "revoke" : "grant";
  const change = () =>
    ask(game, `${phrase(command)}: ${label}`, command, { character, gear }, { for: select("For", SPANS) });
  const chip = button(label, change, { look: held ? undefined : "withheld" });
  chip.append(badge, icon(held ? "minus" : "plus"));
  game.watch(
    ["tick"],
    () => {
      const record = game.characters.get(character);
      const ms = record[held ? "gear" : "withheld"][gear];
      setText(badge, countdown(game.left({ at: record.at, ms }, "ms")));
    },
    signal,
  );
  return chip;
}

/** Each control shows the game's state and not what was asked for, because a request may fail. */
function controls(game, character, label) {
  const showZone = () => (place.value = game.characters.get(character).zone ?? "");
  const place = select(`Where ${label} is`, [["", "Anywhere"], ...game.labels("zones")], {
    onchange() {
      game.send("place", { character, zone: place.value || undefined });
      showZone();
    },
  });
  const posture = choice(
    "Posture",
    [
      [true, "Sneaking"],
      [false, "Openly"],
    ],
    (sneaking) => game.send("posture", { character, sneaking }),
  );
  const [known, chips] = [h("small.known"), h(".gear")];
  let shownGear, chipsEnd;

  game.watch([`characters/${character}`], () => {
    const { sneaking, knows, gear, withheld } = game.characters.get(character);
    showZone();
    posture.show(sneaking);
    setText(known, knows.length ? `Knows of ${listed(knows.map((name) => game.label("watchers", name)))}` : "");
    const names = JSON.stringify([Object.keys(gear), Object.keys(withheld)]);
    if (names === shownGear) return;
    shownGear = names;
    chipsEnd?.abort();
    chipsEnd = new AbortController();
    const chip = (held) => (item) => gearChip(game, character, item, held, chipsEnd.signal);
    fill(chips, each(gear, chip(true)), each(withheld, chip(false)));
  });
  return [h(".row.whereabouts", place, posture), actionButtons(game, character), chips, known];
}

function zoneOf(game, character) {
  const { zone } = game.characters.get(character);
  return zone ? game.label("zones", zone) : "Anywhere";
}

/** The character's name, over one line on what they are doing and, if asked, where. */
function nameplate(game, character, label, { withZone }) {
  const note = h("small");
  game.watch([`characters/${character}`, "tick"], () => {
    const record = game.characters.get(character);
    const notes = [
      record.search_ms != null && `Searching ${countdown(game.left(record, "search_ms"))}`,
      record.roll && `${record.roll_for_search ? "Will use" : "Holds"} a roll of ${record.roll}`,
      withZone && zoneOf(game, character),
    ];
    setText(note, notes.filter(Boolean).join(" · "));
  });
  return [h(".avatar", initial(label)), h(".names", h("b", label), note)];
}

function card(game, character, label) {
  const heading = h("header", nameplate(game, character, label, { withZone: false }));
  const node = h("article.card.character", heading, controls(game, character, label));
  node.dataset.character = character;
  return tinted(game, character, node);
}

/** Its controls are made when it is first opened. */
function shortRow(game, character, label) {
  const summary = h("summary", nameplate(game, character, label, { withZone: true }), icon("chevron"));
  const node = h("details.member", { "data-character": character }, summary);
  const addControls = () => node.append(h(".character", controls(game, character, label)));
  node.addEventListener("toggle", addControls, { once: true });
  return tinted(game, character, node);
}

const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/** Rows, under a box that finds them by name or by zone. The list changes only as somebody types. */
function searchableRows(game, characters) {
  const rows = characters.map(([name, label]) => shortRow(game, name, label));
  const list = h("article.card", rows);
  const nobody = h("p.note", { hidden: true, role: "status" }, "Nobody has that name, or is in such a zone.");
  const box = h("input", {
    type: "search",
    "aria-label": "Find a character",
    placeholder: "Find by name or zone",
    oninput() {
      const words = plain(box.value).split(/\s+/);
      const matches = (text) => words.every((word) => plain(text).includes(word));
      characters.forEach(([name, label], index) => {
        rows[index].hidden = !matches(label) && !matches(zoneOf(game, name));
      });
      list.hidden = rows.every((node) => node.hidden);
      nobody.hidden = !list.hidden;
    },
  });
  return [box, list, nobody];
}

function members(game) {
  const characters = game.labels("characters");
  if (characters.length > MOST_CARDS) return searchableRows(game, characters);
  if (characters.length > 0) return characters.map(([name, label]) => card(game, name, label));
  return h(
    ".empty",
    icon("party"),
    h("p", "This venue has no characters."),
    h("small", "Every check is against a stranger."),
  );
}

function hiddenObject(game, name, label) {
  const { zone } = game.venue.objects[name];
  const badge = h("span.badge");
  const node = h(
    ".input",
    icon("search"),
    h("span.names", h("span", label), h("small", game.label("zones", zone))),
    badge,
  );
  game.watch([`objects/${name}`], () => {
    const finder = game.objects.get(name).found_by;
    node.dataset.look = finder ? "found" : "quiet";
    setText(badge, finder ? `Found by ${game.label("characters", finder)}` : "Hidden");
  });
  return node;
}

export function party(game, panel) {
  const objects = game.labels("objects").map(([name, label]) => hiddenObject(game, name, label));
  fill(panel, members(game), objects.length > 0 && section("Hidden objects", h("article.card", objects)));
}
