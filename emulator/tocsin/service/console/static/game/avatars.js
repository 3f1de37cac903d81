// A character's colour and initial, which are the same in the party and on the plan.

const COLOURS = ["#8fd3ff", "#ffb3d1", "#d2e88c", "#cdb8ff", "#ffd0a1", "#a6f0e0"];

/** Gives a node the character's own colour. */
export function tinted(game, character, node) {
  node.style.setProperty(
    "--own",
    COLOURS[Object.keys(game.venue.walkers).indexOf(character) % COLOURS.length],
  );
  return node;
}

export const initial = (label) => [...label][0].toUpperCase();
