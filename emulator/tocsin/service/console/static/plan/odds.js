// The odds of being detected in a round, laid over the plan.

import { request } from "../common/connection.js";
import { button, select } from "../common/controls.js";
import { fill, h, setText, svg } from "../common/dom.js";
import { toast } from "../common/toast.js";
import { oddsLabels } from "./odds_labels.js";

const TIMEOUT_MS = 130_000;
const BETWEEN_REQUESTS_MS = 300;
const RULE = "A sensor checks whoever in its zone it is likeliest to detect, wherever they stand.";
const EITHER = new Intl.ListFormat("en-GB", { type: "disjunction" });
// Brighter is worse, so the map can be read without telling colours apart.
const RAMP = [
  [51, 52, 107],
  [113, 54, 138],
  [188, 63, 124],
  [238, 113, 84],
  [253, 199, 104],
];

function colour(percent) {
  const place = (percent / 100) * (RAMP.length - 1);
  const [below, above] = [RAMP[Math.floor(place)], RAMP[Math.ceil(place)]];
  return below.map((channel, index) => channel + (above[index] - channel) * (place % 1));
}

function picture({ bounds: [left, bottom, right, top], columns, rows, percent }) {
  const pixels = new ImageData(columns, rows);
  percent.flat().forEach((cell, index) => cell && pixels.data.set([...colour(cell), 255], 4 * index));
  const canvas = h("canvas", { width: columns, height: rows });
  canvas.getContext("2d").putImageData(pixels, 0, 0);
  const box = { x: left, y: -top, width: right - left, height: top - bottom };
  return svg("image", { ...box, href: canvas.toDataURL(), preserveAspectRatio: "none" });
}

/** Explains whose odds the map shows, if there are several characters. */
function whoIsChecked(game, character, map) {
  if (game.characters.size < 2) return "";
  if (!character) return `${RULE} The party keeps together here.`;
  const [first, ...others] = Object.entries(map.checked_instead);
  if (!first) return `${RULE} The others stay where they are.`;
  const [who, watchers] = first;
  const more = others.length > 0 ? " Other sensors check others." : "";
  const setOff = `if ${game.label("characters", character)} sets off ${EITHER.format(watchers)}`;
  return `${RULE} So ${setOff}, the check and the figure are ${who}'s.${more}`;
}

export function odds(game, board, layer, play) {
  const toggle = button("Odds", () => show(legend.hidden), {
    glyph: "dice",
    "aria-label": "Odds map",
    "aria-pressed": "false",
  });
  const whose = select("Whose odds", [["", "The whole party"], ...game.labels("characters")], {
    hidden: game.characters.size < 2,
    onchange: () => (whose.value && play.choose ? play.choose({ character: whose.value }) : refresh()),
  });
  const [title, scale, rule, notes] = [h("span.title"), h("i"), h("p.rule"), h("div")];
  scale.style.background = `linear-gradient(90deg, ${RAMP.map((stop) => `rgb(${stop})`)})`;
  const details = h("details", h("summary", "Notes"), notes);
  const legend = h(
    ".legend",
    { hidden: true },
    whose,
    title,
    h("span.scale", "1%", scale, "100%"),
    rule,
    details,
  );
  const showLabels = oddsLabels(board);
  let map = null;
  let taken = [];
  let busy = false;
  let wanted = false;
  whose.value = game.characters.has(play.character) ? play.character : "";

  function show(on) {
    legend.hidden = !on;
    toggle.setAttribute("aria-pressed", on);
    board.node.classList.toggle("mapped", on);
    draw(null);
    refresh();
  }

  function draw(latest, character, pace) {
    map = latest;
    fill(layer, map && picture(map));
    showLabels(map, taken);
    const who = character ? game.label("characters", character) : "The party";
    setText(title, map ? `${who} at a ${pace}: detected in a round, while armed` : "Working out the odds…");
    setText(rule, map ? whoIsChecked(game, character, map) : "");
    fill(
      notes,
      map?.notes.map((note) => h("p", note)),
    );
    details.hidden = !notes.hasChildNodes();
  }

  /** Tocsin knows what the odds depend on, and works them out again only if that has changed. */
  async function refresh() {
    wanted = true;
    if (busy) return;
    busy = true;
    while (wanted && !legend.hidden) {
      wanted = false;
      const [character, pace] = [whose.value, play.pace];
      const query = new URLSearchParams({
        pace,
        ...(character && { character }),
        ...(map && { version: map.version }),
      });
      try {
        const latest = await request(`/api/odds?${query}`, undefined, TIMEOUT_MS);
        if (latest.percent && !legend.hidden) draw(latest, character, pace);
      } catch (refusal) {
        show(false);
        toast(refusal.message, "refused");
      }
      await new Promise((done) => setTimeout(done, BETWEEN_REQUESTS_MS));
    }
    busy = false;
  }

  game.on("play", () => {
    if (whose.value) whose.value = play.character;
    refresh();
  });
  for (const topic of ["overview", "outputs"]) game.on(topic, refresh);
  return { toggle, legend, keepClearOf: (boxes) => showLabels(map, (taken = boxes)) };
}
