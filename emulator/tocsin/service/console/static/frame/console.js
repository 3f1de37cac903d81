// The game master's page: signing in, the tabs, and each view in its place.

import { Game } from "../game/game.js";
import { plan } from "../plan/plan.js";
import { follow, request } from "../common/connection.js";
import { byId, fill, h, setText } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { clock, count, phrase } from "../common/words.js";
import { feed } from "../tabs/feed.js";
import { party } from "../tabs/party.js";
import { brokenInputs, openFaults } from "../tabs/readiness.js";
import { sensors } from "../tabs/sensors.js";
import { settings } from "../tabs/settings.js";
import { zones } from "../tabs/zones.js";
import { dock } from "./dock.js";
import { signIn } from "./sign_in.js";
import { situation } from "./situation.js";

const TABS = { room: "room", feed: "feed", sensors: "sensor", party: "party", game: "game" };
const wide = matchMedia("(min-width: 960px)");
const page = document.body;
let game;

function openTab(name) {
  page.dataset.tab = name === "room" && wide.matches ? "feed" : name; // a wide page always shows the room
  for (const tab of byId("tabs").children)
    tab.setAttribute("aria-current", tab.dataset.tab === page.dataset.tab);
}

function header() {
  document.title = `${game.venue.label} · Tocsin`;
  setText(byId("venue"), game.venue.label);
  const faults = byId("faults");
  faults.prepend(icon("fault"));
  faults.onclick = () => openFaults(game);
  byId("release").prepend(icon("release"));
  byId("release").onclick = () => game.send("release");
  game.watch(["overview", "tick"], () => setText(byId("clock"), clock(game.time)));
  game.watch(["overview"], () => {
    const number = brokenInputs(game).length + Object.keys(game.overview.troubles).length;
    faults.hidden = !number;
    faults.ariaLabel = count(number, "fault");
    fill(faults.lastChild, number, h("span.noun", number === 1 ? " fault" : " faults"));
    const difficulty = game.label("presets", game.overview.difficulty);
    setText(
      byId("mode"),
      [difficulty, `${game.venue.dice} dice`, game.venue.mock && "mock devices"].filter(Boolean).join(" · "),
    );
  });
}

function build() {
  const tab = ([name, glyph]) =>
    h(
      "button",
      { type: "button", "data-tab": name, onclick: () => openTab(name) },
      icon(glyph),
      phrase(name),
    );
  fill(byId("tabs"), Object.entries(TABS).map(tab));
  openTab("room");
  wide.onchange = () => openTab(page.dataset.tab);
  const drawn = Boolean(game.venue.bounds);
  page.classList.toggle("no-plan", !drawn);
  page.dataset.page = "console";
  header();
  situation(game, byId("situation"));
  zones(game, byId("zones"), { withInputs: !drawn });
  dock(game, byId("dock"));
  feed(game, byId("feed"));
  sensors(game, byId("sensors"));
  party(game, byId("party"));
  settings(game, byId("game"));
  if (drawn) plan(game, byId("plan"));
}

/** Runs before each connection, since a restart may have brought a new venue or a new token. */
async function loadVenue() {
  try {
    const venue = await request("/api/venue");
    game ??= new Game(venue);
    if (JSON.stringify(venue) !== JSON.stringify(game.venue)) location.reload();
  } catch (refusal) {
    if (refusal.status === 401) page.dataset.page = "sign-in";
    throw refusal;
  }
}

signIn();

follow(
  "/api/console",
  {
    state(state) {
      const first = !game.overview;
      game.update(state);
      if (first) build();
      page.dataset.page = "console";
    },
    gauges: (gauges) => game.update(gauges),
    history: (events) => game.emit("history", events),
    noise: (character) => game.emit("noise", character),
    room: (room) => game.emit("room", room),
  },
  {
    before: loadVenue,
    onStatus(connected) {
      page.dataset.link = connected ? "live" : "lost";
      if (game) game.lostAt = connected ? null : game.now;
    },
  },
);
