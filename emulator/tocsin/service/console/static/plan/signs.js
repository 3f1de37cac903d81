// Each zone's name and state on the plan. A sign is as wide as its zone at most, and never covers another.

import { h, setText } from "../common/dom.js";
import { icon, setIcon } from "../common/icons.js";
import { phrase } from "../common/words.js";
import { along, cornersOf, isClear, overlap, padded } from "./placement.js";

const TRIES = 17; // positions across a zone, and as many down
const NARROWEST_PX = 36;
const SHARE_OF_HEIGHT = 0.45; // the rest of a zone is for those who stand in it
const LEAVING_ZONE_COSTS = 1000;

/** The label, and then shorter ones. The last word is kept, since zones often differ only there. */
function* shortenings(label) {
  yield label;
  const words = label.split(/\s+/);
  for (let kept = words.length - 2; kept > 0; kept--)
    yield `${words.slice(0, kept).join(" ")}… ${words.at(-1)}`;
}

function extentOf(board, outline) {
  const corners = outline.map((point) => board.boxAt(point));
  const [xs, ys] = ["x", "y"].map((axis) => corners.map((corner) => corner[axis]));
  const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
  return { x: (left + right) / 2, y: (top + bottom) / 2, width: right - left, height: bottom - top };
}

function makeSign(game, board, zone) {
  const [label, name, glyph, state] = [game.label("zones", zone), h("b"), icon("armed"), h("span")];
  const node = h(".sign", { "aria-hidden": "true" }, name, h("span.state", glyph, state));
  board.node.append(node);
  game.watch([`zones/${zone}`], () => {
    const now = game.zones.get(zone).state;
    node.dataset.state = now;
    setIcon(glyph, now);
    setText(state, phrase(now));
  });

  /** Drops the state's word, and then words of the name, until the sign fits. Returns its size. */
  function shrinkTo({ width, height }) {
    const fits = () => node.offsetHeight <= SHARE_OF_HEIGHT * height && node.scrollWidth <= node.clientWidth;
    node.hidden = false;
    node.style.maxWidth = `${Math.max(NARROWEST_PX, width - 4)}px`;
    node.classList.remove("tight");
    setText(name, label);
    if (!fits()) {
      node.classList.add("tight");
      for (const text of shortenings(label)) {
        setText(name, text);
        if (fits()) break;
      }
    }
    return { width: node.offsetWidth, height: node.offsetHeight };
  }
  return { zone, node, shrinkTo };
}

/** Returns `arrange(markers)`, which puts each sign where it hides least, and returns their boxes. */
export function signs(game, board) {
  const all = board.outlined.map(([zone]) => makeSign(game, board, zone));

  function bestSpot(zone, extent, size, obstacles, placed) {
    const middle = board.boxAt(game.venue.zones[zone].middle);
    const isInZone = (spot) => board.zoneAt(board.pointAt(spot)) === zone;
    let best = { cost: Infinity };
    for (let cell = 0; cell < TRIES * TRIES; cell++) {
      const x = extent.x + extent.width * (((cell % TRIES) + 0.5) / TRIES - 0.5);
      const y = extent.y + extent.height * ((Math.floor(cell / TRIES) + 0.5) / TRIES - 0.5);
      const [box, wide] = [{ x, y, ...size }, padded({ x, y, ...size }, 5)];
      let cost = obstacles.reduce(
        (sum, other) => sum + overlap(wide, other),
        Math.hypot(x - middle.x, y - middle.y),
      );
      if (cost >= best.cost || !isInZone(box) || !isClear(box, placed)) continue;
      cost += LEAVING_ZONE_COSTS * cornersOf(box).filter((corner) => !isInZone(corner)).length;
      if (cost < best.cost) best = { box, cost };
    }
    return best.box;
  }

  return (markers) => {
    const walls = game.venue.walls.flatMap((wall) => along(...wall.map((point) => board.boxAt(point))));
    const obstacles = [...markers, ...walls];
    const placed = [];
    const extents = all.map((sign) => [sign, extentOf(board, game.venue.zones[sign.zone].outline)]);
    extents.sort(([, one], [, other]) => one.width * one.height - other.width * other.height);
    for (const [{ zone, node, shrinkTo }, extent] of extents) {
      const near = obstacles.filter((box) => overlap(box, padded(extent, 5)));
      const box = bestSpot(zone, extent, shrinkTo(extent), near, placed);
      node.hidden = !box; // until the plan is zoomed
      if (!box) continue;
      board.pin(node, board.pointAt(box));
      placed.push(box);
    }
    return placed;
  };
}
