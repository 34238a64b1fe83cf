"""python -m benchmarks.quality tell | overlap | sheets | verdict. See docs/quality.md."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from pydantic import ConfigDict, TypeAdapter
from rich.progress import track

from benchmarks.quality.inputs import Input, read_inputs
from benchmarks.quality.sheets import draw_page
from benchmarks.quality.tellers import Told, even_jpegs, load_teller
from storyreel_models.story import Kind
from storyreel_train.scoring import Score, Scorer, tokenise
from storyreel_train.statistics import margins, mean_interval, repeated_share

app = typer.Typer(no_args_is_help=True, add_completion=False)
Data = Annotated[Path, typer.Argument(exists=True, file_okay=False, help="The research data.")]
Work = Annotated[Path, typer.Option(help="Where the stories and pages are kept.")]
Reserved = Annotated[bool, typer.Option("--reserved/--open", help="Tune on the open inputs only.")]

_WORK = Path("build/quality")
_STORY = TypeAdapter(list[Told], config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"))
_OVERVIEW_FRAMES = 25
_METEORS = {Kind.VIDEO: "METEOR", Kind.PHOTOS: "METEOR_hter"}


@app.command()
def tell(data: Data, system: str, work: Work = _WORK, reserved: Reserved = True) -> None:
    """Tell every input that SYSTEM has not told yet in WORK: peer, untrained, evidence or retrieve."""
    teller = load_teller(system)
    (work / system).mkdir(parents=True, exist_ok=True)
    for given in track(read_inputs(data, reserved=reserved), system):
        if not (path := _story_path(work, system, given)).exists():
            path.write_bytes(_STORY.dump_json(teller(given)))


@app.command()
def overlap(data: Data, systems: list[str], work: Work = _WORK, reserved: Reserved = True) -> None:
    """METEOR against people's stories, its margin, and repetition."""
    print(
        "| Input | System | METEOR | Margin | Words | Repeated runs |\n| --- | --- | --- | --- | --- | --- |"
    )
    with Scorer() as scorer:
        for kind in Kind:
            inputs = [given for given in read_inputs(data, reserved=reserved) if given.group == kind]
            truths = [[tokenise(text) for text in given.references] for given in inputs]
            for system in systems:
                stories = [" ".join(told.text for told in _story(work, system, given)) for given in inputs]
                print(_overlap_row(scorer, kind, system, [tokenise(story) for story in stories], truths))
            if several := [texts for texts in truths if len(texts) > 1]:
                firsts, others = [texts[0] for texts in several], [texts[1:] for texts in several]
                print(_overlap_row(scorer, kind, f"one person ({len(several)} inputs)", firsts, others))


@app.command()
def sheets(data: Data, systems: list[str], work: Work = _WORK, reserved: Reserved = True) -> None:
    """Draw a page an input for the judge, in WORK/pages, and keep the key to its letters in WORK/key.json."""
    (work / "pages").mkdir(exist_ok=True)
    key = {}
    for number, given in enumerate(read_inputs(data, reserved=reserved)):
        page = f"{given.group}-{number:02}"
        stories = {system: _story(work, system, given) for system in systems}
        key[page] = draw_page(
            even_jpegs(given, lambda _: _OVERVIEW_FRAMES), stories, given.name, work / "pages" / page
        )
    (work / "key.json").write_text(json.dumps(key), encoding="utf-8")


@app.command()
def verdict(judged: list[Path], work: Work = _WORK) -> None:
    """Tally lines of `PAGE BEST-FIRST A=GRADES B=GRADES ...`, as `video-03 BAC A=2102 B=22122 C=001`."""
    key = json.loads((work / "key.json").read_bytes())
    grades: dict[tuple[str, str], str] = defaultdict(str)
    wins: dict[tuple[str, str, str], list[bool]] = defaultdict(list)
    for line in (line for path in judged for line in path.read_text(encoding="utf-8").splitlines() if line):
        page, order, *graded = line.split()
        kind, systems = page.partition("-")[0], key[page]
        for letter, digits in (each.split("=") for each in graded):
            grades[kind, systems[letter]] += digits
            for other in set(order) - {letter}:
                wins[kind, systems[letter], systems[other]].append(order.index(letter) < order.index(other))
    print("| Input | System | Sentences | True | Specific | Preferred to |\n" + "| --- " * 6 + "|")
    for (kind, system), digits in sorted(grades.items()):
        beats = [
            f"{k[2]} {sum(won)}/{len(won)}" for k, won in sorted(wins.items()) if k[:2] == (kind, system)
        ]
        true, specific = 1 - digits.count("0") / len(digits), digits.count("2") / len(digits)
        print(f"| {kind} | {system} | {len(digits)} | {true:.0%} | {specific:.0%} | {', '.join(beats)} |")


def _overlap_row(scorer: Scorer, kind: Kind, name: str, stories: list[str], truths: list[list[str]]) -> str:
    def score(told: Sequence[str]) -> Score:
        return scorer(told, truths, [_METEORS[kind]])[_METEORS[kind]]

    margin = mean_interval(100 * margins(lambda told: score(told).each, stories))
    length = np.mean([len(story.split()) for story in stories])
    cells = (
        f"{100 * score(stories).overall:.1f} | {margin:.1f} | {length:.0f} | {repeated_share(stories):.1%}"
    )
    return f"| {kind} | {name} | {cells} |"


def _story_path(work: Path, system: str, given: Input) -> Path:
    return work / system / f"{given.name}.json"


def _story(work: Path, system: str, given: Input) -> list[Told]:
    return _STORY.validate_json(_story_path(work, system, given).read_bytes())


app()
