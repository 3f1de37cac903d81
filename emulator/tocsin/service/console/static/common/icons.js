// Line icons on a 24-unit grid. Every state has a shape of its own, so that none depends on colour.

import { svg } from "./dom.js";

const SHIELD = "M12 3l7.5 2.8v5.7c0 4.5-3 7.9-7.5 9.5-4.5-1.6-7.5-5-7.5-9.5V5.8z";
const RING = "M12 3a9 9 0 100 18 9 9 0 000-18z";
const EYE =
  "M2.5 12S6 5.5 12 5.5s9.5 6.5 9.5 6.5-3.5 6.5-9.5 6.5S2.5 12 2.5 12zM12 9.3a2.7 2.7 0 100 5.4 2.7 2.7 0 000-5.4z";
const MICROPHONE = "M12 3a3 3 0 00-3 3v5a3 3 0 006 0V6a3 3 0 00-3-3zM5.5 11a6.5 6.5 0 0013 0M12 17.5V21";

const PATHS = {
  disarmed: "M6 11h12v9H6zM9 11V7a3.5 3.5 0 016.8-1.2",
  arming: `${RING}M12 7v5l3 2`,
  armed: `${SHIELD}M9 12l2.2 2.2L15.2 10`,
  suspicious: EYE,
  pending: "M7 3h10M7 21h10M8 3v3.5l4 5.5-4 5.5V21M16 3v3.5L12 12l4 5.5V21",
  alarm:
    "M5 17.5h14l-1.8-2.8V10a5.2 5.2 0 00-10.4 0v4.7zM10.3 20.5h3.4M3 8a9 9 0 012.3-4.3M21 8a9 9 0 00-2.3-4.3",
  evaded: "M5 12.5l4.5 4.5L19 7.5",
  near_miss: EYE,
  detected: "M12 5.5a6.5 6.5 0 100 13 6.5 6.5 0 000-13zM12 2v6M12 16v6M2 12h6M16 12h6",
  fault: "M12 4l9.5 16h-19zM12 10v4.5M12 17.3v.2",
  pause: "M9 5v14M15 5v14",
  play: "M8 5l11 7-11 7z",
  undo: "M8 5L3.5 9.5 8 14M4 9.5h10.5a5 5 0 010 10H10",
  reset: "M20 4v5h-5M19.5 9A8 8 0 1020 13",
  mute: `${MICROPHONE}M4 3.5L20 20`,
  release: "M12 3v8M7 6.2a8 8 0 1010 0",
  bypass: `${RING}M5.7 5.7l12.6 12.6`,
  close: "M6 6l12 12M18 6L6 18",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  chevron: "M9.5 6l6 6-6 6",
  room: "M3.5 4.5h17v15h-17zM10 4.5V11M10 15v4.5M14 12h6.5",
  feed: "M9 6.5h11M9 12h11M9 17.5h11M4.5 6.5H5M4.5 12H5M4.5 17.5H5",
  party:
    "M9 5a3.2 3.2 0 100 6.4A3.2 3.2 0 009 5zM3 20a6 5.5 0 0112 0M16 5.3a3.2 3.2 0 010 5.8M18 15a6 5.5 0 013 5",
  game: "M4 7.5h9M17 7.5h3M4 16.5h3M11 16.5h9M15 5v5M9 14v5",
  screen: "M3.5 5h17v11.5h-17zM8.5 20h7",
  debrief: "M6 3h8l4.5 4.5V21H6zM9.5 12h5.5M9.5 16h5.5",
  dice: "M4.5 4.5h15v15h-15zM8.2 8.2h.7v.7h-.7zM15.1 15.1h.7v.7h-.7zM11.65 11.65h.7v.7h-.7z",
  search: "M10.5 4a6.5 6.5 0 100 13 6.5 6.5 0 000-13zM15.5 15.5L20.5 20.5",
  noise: "M4 9.5h3.5L12 5.5v13l-4.5-4H4zM15.5 9a4.5 4.5 0 010 6M18.3 6a8.5 8.5 0 010 12",
  sensor:
    "M12 11a1 1 0 100 2 1 1 0 000-2zM8.2 8.2a5.4 5.4 0 000 7.6M15.8 8.2a5.4 5.4 0 010 7.6M5.2 5.2a9.6 9.6 0 000 13.6M18.8 5.2a9.6 9.6 0 010 13.6",
  motion:
    "M14 3.5a1.3 1.3 0 100 2.6 1.3 1.3 0 000-2.6zM6.5 12l2-3 4-.5 2.5 3.5 3 .8M12.5 8.5L11 14l3 2.5.5 4.5M11 14l-1.5 3.5-3.5 3",
  sound: MICROPHONE,
  tremor: "M2.5 12h3.5l2.5-7 4 14 3-10 1.5 3h4.5",
  heat: "M10 5a2 2 0 014 0v9a4 4 0 11-4 0zM12 10v7",
  life: "M12 20s-8-4.7-8-10.5a4.3 4.3 0 018-2.2 4.3 4.3 0 018 2.2C20 15.3 12 20 12 20z",
  chemical: "M9 3h6M10 3v6.5L4.5 20h15L14 9.5V3M7.5 15h9",
  sentry: "M12 4a3.6 3.6 0 100 7.2A3.6 3.6 0 0012 4zM5 20.5a7 6.5 0 0114 0",
};

export function icon(name) {
  const path = svg("path", { d: PATHS[name] ?? PATHS.sensor });
  return svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, path);
}

export function setIcon(node, name) {
  const d = PATHS[name] ?? PATHS.sensor;
  if (node.firstChild.getAttribute("d") !== d) node.firstChild.setAttribute("d", d); // setting it always repaints
}
