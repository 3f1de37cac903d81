// Values that count down between two messages. A record's `at` is the time when it arrived.

export function timeLeft(record, field, now, frozen) {
  return record[field] == null ? null : Math.max(0, record[field] - (frozen ? 0 : now - record.at));
}

export function suspicionOf(zone, now, frozen) {
  if (!zone.calm_ms) return zone.suspicion;
  return Math.ceil((zone.suspicion * timeLeft(zone, "calm_ms", now, frozen)) / zone.calm_ms);
}
