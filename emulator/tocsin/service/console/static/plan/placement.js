// Finding free space on the plan. A box is `{ x, y, width, height }` in pixels, with x and y at its middle.

/** The area that two boxes share. */
export function overlap(one, other) {
  const shared = (middle, size) => {
    const depth = (one[size] + other[size]) / 2 - Math.abs(one[middle] - other[middle]);
    return Math.max(0, Math.min(depth, one[size], other[size]));
  };
  return shared("x", "width") * shared("y", "height");
}

export const isClear = (box, others) => others.every((other) => overlap(box, other) === 0);

export const padded = (box, pixels) => ({
  ...box,
  width: box.width + 2 * pixels,
  height: box.height + 2 * pixels,
});

export const cornersOf = ({ x, y, width, height }) =>
  [-1, 1].flatMap((across) =>
    [-1, 1].map((down) => ({ x: x + (across * width) / 2, y: y + (down * height) / 2 })),
  );

/** Small boxes along a line, so close together that no label fits between them. */
export function along(start, end) {
  const steps = Math.min(200, Math.ceil(Math.hypot(end.x - start.x, end.y - start.y) / 8) || 1);
  return Array.from({ length: steps + 1 }, (_, step) => ({
    x: start.x + ((end.x - start.x) * step) / steps,
    y: start.y + ((end.y - start.y) * step) / steps,
    width: 8,
    height: 8,
  }));
}

const RINGS = 10;
/** Offsets to try for a token, the shortest first, in halves of a token's width. */
const OFFSETS = Array.from({ length: RINGS }, (_, ring) =>
  Array.from({ length: 6 * ring || 1 }, (_, step) => {
    const angle = (2 * Math.PI * step) / (6 * ring || 1);
    return [ring * Math.cos(angle), ring * Math.sin(angle)];
  }),
).flat();

/**
 * A box for each point, such that none covers another. A token that has to move
 * stays in its zone if there is space.
 */
export function spread(board, points, size) {
  const boxes = [];
  for (const point of points) {
    const [home, zone] = [board.boxAt(point, size), board.zoneAt(point)];
    const isFree = ({ x, y }) => boxes.every((box) => Math.hypot(box.x - x, box.y - y) >= size - 0.5);
    const free = isFree(home)
      ? [home]
      : OFFSETS.map(([across, down]) => ({
          ...home,
          x: home.x + (across * size) / 2,
          y: home.y + (down * size) / 2,
        }))
          .filter((box) => board.contains(box))
          .filter(isFree);
    boxes.push(free.find((box) => board.zoneAt(board.pointAt(box)) === zone) ?? free[0] ?? home);
  }
  return boxes;
}
