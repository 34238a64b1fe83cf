"""`storyreel-train score`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from storyreel_models.errors import BadDataError


def score(
    stories: Annotated[Path, typer.Option(help="JSON that maps each id to a list of one story.")],
    references: Annotated[Path, typer.Option(help="JSON that maps each id to a list of people's stories.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Score stories, as given, against references: BLEU, ROUGE-L, CIDEr and METEOR, as fractions."""
    from storyreel_train.datasets.json_files import read_json
    from storyreel_train.scoring import Scorer

    told, truth = (
        read_json(path, dict[str, list[str]], "a map from ids to lists of texts")
        for path in (stories, references)
    )
    if not told:
        raise BadDataError(f"{stories} holds no stories.")
    for name, texts in told.items():
        if len(texts) != 1:
            raise BadDataError(f"{stories} has {len(texts)} texts for {name!r}. Give one: the whole story.")
        if not any(text.strip() for text in truth.get(name, [])):
            raise BadDataError(f"{references} has no reference for {name!r}.")
    if len(told) < len(truth):
        typer.echo(f"Warning: only {len(told)} of the references' {len(truth)} ids have a story.", err=True)

    with Scorer() as scorer:
        scores = scorer([texts[0] for texts in told.values()], [truth[name] for name in told])
    if scorer.warning:
        typer.echo(f"Warning: {scorer.warning}", err=True)
    overall = {name: found.overall for name, found in scores.items()}
    table = "\n".join(f"{name:<12} {value:.4f}" for name, value in overall.items())
    typer.echo(json.dumps(overall, indent=2) if as_json else table)
