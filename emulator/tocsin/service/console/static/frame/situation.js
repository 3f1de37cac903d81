// The strip that shows the game's situation, with the one button that is most likely to be needed next.

import { alarmsIn } from "../game/alarms.js";
import { button } from "../common/controls.js";
import { fill, h, setText } from "../common/dom.js";
import { icon, setIcon } from "../common/icons.js";
import { changingButton, settleUnder } from "../common/press_guard.js";
import { count, countdown, sentence } from "../common/words.js";
import { askReset } from "./dock.js";

const MOST_NAMED = 2;

function named(game, zones) {
  if (zones.length > MOST_NAMED) return zones.length === game.zones.size ? "every zone" : `${zones.length} zones`;
  return zones.map((name) => game.label("zones", name)).join(" and ");
}

const zonesIn = (game, ...states) => [...game.zones.keys()].filter((name) => states.includes(game.zones.get(name).state));

function soonest(game, zones) {
  const left = Math.min(...zones.map((name) => game.left(game.zones.get(name), "left_ms") ?? Infinity));
  return left === Infinity ? null : left;
}

function released({ overview }) {
  const also = overview.paused ? " The game is paused too." : overview.walk_test ? " A walk test is on too." : "";
  const detail = `Every output is held off, and nothing is watched.${also}`;
  return { look: "released", glyph: "release", title: "Released", detail, action: ["Reset", "reset"] };
}

function walkTest(game) {
  const ticked = game.walkTested.filter((name) => game.inputs.get(name).seen).length;
  const progress = game.walkTested.length
    ? `${ticked} of ${count(game.walkTested.length, "input")} ticked off.`
    : "This venue has no devices to tick off.";
  const action = ["End test", "walk_test", { on: false }];
  const lone = Object.keys(game.overview.false_trips).map((name) => game.label("inputs", name));
  const finding = lone.length ? ` Tripped with no other sign of anybody: ${lone.join(", ")}.` : "";
  const detail = `${progress} Outputs are off.${finding}`;
  return { look: "arming", glyph: "motion", title: "Walk test", detail, action };
}

/** The note of an input that works less well than it could or, if there are several, where to read them. */
function note(game) {
  const noted = [...game.meters].filter(([name, meter]) => meter.note && !game.inputs.get(name).bypassed);
  if (noted.length > 1) return `${noted.length} inputs work less well than they could: see Sensors.`;
  return noted.map(([name, meter]) => `${game.label("inputs", name)}: ${meter.note}`)[0];
}

function raised(game) {
  const [{ state, zones, cause, ids }, ...others] = alarmsIn(game).filter((alarm) => alarm.state);
  const word = (state) => (state === "alarm" ? "Alarm" : "Pending");
  const also = others.slice(0, MOST_NAMED).map((other) => {
    return `${word(other.state)} in ${named(game, other.zones)} too: ${other.cause}`;
  });
  if (others.length > MOST_NAMED) also.push(`And ${others.length - MOST_NAMED} more.`);
  return {
    title: `${word(state)}: ${named(game, zones)}`,
    detail: [sentence(cause), ...also].join("\n"),
    left: soonest(game, zones),
    action: [...(state === "alarm" ? ["Undo alarm", "undo"] : ["Veto", "veto"]), { alarm: ids }],
  };
}

/** The words for armed zones. If some are suspicious, `first` replaces the opening sentence. */
function watching(game, title, first) {
  const armed = zonesIn(game, "armed", "suspicious");
  const blind = armed.filter((name) => game.overview.blind.includes(name));
  const watched = armed.filter((name) => !blind.includes(name));
  if (!watched.length) {
    const detail = `No sensor is watching ${blind.length === game.zones.size ? "the room" : named(game, blind)}.`;
    return { look: "suspicious", glyph: "bypass", title: `${title}, but blind`, detail };
  }
  const words = [first ?? `Watching ${named(game, watched)}.`, blind.length > 0 && `Blind in ${named(game, blind)}.`];
  return { title, detail: [...words, note(game)].filter(Boolean).join(" ") };
}

function describe(game) {
  const { overview } = game;
  const worst = zonesIn(game, overview.state);
  if (overview.released) return released(game);
  if (overview.paused) {
    const detail = "The clock and the checks are stopped.";
    return { look: "arming", glyph: "pause", title: "Paused", detail, action: ["Resume", "resume"] };
  }
  if (overview.walk_test) return walkTest(game);
  switch (overview.state) {
    case "alarm":
    case "pending":
      return raised(game);
    case "suspicious":
      return watching(game, "Suspicious", `On edge in ${named(game, worst)}.`);
    case "arming":
      return { title: "Arming", detail: `Time to leave ${named(game, worst)}.`, left: soonest(game, worst) };
    case "armed":
      return watching(game, "Armed");
    default:
      return { title: "Disarmed", detail: "Nothing is watched.", action: ["Arm the room", "arm"] };
  }
}

export function situation(game, node) {
  const glyph = icon("armed");
  const [title, detail, timer, slot] = [h("h2"), h("p"), h(".timer"), h(".next")];
  fill(node, h(".emblem", glyph), h(".words", { role: "status" }, title, detail), h(".beside", slot, timer));
  const offer = changingButton(slot);
  settleUnder(node);

  game.watch(["overview", "tick"], () => {
    const now = describe(game);
    node.dataset.state = now.look ?? game.overview.state;
    setIcon(glyph, now.glyph ?? game.overview.state);
    setText(title, now.title);
    setText(detail, now.detail);
    setText(timer, countdown(now.left));
    const [label, command, fields] = now.action ?? [];
    const act = () => (command === "reset" ? askReset(game) : game.send(command, fields));
    offer(now.action, () => button(label, act, { look: "solid" }));
    node.classList.toggle("offering", Boolean(label));
  });
}
