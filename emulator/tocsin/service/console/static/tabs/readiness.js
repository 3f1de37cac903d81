// What is wrong with the room: the list before a game, and the faults during one.

import { inputRow, notesOn } from "../game/inputs.js";
import { button, row, section } from "../common/controls.js";
import { fill, h } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { changingButton } from "../common/press_guard.js";
import { openSheet } from "../common/sheet.js";

export const brokenInputs = (game) =>
  [...game.inputs].filter(([, input]) => input.health === "fault" && !input.bypassed).map(([name]) => name);

const item = (glyph, text) => h("li", icon(glyph), h("span", text));

export function openFaults(game) {
  const faults = Object.entries(game.overview.troubles).map(([source, why]) => item("fault", `${source}: ${why}`));
  openSheet("Faults", ({ signal }) => [
    brokenInputs(game).map((name) => inputRow(game, name, { signal })),
    faults.length > 0 && h("ul.blockers", faults),
  ]);
}

export function readiness(game) {
  const [list, walk] = [h("ul.blockers"), h(".place")];
  const showWalk = changingButton(walk);
  let listed;
  game.watch(["overview", "tick"], () => {
    const { blockers, blind, walk_test: testing } = game.overview;
    const toggle = () => game.send("walk_test", { on: !testing });
    showWalk([testing], () => button(testing ? "End walk test" : "Walk test", toggle, { glyph: "motion" }));
    const notes = [...game.meters.keys()].flatMap((name) =>
      notesOn(game, name).map((note) => `${game.label("inputs", name)}: ${note}`),
    );
    const latest = JSON.stringify([blockers, blind, notes]);
    if (latest === listed) return;
    listed = latest;
    const where = blind.map((zone) => game.label("zones", zone)).join(", ");
    const items = blockers.map((blocker) => item("fault", blocker));
    if (blind.length) items.push(item("bypass", `No sensor can watch: ${where}.`));
    if (!items.length) items.push(h("li.clear", icon("evaded"), h("span", "Nothing blocks a new game.")));
    fill(list, [...items, ...notes.map((note) => item("noise", note))]);
  });
  // The buttons come first, so that they stay where they are as the list changes.
  const check = button("Ready check", () => game.send("ready"), { glyph: "evaded" });
  return section("Before the players come in", row(check, walk), list);
}
