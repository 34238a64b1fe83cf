"""Lays measurements out as Markdown. Seeds are averaged, and intervals come from resampling the videos."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from storyreel_train.photos.judge import difference, table
from storyreel_train.statistics import mean_interval
from storyreel_train.video.footage import Kind
from storyreel_train.video.measuring import MERGED, MERGED_WITH_ODD, UNIFORM, Figures, Row, Task
from storyreel_train.video.recipes import BACKBONE, PAPER_NAME
from storyreel_train.video.systems import EMB, FROZEN, NARRATOR, RESBRNN

Results = Mapping[Row, Sequence[Figures]]

_QUESTIONS = [
    (Task.RETRIEVAL, "R@1", EMB, FROZEN),
    (Task.RETRIEVAL, "R@1", RESBRNN, EMB),
    (Task.PSEUDO_GT, "CIDEr", EMB, FROZEN),
    (Task.PSEUDO_GT, "CIDEr", RESBRNN, EMB),
    (Task.SELECTION, "CIDEr", NARRATOR, UNIFORM),
    (Task.SELECTION, "Margin", NARRATOR, UNIFORM),
    (Task.SELECTION, "CIDEr", NARRATOR, MERGED),
    (Task.SELECTION, "CIDEr", NARRATOR, MERGED_WITH_ODD),
]


def tables(results: Results) -> dict[str, str]:
    """By heading: what each stage adds, and then each task on each kind of data."""
    header = ["Data", "Measure", "System", "", "Against", "", "Paired difference"]
    found = {"What each stage adds": table(header, _comparisons(results))}
    for task, kind in dict.fromkeys((row.task, row.kind) for row in results):
        rows = {row: seeds for row, seeds in results.items() if (row.task, row.kind) == (task, kind)}
        first = next(iter(rows.values()))[0]
        lines = [
            [
                _name(row),
                *(f"{mean_interval(_each(seeds, measure)):.1f}" for measure in first.each),
                *(
                    f"{np.mean([seed.pooled.get(name, np.nan) for seed in seeds]):.1f}"
                    for name in first.pooled
                ),
            ]
            for row, seeds in rows.items()
        ]
        found[f"{task}: {_data(kind, first)}"] = table(["", *first.each, *first.pooled], lines)
    return found


def _comparisons(results: Results) -> Iterator[list[str]]:
    recipe = next(iter(results)).recipe
    for kind in Kind:
        ours = [Row(Task.RETRIEVAL, kind, BACKBONE.name, method) for method in (EMB, RESBRNN)]
        pairs = [("R@1", row, replace(row, recipe=PAPER_NAME)) for row in ours]
        pairs += [
            (measure, Row(task, kind, recipe, method), Row(task, kind, recipe, other))
            for task, measure, method, other in _QUESTIONS
            # A lone clip has no context.
            if kind is not Kind.CAPTIONED or method != RESBRNN
        ]
        for measure, row, other in pairs:
            if row in results and other in results:
                values, baseline = _each(results[row], measure), _each(results[other], measure)
                sides = _name(row), f"{values.mean():.1f}", _name(other), f"{baseline.mean():.1f}"
                yield [_data(kind, results[row][0]), measure, *sides, difference(values, baseline)]


def _each(seeds: Sequence[Figures], measure: str) -> NDArray[np.float64]:
    means: NDArray[np.float64] = np.mean([seed.each[measure] for seed in seeds], axis=0)
    return means


def _name(row: Row) -> str:
    return f"{row.method} (paper's recipe)" if row.recipe == PAPER_NAME else row.method


def _data(kind: Kind, figures: Figures) -> str:
    return f"{len(next(iter(figures.each.values())))} {kind}"
