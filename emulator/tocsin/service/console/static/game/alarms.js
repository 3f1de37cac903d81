// The alarms that can be taken back, as a game master counts them. One trigger of five zones is one alarm.

const RANKS = ["pending", "alarm"];

/** Sounding alarms come first, then pending ones, then the last that ended. Within each, the newest is first. */
export function alarmsIn({ overview, zones }) {
  const alarms = new Map();
  for (const [name, { alarm, state, cause, caused_ms: at }] of zones) {
    const rank = RANKS.indexOf(state);
    if (!alarm || (rank < 0 && overview.latest_called_off)) continue;
    const key = JSON.stringify([rank, at, cause]);
    if (!alarms.has(key)) alarms.set(key, { rank, at, cause, state: RANKS[rank], zones: [], ids: [] });
    alarms.get(key).zones.push(name);
    alarms.get(key).ids.push(alarm);
  }
  return [...alarms.values()].sort((a, b) => b.rank - a.rank || b.at - a.at);
}
