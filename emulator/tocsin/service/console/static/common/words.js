// Numbers and the engine's words, as people read them.

/** `near_miss` and `heat-shield-good` become `Near miss` and `Heat shield good`. */
export const phrase = (word) => capitalised(word.replace(/[_-]/g, " "));

const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

const TECHNICAL = /[/\\_\dA-Z]|[.:]\w/; // as in a topic, a path, an address or a device
const wiredNames = new Set(["mqtt"]);

/** Names that must match the wiring, though they may look like ordinary words. */
export const keepAsWritten = (names) => names.forEach((name) => wiredNames.add(name));

/** Begins with a capital, unless its first word has to stay as it is written. */
export function sentence(text) {
  const first = text.split(" ", 1)[0].replace(/[:,;.]$/, "");
  return TECHNICAL.test(first) || wiredNames.has(first) ? text : capitalised(text);
}

export function clock(ms) {
  const seconds = Math.floor(ms / 1000);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

export const countdown = (ms) => (ms == null ? "" : clock(ms + 999));

/** A chance that is not certain is never rounded to 0% or 100%. */
export function percent(chance) {
  if (chance > 0 && chance < 0.01) return "<1%";
  return chance > 0.99 && chance < 1 ? ">99%" : `${Math.round(chance * 100)}%`;
}

export const outputValue = (value) => ({ 0: "Off", 1: "On" })[value] ?? percent(value);

export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

/** `90 s`, `2 min` or `2 min 30 s`, as the engine says them. */
export function duration(ms) {
  const [minutes, rest] = [Math.floor(ms / 60000), ms % 60000];
  if (minutes && !rest) return `${minutes} min`;
  return minutes >= 2 ? `${minutes} min ${duration(rest)}` : `${ms / 1000} s`;
}

export const listed = (words) => new Intl.ListFormat("en-GB").format(words);
