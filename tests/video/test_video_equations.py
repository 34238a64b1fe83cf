"""Each of the paper's equations, against values worked out apart from the code that is tested."""

import math

import numpy as np
import pytest
import torch
from scipy.special import expit
from scipy.stats import norm

from storyreel_models.matching import Matcher
from storyreel_models.narration import ClipSelector, View
from storyreel_models.nets.encoder import Encoders, EncodersConfig
from storyreel_models.nets.narrator import Narrator, NarratorConfig, candidates
from storyreel_models.nets.resbrnn import ResBRNN, ResBRNNConfig
from storyreel_models.timeline import Timeline
from storyreel_models.vectors import unit
from storyreel_train.datasets.timed import TimedSentence, TimedStory
from storyreel_train.video.fit_narrator import random_baseline, sample_episodes
from storyreel_train.video.footage import Footage, Kind
from storyreel_train.video.ranking import Telling, best_ranks, describes, ranking_loss
from storyreel_train.video.telling import overlap, pseudo_gt_clips


def gru_states(gru, steps):
    """Eq. 1, with the reset gate applied after the product, as in cuDNN."""
    (w_r, w_z, w_h), (u_r, u_z, u_h), (b_r, b_z, b_h), (c_r, c_z, c_h) = (
        np.split(weights.detach().numpy(), 3) for weights in gru.parameters()
    )
    state, states = np.zeros(gru.hidden_size), []
    for step in steps:
        reset = expit(w_r @ step + b_r + u_r @ state + c_r)
        update = expit(w_z @ step + b_z + u_z @ state + c_z)
        state = update * state + (1 - update) * np.tanh(w_h @ step + b_h + reset * (u_h @ state + c_h))
        states.append(state)
    return np.array(states)


def rows(count, size, seed=0):
    return unit(np.random.default_rng(seed).normal(size=(count, size)))


def at_angles(*degrees):
    return np.array([(math.cos(a), math.sin(a)) for a in np.radians(degrees)], dtype=np.float32)


def narrator_of(indicator, length=(0, 0), **settings):
    defaults = {"input_size": 2, "gate": 0.7, "threshold": 0.2, "longest_s": 40, "framed": False}
    narrator = Narrator(NarratorConfig(**defaults | settings, raw_features=True))
    narrator.indicator.weight.data[0] = torch.tensor(indicator)
    narrator.length.weight.data[0] = torch.tensor(length)
    return narrator


def filmed(*stories, frames=10):
    timeline = Timeline(np.arange(frames) + 0.5, rows(frames, 2), frames)
    told = tuple(TimedStory.of(TimedSentence(*span, "text") for span in story) for story in stories)
    return Footage("video", Kind.REAL, timeline, told)


def test_a_clip_and_a_sentence_are_their_grus_last_states():
    torch.manual_seed(0)
    encoders = Encoders(EncodersConfig(frame_size=5, word_size=4, hidden_size=3, vocabulary_size=9))
    matcher, clips = Matcher(encoders), [rows(2, 5), rows(6, 5, seed=1)]
    words = encoders.words.weight.detach().numpy()

    expected = [gru_states(encoders.clip.gru, clip)[-1] for clip in clips]
    assert matcher.clips(clips) == pytest.approx(unit(expected), abs=1e-5)
    expected = [gru_states(encoders.sentence.gru, words[numbers])[-1] for numbers in ([3], [8, 2, 5])]
    assert matcher.sentences(np.array([[3, 0, 0, 0], [8, 2, 5, 0]])) == pytest.approx(
        unit(expected), abs=1e-5
    )
    assert matcher.frames(clips[1]) == pytest.approx(unit(gru_states(encoders.clip.gru, clips[1])), abs=1e-5)


@pytest.mark.parametrize("unrelated", [None, 0.1])
def test_the_refinements_start_as_the_identity(unrelated):
    encoders = Encoders(EncodersConfig(frame_size=5, word_size=5, hidden_size=3))
    matcher = Matcher(encoders, ResBRNN(ResBRNNConfig(size=5, unrelated=unrelated)))
    clips = [rows(count, 5, seed=count) for count in (1, 4, 2)]

    assert matcher.clips(clips) == pytest.approx(unit([clip.mean(axis=0) for clip in clips]), abs=1e-6)
    assert matcher.sentences(clips[1]) == pytest.approx(clips[1], abs=1e-6)


def test_the_ranking_loss_sums_both_hinges_with_half_weight_on_the_second():
    scores = torch.tensor([[0.5, 0.45], [0.7, 0.6]])
    negatives = ~torch.eye(2, dtype=torch.bool)

    # Clips against wrong sentences give 0.05 and 0.2. Sentences against wrong clips give 0.3 and 0.
    assert ranking_loss(torch.eye(2), scores.T, negatives, 0.1).item() == pytest.approx(0.25 + 0.5 * 0.3)
    assert ranking_loss(torch.eye(2), scores.T, negatives, 0.2).item() == pytest.approx(0.45 + 0.5 * 0.45)
    assert ranking_loss(torch.eye(2), scores.T, negatives.triu(), 0.1).item() == pytest.approx(0.05)


@pytest.mark.parametrize("shortcut", [True, False])
def test_the_resbrnn_adds_one_grus_states_from_both_directions(shortcut):
    torch.manual_seed(0)
    resbrnn = ResBRNN(ResBRNNConfig(size=3, shortcut=shortcut))
    resbrnn.gru.reset_parameters()
    stories = rows(8, 3).reshape(2, 4, 3)

    found = resbrnn(torch.from_numpy(stories), torch.tensor([4, 2])).detach().numpy()

    for story, in_context in [(stories[0], found[0]), (stories[1, :2], found[1, :2])]:
        context = gru_states(resbrnn.gru, story) + gru_states(resbrnn.gru, story[::-1])[::-1]
        assert in_context == pytest.approx(unit(shortcut * story + context), abs=1e-5)


def test_the_likeness_unit_blends_related_clips_and_leaves_an_odd_one():
    resbrnn = ResBRNN(ResBRNNConfig(size=2, unrelated=0.75))
    resbrnn.gru.gain.data.fill_(1)
    first, second, odd = clips = at_angles(0, 30, 120)
    kept, gain = 0.5 * math.tanh(10 * (math.cos(math.radians(30)) - 0.75)), 0.25 * math.tanh(1)

    found = resbrnn(torch.from_numpy(clips)[None], torch.tensor([3]))[0].detach().numpy()

    assert found[0] == pytest.approx(unit(first + gain * ((2 - kept) * first + kept * second)), abs=1e-6)
    assert found[2] == pytest.approx(odd, abs=1e-6)


def test_the_gate_compares_with_the_last_frame_picked_and_not_the_last_seen():
    frames = at_angles(0, 30, 60, 70, 100, 120)  # A cosine of 0.7 is 45.6 degrees.

    assert np.flatnonzero(candidates(frames, np.ones(6, bool), 0.7)).tolist() == [0, 2, 5]
    assert np.flatnonzero(candidates(frames, np.arange(6) != 2, 0.7)).tolist() == [0, 2, 3, 5]


def test_importance_and_length_follow_their_formulas():
    frames = torch.tensor([[1.0, 0], [0, 1], [0, 0]])

    importance, lengths_s = narrator_of([math.log(9), -2], [math.log(3), 0])(frames)

    assert importance.tolist() == pytest.approx([0.5, 0, 0.1])
    assert lengths_s.tolist() == pytest.approx([30, 20, 20])
    assert narrator_of([0, 0], [5, 5], fixed_length=True)(frames)[1].tolist() == [20, 20, 20]


def test_a_clip_is_centred_on_each_candidate_above_the_threshold():
    timeline = Timeline(np.arange(7) + 0.5, at_angles(180, 180, 0, 10, 180, 300, 180), 7)

    clips = ClipSelector(narrator_of([2, 0], longest_s=4), None).select(timeline)

    assert [(clip.start_s, clip.end_s, clip.frames) for clip in clips] == [
        (1, 4, (1, 2, 3)),
        (4, 7, (4, 5, 6)),
    ]
    assert len(ClipSelector(narrator_of([0, 0]), None).select(timeline)) == 1


def test_an_episodes_log_probability_counts_only_the_choices_that_it_met():
    frames = at_angles(0, 10, 90)
    chances = expit(frames @ [3, 2]) - 0.4
    torch.manual_seed(0)

    episodes, log_chances = sample_episodes(narrator_of([3, 2]), View(None, frames, frames, None), 40)

    for episode, log_chance in zip(episodes, log_chances.tolist(), strict=True):
        met = [True, not episode.picked[0], True]
        choices = np.log(np.where(episode.picked, chances, 1 - chances))[met]
        lengths = norm.logpdf(episode.lengths_s[episode.picked], 20, 4)
        assert log_chance == pytest.approx(choices.sum() + lengths.sum(), abs=1e-4)
    assert {tuple(episode.picked[:2]) for episode in episodes} == {(1, 0), (0, 1), (0, 0)}


def test_the_baseline_is_the_mean_reward_of_ten_random_selections():
    footage, selector, seen = filmed(frames=100), ClipSelector(narrator_of([0, 0]), None), []

    def reward(selections):
        seen.extend(tuple(clips) for _, clips in selections)
        return list(range(len(selections)))

    view = selector.view(footage.timeline)
    assert random_baseline(selector, reward, footage, view, np.random.default_rng(0)) == 4.5
    assert len(set(seen)) == 10


def test_overlapping_clips_sentences_count_as_right():
    tellings = [
        Telling(video, [None] * len(spans), np.array(spans), None)
        for video, spans in [(0, [(0, 5), (5, 9)]), (0, [(4, 5), (20, 20)]), (1, [(0, 5)])]
    ]
    right = describes(tellings, tellings)

    assert [np.flatnonzero(row).tolist() for row in right] == [[0, 2], [1], [0, 2], [3], [4]]
    scores = np.array([[0.1, 0.9, 0.8, 0.2, 0.3], [0.5, 0.5, 0.5, 0.5, 0.5]])
    assert best_ranks(scores, right[:2]).tolist() == [2, 5]


def test_pseudo_gt_clips_are_those_of_the_person_who_agrees_most():
    footage = filmed([(0, 4)], [(2, 5), (4, 6)], [(4, 8)])

    assert overlap(footage.stories[0].sentences, footage) == pytest.approx((1 + 2 / 6 + 0) / 3)
    assert [clip.frames for clip in pseudo_gt_clips(footage)] == [(2, 3, 4), (4, 5)]
