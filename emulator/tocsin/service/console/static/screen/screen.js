// The players' screen. It only listens, and falls silent the moment that it loses the daemon.

import { follow, request, SILENCE_MS } from "../common/connection.js";
import { suspicionOf, timeLeft } from "../common/countdowns.js";
import { byId, fill, h, setText } from "../common/dom.js";
import { icon, setIcon } from "../common/icons.js";
import { countdown, sentence } from "../common/words.js";
import { Siren } from "./siren.js";

const WORDS = {
  disarmed: "Disarmed",
  arming: "Arming",
  armed: "Armed",
  suspicious: "Alert",
  pending: "Intruder",
  alarm: "Alarm",
};
const TICK_MS = 200;
const SMALLEST_TEXT_PX = 12;

const [glyph, word, figure] = [icon("disarmed"), h("h2"), h("p", { "aria-hidden": "true" })];
fill(byId("face"), glyph, word, figure);
let panel, siren, listed;
let sectors = [];

function showSector(zone, index) {
  const { node, state, bar } = sectors[index];
  node.dataset.state = zone.state;
  setText(state, WORDS[zone.state]);
  bar.style.scale = `${zone.now / 100} 1`;
}

/** Until every zone fits, makes the dial smaller and then the text. If that fails, alerted zones go first. */
function fitSectors() {
  const list = byId("sectors");
  let size = Math.max(16, Math.round(Math.min(innerWidth, innerHeight) / 32));
  function fits(crowded) {
    document.body.classList.toggle("crowded", crowded);
    list.style.fontSize = `${crowded ? size : size * 0.8}px`;
    return list.scrollHeight <= list.clientHeight;
  }
  let allFit = fits(false);
  for (; !allFit && size >= SMALLEST_TEXT_PX; size -= 1) allFit = fits(true);
  list.classList.toggle("overfull", !allFit);
}

function listSectors(zones) {
  sectors = zones.map((zone) => {
    const [state, bar] = [h("span"), h("i")];
    return { state, bar, node: h(".sector", h("b", zone.label), state, h(".meter", bar)) };
  });
  fill(
    byId("sectors"),
    sectors.map(({ node }) => node),
  );
  zones.forEach(showSector);
  fitSectors();
}

/** The loudest microphone of this screen's zones. Level 1 starts at 50, and level 2 at 100. */
function showNoise(noise) {
  const node = byId("noise");
  const meter = node.querySelector(".meter");
  node.dataset.level = Math.floor(noise / 50);
  meter.ariaValueNow = noise;
  meter.firstChild.style.scale = `${noise / 100} 1`;
  if (node.hidden === (noise == null)) return;
  node.hidden = noise == null;
  fitSectors();
}

function show() {
  const now = performance.now();
  const standby = !panel || panel.paused;
  const zones = standby ? [] : panel.zones.map((zone) => ({ ...zone, now: suspicionOf(zone, now, false) }));
  const suspicion = Math.max(0, ...zones.map((zone) => zone.now));
  const counting = zones.filter(
    ({ state }) => state === panel.state && (state === "arming" || state === "pending"),
  );
  const left = counting.length
    ? Math.min(...counting.map((zone) => timeLeft(zone, "left_ms", now, false)))
    : null;

  document.body.dataset.state = standby ? "disarmed" : panel.state;
  setIcon(glyph, standby ? "pause" : panel.state);
  setText(word, standby ? "Standby" : WORDS[panel.state]);
  setText(figure, standby || panel.state === "disarmed" ? "" : countdown(left) || `Threat ${suspicion}%`);
  byId("needle").style.strokeDasharray = `${suspicion} 100`;
  const labels = zones.map((zone) => zone.label).join("\n");
  if (labels !== listed) listSectors(zones);
  listed = labels;
  zones.forEach(showSector);
}

/** Each message renews the siren, so it ends by itself when they stop. */
const soundSiren = () => siren?.soundFor(panel?.siren ? SILENCE_MS : 0);

function update(latest) {
  const at = performance.now();
  panel = latest && { ...latest, zones: latest.zones.map((zone) => ({ ...zone, at })) };
  if (panel) {
    setText(byId("venue"), panel.label);
    setText(byId("zone"), panel.zones.length === 1 ? panel.zones[0].label : "");
  }
  soundSiren();
  show();
  showNoise(panel?.noise ?? null);
}

// Each of these needs a touch, and not every browser has full screen or a wake lock.
document.addEventListener("click", () => {
  siren ??= new Siren();
  soundSiren();
  byId("wake").hidden = true;
  document.documentElement.requestFullscreen?.().catch(() => {});
  navigator.wakeLock?.request().catch(() => {});
});

const path = `/screen/events${location.search || "?"}`;

/** An event stream cannot say why it was refused, so a plain request asks first. */
async function probe() {
  try {
    await request(`${path}&probe`);
  } catch (refusal) {
    setText(byId("notice"), refusal.status ? sentence(refusal.message) : "No signal");
    throw refusal;
  }
}

function onStatus(connected) {
  const notice = byId("notice");
  setText(notice, connected ? "" : notice.textContent || "No signal");
  if (!connected) update(null);
}

follow(path, { screen: update }, { before: probe, onStatus });
addEventListener("resize", fitSectors);
setInterval(show, TICK_MS);
