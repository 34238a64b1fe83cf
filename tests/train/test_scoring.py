import json
import shutil
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from storyreel_train.cli import app
from storyreel_train.scoring import METRICS, PlainCider, Scorer, tokenise
from storyreel_train.statistics import margins, mean_interval, paired_interval, repeated_share

needs_java = pytest.mark.skipif(not shutil.which("java"), reason="METEOR needs Java")
texts = st.lists(st.sampled_from(["a", "dog", "runs", "far"]), min_size=1, max_size=9).map(" ".join)


def score(folder, stories, references):
    arguments = ["score", "--json"]
    for name, content in {"stories": stories, "references": references}.items():
        (folder / name).write_text(json.dumps(content), encoding="utf-8-sig")
        arguments += [f"--{name}", str(folder / name)]
    return CliRunner().invoke(app, arguments)


@needs_java
def test_the_published_run_gets_its_published_scores(shared, tmp_path):
    stories, references, published = (
        json.loads((shared / f"data/vist/scoring/{name}.json").read_bytes())
        for name in ("arel_prediction_test", "test_reference", "arel_test_scores")
    )
    scores = json.loads(score(tmp_path, stories, references).stdout)
    assert tuple(scores) == METRICS
    assert scores["METEOR"] == pytest.approx(0.144, abs=0.002)
    published["METEOR_hter"] = published.pop("METEOR")
    assert {name: scores[name] for name in published} == pytest.approx(published, abs=0.002)


@needs_java
def test_meteor_stays_in_step_whatever_the_texts_hold():
    references = [["a dog\nruns"], ["the café opens"], ["a cat sleeps"]]
    with Scorer() as scorer:
        for _ in range(2):
            scores = scorer(["a ||| dog runs", "the café opens", ""], references, ["METEOR_hter"])
            assert scores["METEOR_hter"].each == pytest.approx([1, 1, 0])


def test_without_java_the_other_scores_are_given(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = score(tmp_path, {"1": ["a dog runs far"]}, {"1": ["a dog runs home"], "2": ["a cat"]})
    scores = json.loads(result.stdout)
    assert result.exit_code == 0
    assert "METEOR needs Java" in result.stderr
    assert "only 1 of the references' 2 ids" in result.stderr
    assert set(METRICS) - set(scores) == {"METEOR", "METEOR_hter"}
    assert (scores["Bleu_1"], scores["ROUGE_L"]) == pytest.approx((0.75, 0.75))


@pytest.mark.parametrize(
    ("stories", "problem"),
    [
        ({}, "holds no stories"),
        ({"1": ["a", "b"]}, "has 2 texts for '1'"),
        ({"2": ["a"]}, "no reference for '2'"),
        ({"\x1b[2J": "a"}, "not a map from ids to lists of texts"),
    ],
)
def test_bad_stories_are_refused_in_plain_words(tmp_path, stories, problem):
    result = score(tmp_path, stories, {"1": ["a"]})
    assert result.exit_code == 1
    assert problem in result.stderr
    assert result.stderr.strip().isprintable()


def test_without_the_trainers_packages_it_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "storyreel_train.scoring", None)
    assert ".[train]" in score(tmp_path, {"1": ["a"]}, {"1": ["a"]}).stderr


def test_only_cider_d_punishes_length():
    stories, references = ["a dog runs far" + " and" * 12, "x"], [["a dog runs far"], ["one cat sleeps"]]
    scores = Scorer()(stories, references, ["CIDEr", "CIDEr_plain"])
    assert scores["CIDEr"].each[0] / scores["CIDEr_plain"].each[0] == pytest.approx(np.exp(-(12**2) / 72))


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.tuples(texts, st.lists(texts, min_size=1, max_size=3)), min_size=1, max_size=4))
def test_the_quick_cider_equals_the_fields(items):
    stories, references = zip(*items, strict=True)
    quick = PlainCider(references)
    expected = Scorer()(stories, references, ["CIDEr_plain"])["CIDEr_plain"].each
    assert [quick(item, story) for item, story in enumerate(stories)] == pytest.approx(expected)


def test_written_and_tokenised_text_get_the_same_tokens():
    published = "we did n't see [male] 's well-known dog , sadly ."
    assert tokenise("We didn't see [male]'s  well-known dog, sadly.", punctuation=True) == published
    assert tokenise(published, punctuation=True) == published
    assert tokenise(published) == "we did n't see [male] 's well-known dog sadly"


def test_an_interval_is_seeded_and_as_wide_as_theory_says():
    values = np.random.default_rng(0).normal(5, 2, 400)
    interval = mean_interval(values)
    assert interval == mean_interval(values)
    assert interval.high - interval.low == pytest.approx(2 * 1.96 * values.std() / 20, rel=0.1)


def test_pairing_finds_a_small_steady_gain_and_calls_noise_a_tie():
    baseline = np.random.default_rng(0).normal(0, 10, 50)
    gain = paired_interval(baseline + 0.1, baseline)
    assert (f"{gain:.1f}", gain.holds_zero) == ("0.1 [0.1, 0.1]", False)
    assert paired_interval(baseline[::-1], baseline).holds_zero


def test_only_stories_that_fit_their_own_input_have_a_margin():
    truth = ["a dog runs", "a cat sleeps", "a bird sings", "a fish swims"]

    def shared_words(stories):
        return [
            len(set(story.split()) & set(text.split())) for story, text in zip(stories, truth, strict=True)
        ]

    assert margins(shared_words, truth).tolist() == [2] * 4
    assert margins(shared_words, [" ".join(truth)] * 4).tolist() == [0] * 4


def test_runs_count_as_repeated_only_inside_one_story():
    assert repeated_share(["A dog runs far. A dog runs far!"]) == 1 / 5
    assert repeated_share(["A dog runs far.", "A dog runs far."]) == 0
    assert repeated_share(["Too short."]) == 0
