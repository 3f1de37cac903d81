// The alarms that can be taken back, as a game master counts them: one trigger of five zones is one alarm.

const RANKS = ["pending", "alarm"];

/** Those that sound come first, then the pending ones, then the latest that has ended; the newest of each first. */
export function alarmsIn({ head, zones }) {
  const alarms = new Map();
  for (const [name, { alarm, state, cause, caused_ms: at }] of zones) {
    const rank = RANKS.indexOf(state);
    if (!alarm || (rank < 0 && head.latest_called_off)) continue;
    const key = JSON.stringify([rank, at, cause]);
    if (!alarms.has(key)) alarms.set(key, { rank, at, cause, state: RANKS[rank], zones: [], ids: [] });
    alarms.get(key).zones.push(name);
    alarms.get(key).ids.push(alarm);
  }
  return [...alarms.values()].sort((a, b) => b.rank - a.rank || b.at - a.at);
}
