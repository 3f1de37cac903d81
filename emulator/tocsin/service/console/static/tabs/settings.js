// Before and after a game: the ready check, difficulty, the players' screen and debriefs.

import { request, signOutTo } from "../common/connection.js";
import { button, choice, row, section, select } from "../common/controls.js";
import { fill, h, setText } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { openSheet } from "../common/sheet.js";
import { toast } from "../common/toast.js";
import { sentence } from "../common/words.js";
import { readiness } from "./readiness.js";

const READING_GAMES_MS = 125_000; // a little more than the daemon allows itself

function difficulty(game) {
  const presets = choice("Difficulty", game.labels("presets"), (preset) =>
    game.send("difficulty", { preset }),
  );
  game.watch(["overview"], () => presets.show(game.overview.difficulty));
  return section("Difficulty", presets);
}

const link = (label, href, glyph) => h("a.button", { href, target: "_blank" }, icon(glyph), h("span", label));

/** Fills `node` with what `show` makes of an answer, or with why there is none. The latest call wins. */
async function load(node, path, show, timeoutMs) {
  const waiting = h("p.note", "Loading…");
  fill(node, waiting);
  const content = await request(path, undefined, timeoutMs).then(show, (refusal) =>
    h("p.note", { role: "alert" }, sentence(refusal.message)),
  );
  if (waiting.parentNode) fill(node, content);
}

const signOut = (path) => signOutTo(path).catch((refusal) => toast(refusal.message, "refused"));

function screenLink({ path, url, qr }) {
  return [
    qr
      ? [h("img.qr", { src: qr, alt: "The link as a QR code" }), h("code", url)]
      : h("p.note", "Only this computer can open it. For a tablet, Tocsin must be set up for the network."),
    row(link("Open it", path, "screen")),
    row(button("Sign out, and make this device the screen", () => signOut(path))),
  ];
}

function openScreen(game) {
  const shown = h(".part");
  const show = (zone) => load(shown, `/api/screen?${new URLSearchParams({ zone })}`, screenLink);
  const zones = select("Shows", [["", "Every zone"], ...game.labels("zones")], {
    onchange: () => show(zones.value),
  });
  show("");
  openSheet("Players' screen", () => [
    h("p.note", "A security panel for a tablet in the room. Its link shows no secret and commands nothing."),
    h("label", "Shows", zones),
    shown,
  ]);
}

function pastGame({ number, began, result }) {
  const words = h("span.names", h("b", result), h("small", `Game ${number} · ${began}`));
  return h("a.button", { href: `/debrief/${number}`, target: "_blank" }, words);
}

function openGames() {
  const list = h(".part");
  const show = (games) =>
    games.length
      ? [link("Season's summary", "/season", "debrief"), games.map(pastGame)]
      : h("p.note", "A game is listed here once it has been reset.");
  load(list, "/api/games", show, READING_GAMES_MS);
  openSheet("Past games", () => list);
}

export function settings(game, panel) {
  fill(
    panel,
    readiness(game),
    difficulty(game),
    section(
      "Debrief",
      row(link("This game", "/debrief", "debrief"), button("Past games", openGames, { glyph: "feed" })),
    ),
    section(
      "Devices",
      row(
        button("Players' screen", () => openScreen(game), { glyph: "screen" }),
        button("Sign out", () => signOut("/"), { glyph: "disarmed" }),
      ),
    ),
  );
}
