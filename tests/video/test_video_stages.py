"""Each stage learns a small planted task, and is scored on videos that it has not seen."""

from dataclasses import replace

import numpy as np
import pytest

from storyreel_models.timeline import Timeline
from storyreel_models.vectors import unit
from storyreel_train.datasets.splits import Split
from storyreel_train.datasets.timed import TimedSentence, TimedStory
from storyreel_train.loop import Schedule
from storyreel_train.video.fit_matcher import fit_encoders, fit_resbrnn, untrained
from storyreel_train.video.fit_narrator import Variant, fit_narrator
from storyreel_train.video.footage import Footage, Kind
from storyreel_train.video.material import Material
from storyreel_train.video.ranking import RetrievalTask
from storyreel_train.video.recipes import BACKBONE, Learning, paper
from storyreel_train.video.run import Run
from storyreel_train.video.words import Vocabulary

SIZE = 16
AXES = np.eye(SIZE, dtype=np.float32)
WORDS = [f"thing{number}" for number in range(SIZE)]
PAPER = replace(paper("a ResNet", None), hidden_size=24, dropout=0)
OURS = replace(BACKBONE, hidden_size=24, dropout=0)


def learning(rate, epochs, batch_size=8):
    return Learning(rate, 0, batch_size, Schedule(epochs, patience=epochs))


def video_of(frames, texts, generator):
    """A frame every three seconds, and a sentence for each frame that has a text."""
    vectors = unit(np.array(frames) + generator.normal(0, 0.03, (len(frames), SIZE)))
    story = TimedStory.of(TimedSentence(3 * n, 3 * n + 3, text) for n, text in enumerate(texts) if text)
    return Footage(
        "planted", Kind.REAL, Timeline(3 * np.arange(len(frames)) + 1.5, vectors, 3 * len(frames)), (story,)
    )


def by_axis(texts):
    return AXES[[WORDS.index(text) for text in texts]]


def planted(recipe, plant, folder):
    generator = np.random.default_rng(0)
    counts = {Split.TRAIN: 16, Split.VALIDATION: 4, Split.TEST: 8}
    splits = {
        split: [video_of(*plant(generator), generator) for _ in range(n)] for split, n in counts.items()
    }
    read = by_axis if recipe.on_backbone else Vocabulary.learned(2 * WORDS)
    return Run(recipe, Material(splits, read, WORDS, read(WORDS)), 0, folder)


def recall(run, matcher):
    tasks = [RetrievalTask([video], run.material) for video in run.material.splits[Split.TEST]]
    return np.mean([task.ranks(matcher) == 1 for task in tasks])


@pytest.mark.parametrize("recipe", [OURS, PAPER], ids=["ours", "paper"])
def test_the_encoders_learn_which_picture_goes_with_which_sentence(recipe, tmp_path):
    def shifted(generator):
        things = generator.permutation(8)
        return AXES[things + 8], [WORDS[thing] for thing in things]

    run = planted(replace(recipe, encoders=learning(0.02, 6, batch_size=16)), shifted, tmp_path)

    assert recall(run, untrained(run)) < 0.4
    assert recall(run, fit_encoders(run)) > 0.95


def test_the_papers_resbrnn_tells_pitching_a_tent_from_packing_it(tmp_path):
    def camping(generator):
        things = [0, *generator.permutation([2, 3]), 0]
        return AXES[[4, *things, 5]], [WORDS[thing] for thing in [4, *things[:-1], 1, 5]]

    recipe = replace(
        PAPER, encoders=learning(0.02, 4, batch_size=16), resbrnn=learning(0.01, 8, batch_size=1)
    )
    run = planted(recipe, camping, tmp_path)
    emb = fit_encoders(run)

    assert recall(run, emb) < 0.92
    assert recall(run, fit_resbrnn(run, emb)) > 0.97


def test_our_resbrnn_learns_to_discount_what_neighbours_share(tmp_path):
    def behind_one_thing(generator):
        things = generator.permutation(SIZE)[:5]
        return [AXES[thing] + 1.15 * AXES[things[0]] for thing in things], [WORDS[thing] for thing in things]

    run = planted(replace(OURS, resbrnn=learning(0.1, 4, batch_size=1)), behind_one_thing, tmp_path)
    # Frames of different videos set what counts as unrelated, and here they share nothing.
    for axis, video in zip(AXES, run.material.splits[Split.TRAIN], strict=True):
        video.timeline.vectors[2] = axis
    emb = untrained(run)

    assert recall(run, fit_resbrnn(run, emb)) > recall(run, emb) + 0.2


def test_the_papers_narrator_learns_which_things_people_tell(tmp_path):
    def half_worth_telling(generator):
        things = generator.permutation(np.arange(5, 11))
        return AXES[things], [WORDS[thing] if thing < 8 else None for thing in things]

    run = planted(OURS, half_worth_telling, tmp_path)
    matcher, run = (
        untrained(run),
        replace(run, recipe=replace(PAPER, narrator=learning(0.05, 10, batch_size=2), longest_clip_s=4)),
    )

    selector = fit_narrator(run, matcher, Variant(iou_reward=True, raw_features=True))

    for video in run.material.splits[Split.TEST]:
        things = video.timeline.vectors[selector.decide(selector.view(video.timeline)).picked].argmax(axis=1)
        assert sorted(things) == [5, 6, 7]


def test_our_narrator_learns_from_cider_to_end_a_clip_before_its_shot_drifts(tmp_path):
    def drifting(generator):
        things = generator.permutation(8)[:4]
        frames = [AXES[thing] + drift * AXES[thing + 8] for thing in things for drift in (0.7, 1.8)]
        return frames, [text for thing in things for text in (WORDS[thing], None)]

    recipe = replace(OURS, narrator=learning(0.05, 10, batch_size=2), longest_clip_s=14)
    run = planted(recipe, drifting, tmp_path)

    selector = fit_narrator(run, untrained(run), Variant())

    curves = run.curves["Narrator"]
    assert curves.scores[curves.best_epoch] > curves.scores[0]
    clips = [clip for video in run.material.splits[Split.TEST] for clip in selector.select(video.timeline)]
    assert np.mean([len(clip.frames) == 1 and clip.frames[0] % 2 == 0 for clip in clips]) > 0.9
