// The page's copy of the game. Each view watches only what it shows, so a change is cheap in a large venue.

import { request } from "../common/connection.js";
import { suspicionOf, timeLeft } from "../common/countdowns.js";
import { shieldFinger } from "../common/press_guard.js";
import { toast } from "../common/toast.js";
import { keepAsWritten, phrase } from "../common/words.js";
import { alarmsIn } from "./alarms.js";

const TABLES = ["zones", "inputs", "watchers", "characters", "objects", "meters"];
const TICK_MS = 200;
const ALWAYS_TRIED = ["release", "pause"]; // they only turn things off

export class Game extends EventTarget {
  /** The state that belongs to no zone or input, such as the clock and the faults. */
  overview = null;
  lostAt = null;
  /** The overview and the zones as they were when the latest press began. */
  seen = null;

  constructor(venue) {
    super();
    this.venue = venue;
    keepAsWritten(Object.keys(venue.inputs));
    for (const table of TABLES) this[table] = new Map();
    setInterval(() => this.overview && this.emit("tick"), TICK_MS);
    const remember = () => (this.seen = this.overview && { overview: this.overview, zones: new Map(this.zones) });
    for (const press of ["pointerdown", "keydown"]) addEventListener(press, remember, true);
    // A list's choice, or a screen reader's click, comes with no press of its own.
    addEventListener("change", remember, true);
    addEventListener("click", ({ detail }) => detail || remember(), true);
  }

  emit(topic, detail) {
    this.dispatchEvent(new CustomEvent(topic, { detail }));
  }

  on(topic, handle, signal) {
    this.addEventListener(topic, ({ detail }) => handle(detail), { signal });
  }

  /** Shows something now, and again after each of these topics, until `signal` ends it. */
  watch(topics, show, signal) {
    for (const topic of topics) this.on(topic, () => show(), signal);
    show();
  }

  /** Takes the whole state or any part of it. */
  update({ events, outputs, walk_tested: tested, ...state }) {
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
      this.overview = { ...state, at };
      changed.push("overview");
    }
    if (outputs) {
      this.outputs = outputs;
      changed.push("outputs");
    }
    for (const topic of changed) this.emit(topic);
    if (events?.length) this.emit("events", events);
  }

  get now() {
    return this.lostAt ?? performance.now();
  }

  get time() {
    return this.overview.game_ms + (this.overview.paused ? 0 : this.now - this.overview.at);
  }

  /** Trips and mutes belong to the room, and run on through a pause. */
  left(record, field) {
    const frozen = this.overview.paused && field !== "trip_ms" && field !== "mute_ms";
    return timeLeft(record, field, this.now, frozen);
  }

  suspicion(zone) {
    return suspicionOf(this.zones.get(zone), this.now, this.overview.paused);
  }

  /** With no label, one is made from the name. An input's name must match the wiring, so it is kept. */
  label(table, name) {
    return this.venue[table][name]?.label || (table === "inputs" ? name : phrase(name));
  }

  /** `[name, label]` for each of a table's entries. */
  labels(table) {
    return Object.keys(this.venue[table]).map((name) => [name, this.label(table, name)]);
  }

  /** Returns the answer. If the request is refused, it shows the reason and returns nothing. */
  async post(path, body, shortReason) {
    try {
      return await request(path, body);
    } catch (refusal) {
      toast((refusal.status === 409 && shortReason) || refusal.message, "refused");
    }
  }

  /** Sends a command together with the state that was shown when the press began, and shows the outcome. */
  async send(command, fields = {}) {
    if (this.lostAt != null && !ALWAYS_TRIED.includes(command))
      return toast("Nothing was sent: there is no connection to Tocsin.", "refused");
    shieldFinger();
    const { overview, zones } = this.seen ?? this;
    const { run, game_ms, paused, released, walk_test } = overview;
    const now_ms = Math.round(this.overview.now_ms + performance.now() - this.overview.at);
    const { state } = zones.get(fields.zone) ?? overview;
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
