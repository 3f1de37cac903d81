// The game as last heard. Each part of the page watches only what it shows, so a large venue costs no more a change.

import { alarmsIn } from "./alarms.js";
import { suspicionOf, timeLeft } from "./countdowns.js";
import { shieldFinger } from "./finger.js";
import { request } from "./link.js";
import { toast } from "./toast.js";
import { keepAsWritten, phrase } from "./words.js";

const TABLES = ["zones", "inputs", "watchers", "characters", "objects", "meters"];
const TICK_MS = 200;
const ALWAYS_TRIED = ["release", "pause"]; // they only turn things off

export class Game extends EventTarget {
  head = null;
  lostAt = null;
  /** The head and the zones as the latest press began. */
  seen = null;

  constructor(venue) {
    super();
    this.venue = venue;
    keepAsWritten(Object.keys(venue.inputs));
    for (const table of TABLES) this[table] = new Map();
    setInterval(() => this.head && this.tell("tick"), TICK_MS);
    const remember = () => (this.seen = this.head && { head: this.head, zones: new Map(this.zones) });
    for (const press of ["pointerdown", "keydown"]) addEventListener(press, remember, true);
    // A list's choice, or a screen reader's click, comes with no press of its own.
    addEventListener("change", remember, true);
    addEventListener("click", ({ detail }) => detail || remember(), true);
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
  hear({ events, outputs, walk_tested: tested, ...state }) {
    if (tested) this.walkTested = tested;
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
  async post(path, body, inShort) {
    try {
      return await request(path, body);
    } catch (refusal) {
      toast((refusal.status === 409 && inShort) || refusal.message, "refused");
    }
  }

  /** Sends a command with how the game stood as the finger came down, and shows what came of it. */
  async send(command, fields = {}) {
    if (this.lostAt != null && !ALWAYS_TRIED.includes(command))
      return toast("Nothing was sent: there is no connection to Tocsin.", "refused");
    shieldFinger();
    const { head, zones } = this.seen ?? this;
    const { run, game_ms, paused, released, walk_test } = head;
    const now_ms = Math.round(this.head.now_ms + performance.now() - this.head.at);
    const { state } = zones.get(fields.zone) ?? head;
    const seen = JSON.stringify({ run, now_ms, game_ms, paused, released, walk_test, state });
    const refused = command === "ready" ? "Not ready: see the list." : null;
    const answer = await this.post(`/api/command?${new URLSearchParams({ seen })}`, { command, ...fields }, refused);
    if (answer) toast(answer.outcome);
    return answer;
  }

  /** `veto` or `undo`, for one zone's alarm or the latest. It names the alarm, so it can touch no other. */
  takeBack(command, zone) {
    const seen = this.seen ?? this;
    const alarm = zone ? seen.zones.get(zone).alarm : alarmsIn(seen)[0]?.ids;
    return alarm ? this.send(command, { alarm }) : toast(`there is no alarm to ${command}`, "refused");
  }

  /** Acts in the emulated room. */
  act(action, fields = {}) {
    return this.post("/api/room", { action, ...fields });
  }
}
