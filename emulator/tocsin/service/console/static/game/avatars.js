// A character's colour and initial, which are the same in the party and on the plan.

const COLOURS = ["#8fd3ff", "#ffb3d1", "#d2e88c", "#cdb8ff", "#ffd0a1", "#a6f0e0"];

/** Gives a node the character's own colour. */
export function tinted(game, character, node) {
  const index = Object.keys(game.venue.walkers).indexOf(character);
  node.style.setProperty("--own", COLOURS[index % COLOURS.length]);
  return node;
}

export const initial = (label) => [...label][0].toUpperCase();
