// The floor plan. Shapes are drawn in metres; markers and words are pinned over them at a fixed size.

import { conditionOf, openInput } from "../game/inputs.js";
import { iconButton } from "../common/controls.js";
import { fill, h, points, svg } from "../common/dom.js";
import { icon, setIcon } from "../common/icons.js";
import { phrase } from "../common/words.js";
import { Board, MOST_FLASHES } from "./board.js";
import { lamps } from "./lamps.js";
import { odds } from "./odds.js";
import { signs } from "./signs.js";
import { tokens, walkers } from "./walkers.js";

const ZOOMS = [1, 1.6, 2.6, 4];

function drawZone(game, name, { outline }) {
  const hatch = svg("polygon.hatch", { points: points(outline) });
  const shape = svg(
    "g.area",
    svg("polygon.ground", { points: points(outline) }),
    svg("polygon.tint", { points: points(outline) }),
    hatch,
  );
  game.watch([`zones/${name}`], () => (shape.dataset.state = game.zones.get(name).state));
  return shape;
}

function drawDevice(game, board, name, readers) {
  const { position, coverage } = game.venue.inputs[name];
  const cover = svg("polygon.cover", { points: points(coverage) });
  const title = readers.map((reader) => game.label("watchers", reader)).join(", ") || name;
  const kind = game.venue.watchers[readers[0]]?.kind;
  const glyph = icon(kind);
  const point = (on) => () => cover.classList.toggle("pointed", on);
  const marker = h(
    "button.device",
    {
      type: "button",
      "data-device": name,
      onclick: () => openInput(game, name),
      onpointerenter: point(true),
      onpointerleave: point(false),
      onfocus: point(true),
      onblur: point(false),
    },
    h("span.disc", glyph),
  );
  board.pin(marker, position);
  game.watch([`inputs/${name}`, `meters/${name}`, ...readers.map((reader) => `watchers/${reader}`)], () => {
    const unwatched = readers.length > 0 && readers.every((reader) => game.watchers.get(reader).bypassed);
    const [look, words] = unwatched ? ["bypassed", "Bypassed"] : conditionOf(game, name);
    for (const node of [marker, cover])
      Object.assign(node.dataset, { look, level: game.inputs.get(name).level });
    setIcon(glyph, { fault: "fault", warming: "arming", bypassed: "bypass", seen: "evaded" }[look] ?? kind);
    marker.title = marker.ariaLabel = `${title}: ${words.replace(/ ?[\d:]*$/, "")}`;
  });
  return cover;
}

/** Stripes, so that an alerted zone differs by more than its colour. */
function hatches(board) {
  const size = Math.max(board.width, board.height) / 60;
  const pattern = (state, d) =>
    svg(
      "pattern",
      {
        id: state,
        "data-state": state,
        width: size,
        height: size,
        viewBox: "0 0 10 10",
        patternUnits: "userSpaceOnUse",
        patternTransform: "rotate(45)",
      },
      svg("path", { d }),
    );
  return svg(
    "defs",
    pattern("suspicious", "M4.6 0h.8v10h-.8z"),
    pattern("pending", "M3.5 0h3v10h-3z"),
    pattern("alarm", "M4.3 0h1.4v10H4.3zM0 4.3h10v1.4H0z"),
  );
}

export function plan(game, node) {
  const { venue } = game;
  const board = new Board(venue);
  const placed = Object.keys(venue.inputs).filter((name) => venue.inputs[name].position);
  const readersOf = (input) =>
    Object.keys(venue.watchers).filter((name) => venue.watchers[name].inputs.includes(input));
  const heat = svg("g.heat");
  fill(
    board.shapes,
    hatches(board),
    board.outlined.map(([name, zone]) => drawZone(game, name, zone)),
    heat,
    // A radar sees through the outer walls too, where there is no plan to draw on.
    svg(
      "clipPath",
      { id: "bounds" },
      svg("rect", { x: board.left, y: -board.top, width: board.width, height: board.height }),
    ),
    svg(
      "g",
      { "clip-path": "url(#bounds)" },
      placed.map((name) => drawDevice(game, board, name, readersOf(name))),
    ),
    svg("path.walls", { d: venue.walls.map((wall) => `M${points(wall)}`).join("") }),
  );
  game.on("events", (events) => {
    const checks = events.filter(({ type }) => type === "check");
    for (const { input, outcome, character } of checks.slice(-MOST_FLASHES)) {
      const { position } = venue.inputs[input];
      const who = character ? game.label("characters", character) : "a stranger";
      const words = game.characters.size > 1 ? `${phrase(outcome)}: ${who}` : phrase(outcome);
      if (position) board.flash(position, outcome, words);
    }
  });

  const view = h(".view", board.node);
  view.style.aspectRatio = Math.max(0.9, (board.width + board.width / 8) / (board.height + board.width / 8));
  let zoom = 0;
  function fit() {
    if (!view.offsetWidth) return; // another tab is open
    const crowded = board.fit(view, ZOOMS[zoom], placed.length + Object.keys(venue.walkers).length / 3); // they stand in groups
    lens.classList.toggle("needed", crowded || zoom > 0); // a phone shows the zoom buttons only then
    arrange();
  }
  /** Puts the labels where the markers leave space. */
  function arrange() {
    const devices = placed.map((name) => board.boxAt(venue.inputs[name].position, board.sizes.device));
    const markers = [...devices, ...play.arrange()];
    map.keepClearOf([...markers, ...arrangeSigns(markers)]);
  }
  const zoomBy = (step) => () => {
    zoom = Math.min(ZOOMS.length - 1, Math.max(0, zoom + step));
    fit();
    view.classList.toggle("zoomed", zoom > 0);
    view.scrollTo((view.scrollWidth - view.clientWidth) / 2, (view.scrollHeight - view.clientHeight) / 2);
  };
  const arrangeSigns = signs(game, board);
  const play = venue.mock ? walkers(game, board) : tokens(game, board);
  game.on("settled", fit);
  const map = odds(game, board, heat, play);
  const lens = h(
    ".lens",
    map.toggle,
    iconButton("minus", "Zoom out", zoomBy(-1)),
    iconButton("plus", "Zoom in", zoomBy(1)),
  );
  fill(node, lamps(game), view, map.legend, h(".tools", play.tools, lens));
  new ResizeObserver(fit).observe(view);
}
