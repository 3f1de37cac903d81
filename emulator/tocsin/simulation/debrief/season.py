"""A summary of many games. Only their results are kept in memory, and every figure comes from those."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tocsin.simulation.debrief.results import GameOutcome, GameResult, WatcherTally, game_results
from tocsin.venue import BadFile


@dataclass
class Season:
    results: list[GameResult] = field(default_factory=list)
    defects: list[str] = field(default_factory=list)

    @property
    def venues(self) -> list[str]:
        return list(dict.fromkeys(result.venue for result in self.results))

    @property
    def decided(self) -> list[GameResult]:
        """The games that the pass rate counts."""
        outcomes = GameOutcome.CAUGHT, GameOutcome.GOT_THROUGH
        return [result for result in self.results if result.outcome in outcomes]

    @property
    def passed(self) -> list[GameResult]:
        return [result for result in self.results if result.outcome is GameOutcome.GOT_THROUGH]

    def by_difficulty(self) -> dict[str, tuple[int, int]]:
        """For each difficulty, the number of games that were passed and the number that were decided."""
        decided = Counter(result.difficulty for result in self.decided)
        passed = Counter(result.difficulty for result in self.passed)
        return {name: (passed[name], count) for name, count in decided.most_common()}

    def watchers(self) -> list[WatcherTally]:
        """The most often overruled first."""
        totals: dict[tuple[str, str | None], WatcherTally] = {}
        for result in self.results:
            for key, tally in result.watchers.items():
                before = totals.get(key) or WatcherTally(tally.watcher, 0, 0, 0)
                totals[key] = tally._replace(
                    raised=before.raised + tally.raised,
                    overruled=before.overruled + tally.overruled,
                    bypassed=before.bypassed + tally.bypassed,
                )
        return sorted(totals.values(), key=lambda tally: (-tally.overruled, -tally.bypassed, -tally.raised))


def season_of(games: Iterable[Sequence[Path]]) -> Season:
    """Sum up the games, each given as its journal files. A game that cannot be read is left out."""
    season = Season()
    for files in games:
        try:
            results = game_results(files)
        except BadFile as error:
            season.defects.append(f"{files[0].name} is left out ({error.problems[0]})")
            continue
        season.results += [result for result in results if result.outcome is not GameOutcome.NOT_PLAYED]
        season.defects += [defect for result in results for defect in result.defects]
    return season
