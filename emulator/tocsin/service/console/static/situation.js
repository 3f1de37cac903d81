// The strip that says how things stand, with the one thing most likely to be wanted next.

import { fill, h, setText } from "./dom.js";
import { icon, setIcon } from "./icons.js";
import { button } from "./sheet.js";
import { countdown, phrase, sentence } from "./words.js";

function reading(game) {
  const { head } = game;
  const named = (state) => [...game.zones].filter(([, zone]) => zone.state === state);
  const worst = named(head.state);
  const where = worst.map(([name]) => game.label("zones", name)).join(", ");
  // A title has room for one name, and a line that is cut short would hide the rest.
  const briefly = worst.length > 1 ? `${worst.length} zones` : where;
  const soonest = Math.min(...worst.map(([, zone]) => game.left(zone, "left_ms") ?? Infinity));
  const left = soonest === Infinity ? null : soonest;
  const latest = game.latestAlarm;
  const [cause, alarm] = latest ? [game.zones.get(latest).cause, game.alarmsOf(latest)] : [""];

  if (head.paused) {
    const detail = "The clock, checks and outputs are stopped.";
    return { look: "arming", glyph: "pause", title: "Paused", detail, action: ["Resume", "resume"] };
  }
  if (head.walk_test) {
    const devices = [...game.inputs].filter(([name]) => game.venue.inputs[name].type !== "virtual");
    const detail = `${devices.filter(([, input]) => input.seen).length} of ${devices.length} inputs ticked off. Outputs are off.`;
    return {
      look: "arming",
      glyph: "motion",
      title: "Walk test",
      detail,
      action: ["End test", "walk_test", { on: false }],
    };
  }
  switch (head.state) {
    case "alarm":
      return { title: `Alarm: ${briefly}`, detail: sentence(cause), left, action: ["Undo alarm", "undo", { alarm }] };
    case "pending":
      return { title: `Pending: ${briefly}`, detail: sentence(cause), left, action: ["Veto", "veto", { alarm }] };
    case "suspicious":
      return { title: "Suspicious", detail: `On edge: ${where}.` };
    case "arming":
      return { title: "Arming", detail: `Time to leave: ${where}.`, left };
    case "armed":
      return {
        title: "Armed",
        detail: `Watching ${worst.length > 1 && worst.length === game.zones.size ? "every zone" : where}.`,
      };
    default: {
      const detail = head.released ? "Released: every output is held off." : "Nothing is watched.";
      return { title: phrase(head.state), detail, action: ["Arm the room", "arm"] };
    }
  }
}

export function situation(game, node) {
  const glyph = icon("armed");
  const [title, detail, timer, slot] = [h("h2"), h("p"), h(".timer"), h(".next")];
  fill(node, h(".emblem", glyph), h(".words", { role: "status" }, title, detail), timer, slot);
  let offered;

  game.watch(["head", "tick"], () => {
    const now = reading(game);
    node.dataset.state = now.look ?? game.head.state;
    setIcon(glyph, now.glyph ?? game.head.state);
    setText(title, now.title);
    setText(detail, now.detail);
    setText(timer, countdown(now.left));
    const [label, command, fields] = now.action ?? [];
    // A new button, so that a press begun on Veto can never end on something else.
    const offer = JSON.stringify(now.action);
    if (offer !== offered)
      fill(slot, label && button(label, () => game.send(command, fields), { look: "solid" }));
    node.classList.toggle("offering", Boolean(label));
    offered = offer;
  });
}
