// The large buttons for the whole room.

import { fill, setText } from "./dom.js";
import { setIcon } from "./icons.js";
import { button, confirmFirst, openSheet, row } from "./sheet.js";
import { countdown } from "./words.js";

const RESET = "This clears alarms, suspicion, timers, granted gear and bypasses, and starts a new log.";

function askMute(game) {
  openSheet("Mute microphones for", ({ close }) =>
    row(
      ["10 s", "30 s", "2 min"].map((span) =>
        button(span, () => (close(), game.send("mute", { for: span }))),
      ),
    ),
  );
}

export function dock(game, node) {
  const plain = (label, command, glyph) => button(label, () => game.send(command), { glyph });
  const pause = button("Pause", () => game.send(game.head.paused ? "resume" : "pause"), { glyph: "pause" });
  const mute = button("Mute", () => askMute(game), { glyph: "mute" });
  const reset = () => confirmFirst("Start a new game?", RESET, "Reset the game", () => game.send("reset"));
  fill(
    node,
    plain("Arm", "arm", "armed"),
    plain("Disarm", "disarm", "disarmed"),
    plain("Trigger", "trigger", "alarm"),
    button("Undo", () => game.takeBack("undo"), { glyph: "undo" }),
    pause,
    mute,
    plain("Release", "release", "release"),
    button("Reset", reset, { glyph: "reset" }),
  );

  game.watch(["head", "tick"], () => {
    const muted = game.left(game.head, "mute_ms");
    setText(pause.lastChild, game.head.paused ? "Resume" : "Pause");
    setIcon(pause.firstChild, game.head.paused ? "play" : "pause");
    setText(mute.lastChild, muted ? `Mute ${countdown(muted)}` : "Mute");
    mute.classList.toggle("lit", Boolean(muted));
  });
}
