// The game as last heard. Each part of the page watches only what it shows, so a large venue costs no more a change.

import { suspicionOf, timeLeft } from "./countdowns.js";
import { request } from "./link.js";
import { toast } from "./sheet.js";
import { phrase } from "./words.js";

const TABLES = ["zones", "inputs", "watchers", "characters", "objects", "meters"];
const TICK_MS = 200;

export class Game extends EventTarget {
  head = null;
  lostAt = null;

  constructor(venue) {
    super();
    this.venue = venue;
    for (const table of TABLES) this[table] = new Map();
    setInterval(() => this.head && this.tell("tick"), TICK_MS);
  }

  tell(topic, detail) {
    this.dispatchEvent(new CustomEvent(topic, { detail }));
  }

  on(topic, hear, signal) {
    this.addEventListener(topic, ({ detail }) => hear(detail), { signal });
  }

  /** Shows something now, and again after each of these topics, until `signal` ends it. */
  watch(topics, show, signal) {
    for (const topic of topics) this.on(topic, () => show(), signal);
    show();
  }

  /** Takes the whole state or any part of it. */
  hear({ events, outputs, ...state }) {
    const at = performance.now();
    const changed = [];
    for (const table of TABLES) {
      for (const [name, record] of Object.entries(state[table] ?? {})) {
        this[table].set(name, { ...record, at });
        changed.push(`${table}/${name}`);
      }
    }
    if (state.state) {
      this.head = { ...state, at };
      changed.push("head");
    }
    if (outputs) {
      this.outputs = outputs;
      changed.push("outputs");
    }
    for (const topic of changed) this.tell(topic);
    if (events?.length) this.tell("events", events);
  }

  get now() {
    return this.lostAt ?? performance.now();
  }

  get time() {
    return this.head.game_ms + (this.head.paused ? 0 : this.now - this.head.at);
  }

  /** Trips and mutes belong to the room, and run on through a pause. */
  left(record, field) {
    const frozen = this.head.paused && field !== "trip_ms" && field !== "mute_ms";
    return timeLeft(record, field, this.now, frozen);
  }

  suspicion(zone) {
    return suspicionOf(this.zones.get(zone), this.now, this.head.paused);
  }

  /** Where the venue gives none, the name is tidied into one. An input's must match the wiring, so it stays. */
  label(table, name) {
    return this.venue[table][name]?.label || (table === "inputs" ? name : phrase(name));
  }

  /** `[name, label]` for each of a table's entries. */
  labels(table) {
    return Object.keys(this.venue[table]).map((name) => [name, this.label(table, name)]);
  }

  /** Gives the answer or, having shown why not, nothing. */
  async post(path, body) {
    try {
      return await request(path, body);
    } catch (refusal) {
      toast(refusal.message, "refused");
    }
  }

  send(command, fields = {}) {
    return this.post("/api/command", { command, ...fields });
  }

  /** The ids of a zone's alarm, and of those that the same trigger raised in other zones. */
  alarmsOf(name) {
    const { cause, caused_ms: at, state } = this.zones.get(name);
    return [...this.zones.values()]
      .filter((zone) => zone.alarm && zone.cause === cause && zone.caused_ms === at && zone.state === state)
      .map((zone) => zone.alarm);
  }

  /** The zone of the alarm that Undo means: the newest that sounds, or else is pending, or else has ended. */
  get latestAlarm() {
    const rank = ({ state }) => ["pending", "alarm"].indexOf(state);
    const [latest] = [...this.zones]
      .filter(([, zone]) => zone.alarm && (rank(zone) >= 0 || !this.head.latest_called_off))
      .sort(([, a], [, b]) => rank(b) - rank(a) || b.caused_ms - a.caused_ms);
    return latest?.[0];
  }

  /** `veto` or `undo`, for one zone's alarm or the latest. It names the alarm, so it can touch no other. */
  takeBack(command, zone) {
    const alarm = zone ? this.zones.get(zone).alarm : this.latestAlarm && this.alarmsOf(this.latestAlarm);
    return alarm ? this.send(command, { alarm }) : toast(`there is no alarm to ${command}`, "refused");
  }

  /** Acts in the emulated room. */
  act(action, fields = {}) {
    return this.post("/api/room", { action, ...fields });
  }
}
