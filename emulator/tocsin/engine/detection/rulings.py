"""A ruling: everything about a verdict that the dice and the rules settle, before it is told."""

from typing import Any, NamedTuple

from tocsin.engine.detection.watchers import Contest, Scene, Watcher
from tocsin.engine.roster import Intruder
from tocsin.rules.check import Outcome

_VERBS = {Outcome.DETECTED: "detected", Outcome.NEAR_MISS: "nearly noticed", Outcome.EVADED: "missed"}


class Ruling(NamedTuple):
    contest: Contest
    fields: dict[str, Any]
    """Of its `Checked` event, less the stamp, the input and the round."""


def ruling(
    watcher: Watcher, party: tuple[Intruder, ...], scene: Scene, contest: Contest, rolls: dict[str, int]
) -> Ruling:
    who, verdict = contest.intruder, contest.check.explain(rolls)
    reason = f"{watcher.label} {_VERBS[verdict.outcome]} {who.label}: {verdict.working}"
    if scene.level == 2 and who.sneaking and watcher.heeds_stealth(who, scene):
        reason += "; too loud to sneak"
    identified: tuple[str, ...] = ()
    if watcher.reads_dna and verdict.outcome is Outcome.DETECTED:
        identified = tuple(present.name for present in party if present.name)
        reason += f"; DNA names {', '.join(present.label for present in party)}" * bool(identified)
    fields = {
        "zone": watcher.zone,
        "watcher": watcher.name,
        "character": who.name,
        "outcome": verdict.outcome,
        "probability": contest.odds.numerator / contest.odds.denominator,
        "level": scene.level,
        "distance_m": scene.distance_mm / 1000,
        "dice": rolls,
        "terms": verdict.terms,
        "degree": verdict.degree,
        "gear": who.gear,
        "identified": identified,
        "reason": reason,
    }
    return Ruling(contest, fields)
