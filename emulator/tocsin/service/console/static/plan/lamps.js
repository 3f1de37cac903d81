// Every output at a glance, above the plan: a siren or a lamp lights up as the real one would.

import { h, setText } from "../common/dom.js";
import { icon } from "../common/icons.js";
import { outputValue, phrase } from "../common/words.js";

function lamp(game, name) {
  const { label, mode, noisy } = game.venue.output_rules[name];
  const [light, state] = [h("span.light", noisy && icon("noise")), h("b")];
  const node = h(
    "li",
    { "data-lamp": name, "data-mode": mode },
    light,
    h("span.one-line", label || phrase(name)),
    state,
  );
  node.classList.toggle("noisy", noisy);
  game.watch(["outputs"], () => {
    const value = game.outputs[name];
    node.classList.toggle("on", value > 0);
    node.style.setProperty("--value", value);
    setText(state, outputValue(value));
  });
  return node;
}

export function lamps(game) {
  const items = game.venue.outputs.map((name) => lamp(game, name));
  return items.length > 0 && h("ul.lamps", { "aria-label": "Outputs" }, items);
}
