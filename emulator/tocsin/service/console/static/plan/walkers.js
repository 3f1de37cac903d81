// Characters on the plan. Under --mock the user moves them; otherwise they stand in their zones.

import { initial, tinted } from "../game/avatars.js";
import { button, choice } from "../common/controls.js";
import { h, points, setText, svg } from "../common/dom.js";
import { spread } from "./placement.js";

const PACES = Object.entries({ sneak: "Sneak", walk: "Walk", run: "Run" });
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const STRIDE_M = 0.5;
const SHORTEST_LEG_M = 0.2;
const MOST_POINTS = 100;

/** A character's initial and, if it is somebody else's too, the start of their last word. */
function monogram(game, name) {
  const label = game.label("walkers", name);
  const isShared = game
    .labels("walkers")
    .some(([other, theirs]) => other !== name && initial(theirs) === initial(label));
  if (!isShared) return initial(label);
  const words = label.trim().split(/\s+/);
  return (
    label.match(/\d{1,2}$/)?.[0] ??
    initial(label) + (words.length > 1 ? initial(words.at(-1)) : ([...label][1] ?? ""))
  );
}

function token(game, name, selector, attributes) {
  const disc = h("span.disc", monogram(game, name));
  const node = h(selector, { "data-walker": name, title: game.label("walkers", name), ...attributes }, disc);
  return tinted(game, name, node);
}

/** Draws each `[node, point]` at its point or, where that would hide another, beside it. Returns their boxes. */
function stand(board, standing) {
  const wanted = standing.map(([, point]) => point);
  const boxes = spread(board, wanted, board.sizes.token);
  standing.forEach(([node], index) => board.pin(node, board.pointAt(boxes[index])));
  return boxes;
}

/** A real room knows only which zone someone is in. */
export function tokens(game, board) {
  const nodes = new Map(
    Object.keys(game.venue.characters).map((name) => [name, token(game, name, ".token")]),
  );
  const middleOf = (name) => game.venue.zones[game.characters.get(name).zone]?.middle;
  let shown;
  game.on("overview", () => {
    const zones = JSON.stringify([...nodes.keys()].map(middleOf));
    if (zones !== shown) game.emit("settled");
    shown = zones;
  });
  function arrange() {
    const standing = [...nodes].map(([name, node]) => [node, middleOf(name)]);
    for (const [node, point] of standing) node.hidden = !point;
    return stand(
      board,
      standing.filter(([, point]) => point),
    );
  }
  return { pace: "sneak", arrange };
}

/** Sends a drag's points in order, one request at a time. */
function walkSender(game, play) {
  let walks = [];
  let busy = false;
  return async (character, point, then) => {
    const last = walks.at(-1);
    if (then && last?.character === character && last.path.length < MOST_POINTS) last.path.push(point);
    else walks.push({ character, path: [point], pace: play.pace, then });
    if (busy) return;
    busy = true;
    while (walks.length) if (!(await game.act("walk", walks.shift()))) walks = [];
    busy = false;
  };
}

export function walkers(game, board) {
  const names = Object.keys(game.venue.walkers);
  const play = { pace: "walk", character: names[0] };
  const sendWalk = walkSender(game, play);
  const drawn = new Map(names.map((name) => [name, makeWalker(name)]));
  let scene, settled;
  const whereIs = (name) => scene?.walkers[name].at ?? game.venue.walkers[name].position;
  const isMoving = (name) => Boolean(scene?.walkers[name].pace);

  /** Those who stand still keep their places. */
  play.arrange = () => {
    const order = [...names].sort((one, other) => isMoving(one) - isMoving(other));
    return stand(
      board,
      order.map((name) => [drawn.get(name).node, whereIs(name)]),
    );
  };

  function choose(changes) {
    Object.assign(play, changes);
    paces.show(play.pace);
    for (const [name, { node }] of drawn) node.setAttribute("aria-pressed", name === play.character);
    game.emit("play");
  }

  function makeWalker(character) {
    let last;
    const node = token(game, character, "button.token", {
      type: "button",
      "aria-label": `${game.label("walkers", character)}: drag, or use the arrow keys`,
      onfocus: () => choose({ character }),
      onpointerdown(event) {
        node.setPointerCapture(event.pointerId);
        choose({ character });
        last = { point: board.pointOf(event), then: false };
        if (names.length > 2) board.flash(last.point, "active", game.label("walkers", character));
      },
      onpointermove(event) {
        if (!node.hasPointerCapture(event.pointerId)) return;
        const point = board.pointOf(event);
        if (Math.hypot(point[0] - last.point[0], point[1] - last.point[1]) < SHORTEST_LEG_M) return;
        sendWalk(character, point, last.then);
        last = { point, then: true };
      },
      onpointerup: (event) => last?.then && sendWalk(character, board.pointOf(event), true),
      onkeydown(event) {
        if (!(event.key in ARROWS)) return;
        event.preventDefault();
        const { at, ahead } = scene.walkers[character];
        const from = event.repeat ? at : (ahead.at(-1) ?? at); // a held key stops when it is let go
        const goal = from.map((metres, axis) => metres + STRIDE_M * ARROWS[event.key][axis]);
        sendWalk(character, board.within(goal), !event.repeat);
      },
    });
    const trail = tinted(game, character, svg("polyline.trail"));
    board.shapes.append(trail);
    return { node, trail };
  }

  const paces = choice("Pace", PACES, (pace) => choose({ pace }));
  const noise = button("Noise", () => game.act("noise", { character: play.character }), {
    glyph: "noise",
    "aria-label": "Make a noise",
  });
  const replay =
    game.venue.scripted &&
    button("Replay", () => game.act("replay"), { glyph: "play", "aria-label": "Replay the scenario" });
  const hint = h("p.hint.one-line");
  play.choose = choose;
  play.tools = [paces, noise, replay, hint];
  choose({});

  board.node.addEventListener("click", (event) => {
    if (event.target.closest("button") || board.node.matches(".mapped")) return; // there, a tap reads the odds
    sendWalk(play.character, board.pointOf(event), false);
  });
  game.on("noise", (character) => board.flash(scene.walkers[character].at, "noise"));
  game.on("room", (latest) => {
    scene = latest;
    for (const [name, { node, trail }] of drawn) {
      const { at, ahead } = scene.walkers[name];
      node.classList.toggle("moving", isMoving(name));
      trail.setAttribute("points", points([at, ...ahead]));
    }
    const resting = names.some(isMoving) ? settled : JSON.stringify(names.map(whereIs));
    if (resting === settled) play.arrange();
    else game.emit("settled");
    settled = resting;
    for (const control of [noise, replay]) if (control) control.disabled = scene.scripted;
    setText(
      hint,
      scene.scripted ? "A scenario is playing. Pause or Reset stops it." : "Drag a character to move them.",
    );
  });
  return play;
}
