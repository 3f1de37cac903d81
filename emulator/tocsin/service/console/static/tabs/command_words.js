// A command that was carried out, in a game master's words. Its event leaves out fields at their defaults.

import { duration, listed, phrase } from "../common/words.js";

const DEFAULT_MUTE = "10s";

/** The daemon writes every duration in `s` or `ms`, and every distance in `m` or `mm`. */
const milliseconds = (span) => parseInt(span) * (span.endsWith("ms") ? 1 : 1000);
const metres = (distance) => parseInt(distance) / (distance.endsWith("mm") ? 1000 : 1);

function tripInWords(input, lasting, { level = 1, distance }) {
  if (level === 0) return `Let go of ${input}`;
  const range = distance ? ` at ${metres(distance)} m` : "";
  return `Tripped ${input} by hand${level === 2 ? ", loudly," : ""}${range}${lasting}`.replace(/,$/, "");
}

function searchInWords(game, who, { action, object, zone, helpers = [] }) {
  const what = object && game.label("objects", object);
  const actions = {
    area: what ? `search the area for ${what}` : "search the area",
    something: `look for ${what}`,
    examine: `examine ${what}`,
    sense: what ? `try to sense ${what}` : "try to sense what is hidden",
  };
  const where = zone ? ` in ${game.label("zones", zone)}` : "";
  const help = helpers.length ? `, helped by ${listed(helpers.map((name) => game.label("characters", name)))}` : "";
  return `Had ${who} ${actions[action ?? (what ? "something" : "area")]}${where}${help}`;
}

export function commandInWords(game, command, fields) {
  const label = (table, key) => fields[key] && game.label(table, fields[key]);
  const [zone, who, gear] = [label("zones", "zone"), label("characters", "character"), label("gear", "gear")];
  const device = label("watchers", "watcher") ?? label("inputs", "input");
  const zones = zone ?? "every zone";
  const inZone = zone ? ` in ${zone}` : "";
  const span = fields.for ?? (command === "mute" && DEFAULT_MUTE);
  const lasting = span ? ` for ${duration(milliseconds(span))}` : "";
  const on = fields.on ?? true;
  switch (command) {
    case "arm":
      return `Armed ${zones}${lasting}`;
    case "disarm":
      return `Disarmed ${zones}${lasting}`;
    case "trigger":
      return `Raised the alarm in ${zones}${fields.reason ? `: ${fields.reason}` : ""}`;
    case "veto":
      return `Vetoed the alarm${inZone}`;
    case "undo":
      return `Undid the alarm${inZone}`;
    case "stench":
      return fields.dd ? `Filled ${zones} with a stench of strength ${fields.dd}` : `Cleared the air in ${zones}`;
    case "reset":
      return "Reset the game";
    case "pause":
      return "Paused the game";
    case "resume":
      return "Resumed the game";
    case "release":
      return "Released the room";
    case "ready":
      return "Checked the room: it is ready";
    case "walk_test":
      return on ? "Began a walk test" : "Ended the walk test";
    case "difficulty":
      return `Set the difficulty to ${label("presets", "preset")}${lasting}`;
    case "trip":
      return tripInWords(device, lasting, fields);
    case "bypass":
      return on ? `Bypassed ${device}${lasting}` : `Brought ${device} back${lasting}`;
    case "mute":
      return on ? `Muted the microphones${lasting}` : "Ended the mute";
    case "place":
      return zone ? `Placed ${who} in ${zone}` : `${who} may now be anywhere`;
    case "grant":
      return `Gave ${gear} to ${who}${lasting}`;
    case "revoke":
      return `Took ${gear} from ${who}${lasting}`;
    case "posture":
      return fields.sneaking === false ? `${who} now moves openly` : `${who} is now sneaking`;
    case "learn":
      return `${who} now knows of ${label("watchers", "sensor")}`;
    case "search":
      return searchInWords(game, who, fields);
    case "roll":
      if (!on) return `Withdrew ${who}'s roll`;
      return `${who} rolled ${fields.total}${fields.dice ? ` on ${fields.dice}` : ""}`;
    default:
      return phrase(command);
  }
}
