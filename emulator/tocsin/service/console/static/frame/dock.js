// The large buttons for the whole room. Release is not among them: it is in the header, on every tab.

import { button, row } from "../common/controls.js";
import { fill, h, setText } from "../common/dom.js";
import { changingButton } from "../common/press_guard.js";
import { confirmFirst, openSheet } from "../common/sheet.js";
import { countdown } from "../common/words.js";

const RESET = "This clears alarms, suspicion, timers, granted gear and bypasses, and starts a new log.";
const MUTES = { "10 s": 10_000, "30 s": 30_000, "2 min": 120_000 };

export function askReset(game) {
  const asked = game.seen; // so that an answer meant for this game cannot reset the next
  confirmFirst("Start a new game?", RESET, "Reset the game", () => {
    game.seen = { ...game.seen, overview: { ...game.seen.overview, game_ms: asked.overview.game_ms } };
    game.send("reset");
  });
}

function askMute(game) {
  openSheet("Mute microphones", ({ close, signal }) => {
    const send = (fields) => () => {
      close();
      game.send("mute", fields);
    };
    const spans = Object.keys(MUTES).map((span) => button(span, send({ for: span })));
    const [note, end] = [h("p.note"), button("End the mute", send({ on: false }))];
    const show = () => {
      const left = game.left(game.overview, "mute_ms");
      setText(note, left ? `Muted for ${countdown(left)} more.` : "For a spoken hint, or a cue.");
      end.disabled = !left;
      Object.values(MUTES).forEach((ms, index) => (spans[index].disabled = ms <= left));
    };
    game.watch(["overview", "tick"], show, signal);
    return [note, row(spans), row(end)];
  });
}

export function dock(game, node) {
  const plain = (label, command, glyph) => button(label, () => game.send(command), { glyph });
  const [pause, mute] = [h(".place"), button("Mute", () => askMute(game), { glyph: "mute" })];
  const showPause = changingButton(pause);
  fill(
    node,
    plain("Arm", "arm", "armed"),
    plain("Disarm", "disarm", "disarmed"),
    plain("Trigger", "trigger", "alarm"),
    button("Undo", () => game.takeBack("undo"), { glyph: "undo" }),
    pause,
    mute,
    button("Reset", () => askReset(game), { glyph: "reset" }),
  );

  game.watch(["overview", "tick"], () => {
    const next = game.overview.paused ? ["Resume", "resume", "play"] : ["Pause", "pause", "pause"];
    showPause(next, () => plain(...next));
    const muted = game.left(game.overview, "mute_ms");
    setText(mute.lastChild, muted ? countdown(muted) : "Mute");
    mute.ariaLabel = "Mute";
    mute.classList.toggle("lit", Boolean(muted));
  });
}
