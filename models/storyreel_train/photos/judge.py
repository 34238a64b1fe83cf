"""Scores photo stories as the VIST tables do, and lays the scores out."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from storyreel_train.meteor import MeteorError
from storyreel_train.scoring import Scorer, tokenise
from storyreel_train.statistics import margins, mean_interval, paired_interval, repeated_share

_METEOR = "METEOR_hter"
_SWAPS = 4

Each = NDArray[np.float64]


class Judge:
    """Scores are out of 100."""

    def __init__(self, scorer: Scorer, references: Sequence[Sequence[str]]) -> None:
        self._scorer = scorer
        self._references = [[_tokens(text) for text in texts] for texts in references]
        self._meteors: dict[tuple[int, str], float] = {}

    def meteor(self, stories: Sequence[str]) -> Each:
        """Of a story for each item of the references. None is scored twice."""
        if new := [pair for pair in enumerate(stories) if pair not in self._meteors]:
            told, truth = [_tokens(story) for _, story in new], [self._references[item] for item, _ in new]
            found = self._scorer(told, truth, [_METEOR])
            if not found:
                raise MeteorError
            self._meteors.update(zip(new, 100 * found[_METEOR].each, strict=True))
        return np.array([self._meteors[pair] for pair in enumerate(stories)])

    def compare(self, stories: Mapping[str, Sequence[str]], baselines: Mapping[str, str]) -> str:
        """A table with a row for each teller, set against the one that `baselines` names for it."""
        meteors = {name: self.meteor(told) for name, told in stories.items()}
        gains = {name: margins(self.meteor, told, _SWAPS) for name, told in stories.items()}
        rows = []
        for name, told in stories.items():
            overall = self._scorer([*map(_tokens, told)], self._references, ["ROUGE_L", "CIDEr", _METEOR])
            other = baselines.get(name, name)
            against = [other, *(difference(each[name], each[other]) for each in (meteors, gains))]
            rows.append(
                [
                    name,
                    *(f"{100 * score.overall:.1f}" for score in overall.values()),
                    f"{mean_interval(gains[name]):.1f}",
                    f"{repeated_share(told):.1%}",
                    *(against if other != name else [""] * len(against)),
                ]
            )
        scores = ["ROUGE-L", "CIDEr", "METEOR", "Margin", "Repeats"]
        return table(["", *scores, "Against", "METEOR gain", "Margin gain"], rows)


def difference(values: Each, baseline: Each) -> str:
    interval = paired_interval(values, baseline)
    verdict = "tie" if interval.holds_zero else "better" if interval.mean > 0 else "worse"
    return f"{interval:+.1f} {verdict}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """In Markdown."""
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def _tokens(text: str) -> str:
    return tokenise(text, punctuation=True)
