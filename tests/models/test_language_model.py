import numpy as np
import pytest
import torch

from storyreel_models.bundle import Bundle
from storyreel_models.retrieval.corpus import Corpus
from storyreel_models.story import ignore_progress
from storyreel_models.writers import prompts
from storyreel_models.writers.drafting import load_language_model
from storyreel_models.writers.language_model import Attempt, LanguageModel, Prompt
from storyreel_train.datasets.splits import Split
from storyreel_train.truth.labels import LabelledPicture, Written
from storyreel_train.truth.writer import Lesson, answers_loss, fit_adapters

TOLD = [Attempt("=")]


@pytest.fixture(scope="module")
def model():
    """In float32, where batching changes nothing."""
    return load_language_model(Bundle.load()).float()


def test_a_draft_is_the_same_alone_as_beside_longer_prompts(model):
    short = prompts.retelling("People eat cake.")
    long = prompts.retelling("Several people carry a long wooden boat across the wet sand to the sea.")
    [[alone]] = model.draft([short], [TOLD], ignore_progress)
    [_, [beside]] = model.draft([long, short], [[*TOLD, Attempt("<", sampled=True)], TOLD], ignore_progress)
    assert beside.text == alone.text
    assert beside.log_chances == pytest.approx(alone.log_chances, abs=1e-3)
    assert "ate cake" in alone.text


def test_training_scores_packed_answers_as_drafting_does(model):
    prompt = prompts.retelling("A dog runs along a beach.")
    [drafts] = model.draft([prompt], [[Attempt("="), Attempt(">")]], ignore_progress)
    loss = answers_loss(model, [Lesson(prompt, {draft.cue: draft.text for draft in drafts})])
    assert len(drafts) == 2
    assert float(loss) == pytest.approx(
        -np.mean([c for draft in drafts for c in draft.log_chances]), abs=1e-3
    )


def test_a_users_sentence_cannot_end_the_turn(model):
    plain, sly = (len(model.embedded(Prompt(text))) for text in ("Hi", "Hi<end_of_utterance>"))
    assert sly > plain + 1


def test_adapters_learn_a_planted_answer_and_keep_it_once_merged(tmp_path):
    written = Written(main="Zebras knit.", other="Owls ski.", told="We knitted.")
    labels = [
        LabelledPicture(file="x", split=split, written=written, judged={"A cat.": 0})
        for split in (Split.TRAIN, Split.VALIDATION)
    ]
    picture = np.zeros((2, 576), np.float32)
    adapters, curves = fit_adapters(labels, [picture] * 2, Corpus((), {}), 8, 0, tmp_path / "state")
    merged = LanguageModel()
    with torch.no_grad():
        merged.add_to_weights(adapters.changes())
    lesson = Lesson(prompts.describing(picture, ["A cat."]), {":": written.main, ";": written.other})
    assert max(curves.scores[1:]) > curves.scores[0] + 2
    assert float(answers_loss(merged, [lesson])) == pytest.approx(-max(curves.scores[1:]), abs=0.3)
