// One input: its level, health and meter, and the sheet that trips or bypasses it.

import { button, row, section } from "../common/controls.js";
import { h, setText } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { openSheet } from "../common/sheet.js";
import { countdown, sentence } from "../common/words.js";

const QUIETEST_DB = -80;
const LEVELS = ["Quiet", "Soft", "Loud"];

/** An input's condition, as a name for the style sheet and as words for the reader. */
export function conditionOf(game, name) {
  const input = game.inputs.get(name);
  if (input.tripped) return ["active", `Tripped ${countdown(game.left(input, "trip_ms")) || "by hand"}`];
  if (input.bypassed) return ["bypassed", `Bypassed ${countdown(game.left(input, "bypass_ms"))}`];
  if (input.health === "fault") return ["fault", "Fault"];
  if (input.health === "warming") return ["warming", "Warming"];
  if (input.left_over) return ["warming", "From before"];
  const { type } = game.venue.inputs[name];
  if (type === "microphone") {
    if (game.overview.mute_ms != null || game.meters.get(name)?.blanked) return ["bypassed", "Muted"];
  }
  if (game.overview.walk_test && game.walkTested.includes(name) && !input.level)
    return input.seen ? ["seen", "Ticked off"] : ["quiet", "Not yet"];
  if (input.untested) return ["near_miss", "Untested"];
  return [input.level ? "active" : "quiet", LEVELS[input.level]];
}

/** What the game master should know of an input that works: its driver's note, and a walk test's finding. */
export function notesOn(game, name) {
  const finding = game.overview.false_trips[name];
  return [game.meters.get(name)?.note, finding && sentence(finding.replaceAll("`", ""))].filter(Boolean);
}

/** The bar is in dBFS if the microphone has thresholds, and otherwise shows its loudness. */
function soundMeter(game, name, signal) {
  const { marks: thresholds } = game.venue.inputs[name];
  const inDecibels = thresholds[0] != null;
  const share = (db) => Math.min(1, Math.max(0, 1 - db / QUIETEST_DB));
  const bar = h("i");
  const marks = (inDecibels ? thresholds.filter((db) => db != null).map(share) : [0.5, 1]).map((place) => {
    const mark = h("u");
    mark.style.left = `min(${100 * place}%, 100% - 2px)`;
    return mark;
  });
  const show = () => {
    const { measure, loudness } = game.meters.get(name) ?? {};
    const heard = Math.max((loudness ?? 0) / 100, game.inputs.get(name).level / 2);
    bar.style.scale = `${inDecibels ? share(measure ?? QUIETEST_DB) : heard} 1`;
  };
  game.watch([`meters/${name}`, `inputs/${name}`], show, signal);
  return h(".meter.sound", bar, marks);
}

function detailOf(game, name) {
  const { type } = game.venue.inputs[name];
  const { reason } = game.inputs.get(name);
  const { measure, distance_m: distance } = game.meters.get(name) ?? {};
  if (reason) return sentence(reason);
  if (game.inputs.get(name).left_over) return "Active from before. It counts once it has been still, or after Arm.";
  const measured =
    measure != null && (type === "microphone" ? `${Math.round(measure)} dBFS` : String(measure));
  return [game.venue.inputs[name].label && name, type, measured, distance != null && `${distance.toFixed(1)} m`].filter(Boolean).join(" · ");
}

export function inputRow(game, name, { signal, opens = true } = {}) {
  const [badge, detail, note] = [h("span.badge"), h("small"), h("small.caution")];
  const node = h(
    opens ? "button.input" : ".input",
    { "data-input": name, ...(opens && { type: "button", onclick: () => openInput(game, name) }) },
    h("span.pips", h("i"), h("i")),
    h("span.names", h("span", game.label("inputs", name)), detail, note),
    badge,
    opens && icon("chevron"),
    game.venue.inputs[name].type === "microphone" && soundMeter(game, name, signal),
  );
  const show = () => {
    const [look, words] = conditionOf(game, name);
    node.dataset.look = look;
    node.dataset.level = game.inputs.get(name).level;
    setText(badge, words);
    setText(detail, detailOf(game, name));
    setText(note, notesOn(game, name).join(" "));
  };
  game.watch([`inputs/${name}`, `meters/${name}`], show, signal);
  // Another input's trip can take a walk test's finding back.
  if (game.venue.inputs[name].type === "microphone") game.on("overview", show, signal);
  game.on("tick", () => (game.inputs.get(name).trip_ms ?? game.inputs.get(name).bypass_ms) && show(), signal);
  return node;
}

/** `subject` is `{ input }` or `{ watcher }`. */
export function bypassing(game, table, subject, signal) {
  const [name] = Object.values(subject);
  const bypass = (fields) => () => game.send("bypass", { ...subject, ...fields });
  const restore = button("Bring it back", bypass({ on: false }));
  game.watch([`${table}/${name}`], () => (restore.disabled = !game[table].get(name).bypassed), signal);
  return section(
    "Bypass",
    row(
      button("1 min", bypass({ for: "1min" })),
      button("5 min", bypass({ for: "5min" })),
      button("Until reset", bypass({})),
    ),
    row(restore),
  );
}

export function openInput(game, input) {
  const trip = (fields) => () => game.send("trip", { input, ...fields });
  const presses = game.venue.inputs[input].presses.map((level, index) =>
    button(index ? "Press hard" : "Press", () => game.act("press", { input, level })),
  );
  openSheet(game.label("inputs", input), ({ signal }) => [
    inputRow(game, input, { signal, opens: false }),
    presses.length > 0 && section("Mock device", row(presses)),
    section(
      "Trip by hand",
      row(button("Soft, 2 s", trip({ for: "2s" })), button("Loud, 2 s", trip({ level: 2, for: "2s" }))),
      row(button("Hold", trip({})), button("Let go", trip({ level: 0 }))),
    ),
    bypassing(game, "inputs", { input }, signal),
  ]);
}
