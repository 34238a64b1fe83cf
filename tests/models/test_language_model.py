from dataclasses import replace

import numpy as np
import pytest
import torch

from storyreel_models.bundle import Bundle
from storyreel_models.nets.adapters import Adapters
from storyreel_models.nets.checkpoint import save_network
from storyreel_models.nets.connector import Connector, ConnectorConfig
from storyreel_models.retrieval.corpus import Corpus
from storyreel_models.runtime.decoder import Decoder, TorchReader, load_reader
from storyreel_models.runtime.towers import regions
from storyreel_models.story import ignore_progress
from storyreel_models.writers import prompts
from storyreel_models.writers.drafting import load_adapters
from storyreel_models.writers.language_model import Attempt, LanguageModel
from storyreel_models.writers.template import Prompt, Template
from storyreel_train.datasets.splits import Split
from storyreel_train.truth.connector import WriterTower, imitating
from storyreel_train.truth.labels import Written
from storyreel_train.truth.writer import Lesson, Sample, answers_loss, fit_writer

TOLD = [Attempt("=")]
SHORT = prompts.retelling("People eat cake.")
LONG = prompts.retelling("Several people carry a long wooden boat across the wet sand to the sea.")


@pytest.fixture(scope="module")
def adapters():
    return load_adapters(Bundle.load())


@pytest.fixture(scope="module")
def decoder(adapters):
    """In float32, where batching changes nothing."""
    return Decoder(torch.float32, adapters.changes())


@pytest.fixture(scope="module")
def model(decoder):
    return LanguageModel(TorchReader(decoder))


def test_a_draft_is_the_same_alone_as_beside_longer_prompts(model):
    [[alone]] = model.draft([SHORT], [TOLD], ignore_progress)
    [_, [beside]] = model.draft([LONG, SHORT], [[*TOLD, Attempt("<", sampled=True)], TOLD], ignore_progress)
    assert beside.text == alone.text
    assert beside.log_chances == pytest.approx(alone.log_chances, abs=1e-3)
    assert "ate cake" in alone.text


def test_an_attempt_that_is_too_unsure_is_given_up_and_the_others_go_on(model):
    [[expected]] = model.draft([LONG], [TOLD], ignore_progress)
    log_chance = sum(expected.log_chances)
    attempts = [Attempt("=", min_log_chance=log_chance * share) for share in (0.1, 1.01, 0.99)]
    [drafts] = model.draft([LONG], [attempts], ignore_progress)
    assert [draft.text for draft in drafts] == [expected.text]


def test_the_int8_model_is_about_as_sure_of_its_drafts_as_float32_is(adapters, decoder):
    served = LanguageModel(load_reader(adapters))
    drafted = served.draft([SHORT, LONG], [[*TOLD, Attempt("<"), Attempt(">")]] * 2, ignore_progress)
    for prompt, drafts in zip([SHORT, LONG], drafted, strict=True):
        loss = answers_loss(decoder, Template(), [Lesson(prompt, {each.cue: each.text for each in drafts})])
        assert float(loss) == pytest.approx(
            -np.mean([c for each in drafts for c in each.log_chances]), abs=0.06
        )


def test_training_scores_packed_answers_as_drafting_does(model, decoder):
    [drafts] = model.draft([SHORT], [[Attempt("="), Attempt(">")]], ignore_progress)
    loss = answers_loss(decoder, Template(), [Lesson(SHORT, {draft.cue: draft.text for draft in drafts})])
    assert len(drafts) == 2
    assert float(loss) == pytest.approx(-np.mean([c for each in drafts for c in each.log_chances]), abs=1e-3)


def test_a_users_sentence_cannot_end_the_turn():
    plain, sly = (len(Template().embedded(Prompt(text))) for text in ("Hi", "Hi<end_of_utterance>"))
    assert sly > plain + 1


def test_a_bundle_without_a_connector_is_told_by_the_writer_that_ships(adapters, tmp_path):
    stale = Adapters(adapters.config)
    save_network(tmp_path, "writer-adapters", stale.config, stale)
    loaded = load_adapters(replace(Bundle.load(), folder=tmp_path))
    assert torch.equal(loaded.up[0], adapters.up[0])


def test_the_connector_imitates_a_planted_tower_on_pictures_it_has_not_seen():
    torch.manual_seed(0)
    patches = torch.randn(400, 64, 8)
    tokens = patches @ torch.randn(8, 4) + 3
    features = torch.cat([torch.randn(400, 1, 8), regions(patches)], dim=1)
    imitated = imitating(features[:390], tokens[:390])(features[390:])
    assert torch.corrcoef(torch.stack([imitated.flatten(), regions(tokens[390:]).flatten()]))[0, 1] > 0.99


def test_the_writers_own_tower_gives_tokens_that_tell_pictures_apart():
    black, white = WriterTower()(
        torch.tensor([0, 255], dtype=torch.uint8).view(2, 1, 1, 1).expand(2, 512, 512, 3)
    )
    assert black.shape == (64, 576)
    assert not torch.allclose(black, white, atol=0.1)


def test_the_writer_learns_a_planted_answer_and_keeps_it_once_merged(tmp_path):
    written = Written(main="Zebras knit.", other="Owls ski.", told="We knitted.")
    features = torch.ones(3, 4)
    samples = [Sample(split, written, ["A cat."], features) for split in (Split.TRAIN, Split.VALIDATION)]
    connector = Connector(ConnectorConfig(regions=2, features=4, token_size=576))
    adapters, curves = fit_writer(samples, connector, Corpus((), {}), 20, 0, tmp_path / "state")
    lesson = Lesson(
        prompts.describing(connector(features), ["A cat."]), {":": written.main, ";": written.other}
    )
    merged = answers_loss(Decoder(torch.float32, adapters.changes()), Template(), [lesson]).item()
    assert max(curves.scores[1:]) > curves.scores[0] + 2
    assert merged == pytest.approx(-max(curves.scores[1:]), abs=0.3)
    assert connector.weight.any()
