// Before and after a game: the ready check, difficulty, the players' screen and debriefs.

import { fill, h, setText } from "./dom.js";
import { icon } from "./icons.js";
import { request } from "./link.js";
import { readiness } from "./readiness.js";
import { button, choice, openSheet, row, section, toast } from "./sheet.js";

function difficulty(game) {
  const presets = choice("Difficulty", game.labels("presets"), (preset) =>
    game.send("difficulty", { preset }),
  );
  game.watch(["head"], () => presets.show(game.head.difficulty));
  return section("Difficulty", presets);
}

const link = (label, href, glyph) => h("a.button", { href, target: "_blank" }, icon(glyph), h("span", label));

async function fetched(path) {
  try {
    return await request(path);
  } catch (refusal) {
    toast(refusal.message, "refused");
  }
}

async function openScreen(game) {
  const screen = await fetched("/api/screen");
  if (!screen) return;
  const handOver = async () => (await game.post("/api/sign-out", {})) && location.replace(screen.path);
  openSheet("Players' screen", () => [
    h("p.note", "A security panel for a tablet in the room. Its link shows no secret and commands nothing."),
    screen.qr
      ? [h("img.qr", { src: screen.qr, alt: "The link as a QR code" }), h("code", screen.url)]
      : h("p.note", "Only this machine can reach it. For a tablet, run with --console 0.0.0.0:8470."),
    row(link("Open it", screen.path, "screen")),
    row(button("Sign out, and make this device the screen", handOver)),
  ]);
}

async function openGames() {
  const games = await fetched("/api/games");
  if (!games) return;
  const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  openSheet("Past games", () =>
    games.length
      ? games.map(({ number, time }) =>
          row(link(`Game ${number} · ${when(time)}`, `/debrief/${number}`, "debrief")),
        )
      : h("p.note", "A game is listed here once it has been reset."),
  );
}

export function settings(game, panel) {
  const signOut = async () => (await game.post("/api/sign-out", {})) && location.reload();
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
        button("Sign out", signOut, { glyph: "disarmed" }),
      ),
    ),
  );
}
