// The odds map's numbers: one on each patch that has space, and one that follows the finger or the pointer.

import { h, setText } from "../common/dom.js";
import { isClear, padded } from "./placement.js";

const FIGURE = { width: 34, height: 16 };
const SAME_FIGURE_APART_PX = 170;
const LOOK_EVERY_PX = 5;
const DEPTHS_PX = [2, 4, 7, 11, 16, 24, 36];
const AROUND = [0, 1, 2, 3, 4, 5, 6, 7].map((turn) => [
  Math.cos((turn * Math.PI) / 4),
  Math.sin((turn * Math.PI) / 4),
]);

/** A whole percent, or nothing if the point is off the floor. */
function percentAt({ bounds: [left, bottom, right, top], columns, rows, percent }, [x, y]) {
  return percent[Math.floor((rows * (top - y)) / (top - bottom))]?.[
    Math.floor((columns * (x - left)) / (right - left))
  ];
}

/** The spots that have odds. Those that are deepest inside a patch of equal odds come first. */
function spotsOn(board, map) {
  const read = (x, y) => percentAt(map, board.pointAt({ x, y }));
  const step = Math.max(LOOK_EVERY_PX, (board.width * board.scale) / map.columns);
  const spots = [];
  for (let x = step / 2; x < board.width * board.scale; x += step) {
    for (let y = step / 2; y < board.height * board.scale; y += step) {
      const percent = read(x, y);
      if (!percent) continue;
      const isEven = (far) =>
        AROUND.every(([across, down]) => read(x + far * across, y + far * down) === percent);
      const depth = DEPTHS_PX.findIndex((far) => !isEven(far));
      if (depth !== 0) spots.push({ x, y, ...FIGURE, percent, depth: depth < 0 ? DEPTHS_PX.length : depth });
    }
  }
  return spots.sort((one, other) => other.depth - one.depth);
}

/** Returns `show(map, taken)`, which keeps clear of the boxes that are taken. With no map, it shows nothing. */
export function oddsLabels(board) {
  const probe = h("output.probe", { hidden: true, "aria-label": "The odds at this spot" });
  let shown = null;
  let nodes = [];

  function follow(event) {
    const point = board.pointOf(event);
    const percent = shown && percentAt(shown, point);
    probe.hidden = percent == null;
    probe.classList.toggle("below", board.boxAt(point).y < 40);
    setText(board.pin(probe, point), `${percent}%`);
  }
  for (const type of ["pointerdown", "pointermove"]) board.node.addEventListener(type, follow);
  // The number stays when a finger is lifted, so that it can be read.
  board.node.addEventListener(
    "pointerleave",
    ({ pointerType }) => (probe.hidden ||= pointerType === "mouse"),
  );

  return (map, taken) => {
    if (map !== shown) probe.hidden = true;
    shown = map;
    const placed = [];
    for (const spot of map ? spotsOn(board, map) : []) {
      const repeats = ({ x, y, percent }) =>
        percent === spot.percent &&
        Math.hypot(x - spot.x, y - spot.y) < SAME_FIGURE_APART_PX &&
        board.zoneAt(board.pointAt({ x, y })) === board.zoneAt(board.pointAt(spot));
      if (isClear(padded(spot, 1), placed) && isClear(spot, taken) && !placed.some(repeats))
        placed.push(spot);
    }
    for (const node of nodes) node.remove();
    nodes = placed.map((spot) => board.pin(h("span.chance", `${spot.percent}%`), board.pointAt(spot)));
  };
}
