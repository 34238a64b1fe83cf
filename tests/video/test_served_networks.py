"""The networks that ship, as the service loads them."""

import json
import shutil
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import load_file, save_file

from storyreel_models.bundle import Bundle, shipped_folder
from storyreel_models.matching import Matcher
from storyreel_models.narration import ClipSelector, most_sentences
from storyreel_models.stretches import SAME
from storyreel_models.timeline import Timeline
from storyreel_models.vectors import unit
from storyreel_train.cache import Cache
from storyreel_train.datasets.splits import Split, split_of
from storyreel_train.features import Features
from storyreel_train.video.material import Material
from storyreel_train.video.telling import Teller


def selector_in(folder):
    return ClipSelector.load(folder, Matcher.load(folder))


@pytest.fixture(scope="module")
def selector():
    return selector_in(shipped_folder())


@pytest.fixture(scope="module")
def bundle():
    return Bundle.load()


def evenly(vectors, duration_s):
    return Timeline((np.arange(len(vectors)) + 0.5) * duration_s / len(vectors), unit(vectors), duration_s)


def shots(lengths, generator, between=0.7):
    """Frames as alike as real ones: 0.9 within a shot, and less between shots."""
    video, subjects, frames = (unit(generator.normal(size=(n, 768))) for n in (1, len(lengths), sum(lengths)))
    subjects = np.repeat(subjects, lengths, axis=0)
    return unit(between**0.5 * video + (0.9 - between) ** 0.5 * subjects + 0.1**0.5 * frames)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.integers(1, 9), min_size=1, max_size=30),
    st.floats(0.1, 7200),
    st.none() | st.integers(1, 50),
)
def test_clips_cover_the_video_in_order_and_each_shows_one_thing(selector, lengths, duration_s, sentences):
    timeline = evenly(shots(lengths, np.random.default_rng(0)), duration_s)

    clips = selector.select(timeline, sentences)

    assert clips == selector.select(timeline, sentences)
    assert (clips[0].start_s, clips[-1].end_s) == (0, duration_s)
    assert all(before.end_s == after.start_s for before, after in pairwise(clips))
    assert (
        len(clips) == min(sentences, sum(lengths)) if sentences else len(clips) <= most_sentences(duration_s)
    )
    for clip in clips:
        frames, times_s = timeline.vectors[list(clip.frames)], timeline.times_s[list(clip.frames)]
        assert clip.start_s < times_s.min() <= times_s.max() < clip.end_s
        assert (frames @ frames.T >= SAME).all(axis=1).any()


def test_a_story_is_as_long_as_what_happens(selector):
    generator = np.random.default_rng(0)
    counts = [len(selector.select(evenly(shots([90 // n] * n, generator), 720))) for n in (1, 3, 30)]

    assert counts == [1, 3, most_sentences(720)]


def test_a_brief_unrelated_moment_in_real_footage_gets_its_own_clip(selector, shared):
    folder, features = shared / "data", Features(Cache())
    names = json.loads((folder / "activitynet/split.json").read_text())["open"][:4]
    videos = features.videos([folder / f"activitynet/videos/{name}.mp4" for name in names])
    paths = [
        path for path in sorted(folder.glob("msrvtt/videos/*")) if split_of(path.stem) is Split.VALIDATION
    ]
    generator, told = np.random.default_rng(0), []

    for moment in features.videos(paths[:10]):
        for pair in pairwise(videos):
            long = np.concatenate([video.vectors for video in pair])
            at, odd = generator.integers(1, len(long)), moment.vectors[: 3 : generator.choice([2, 3])]
            clips = selector.select(evenly(np.insert(long, at, odd, axis=0), 720))
            told.append(any(at <= min(clip.frames) <= max(clip.frames) < at + len(odd) for clip in clips))

    assert np.mean(told) >= 0.9


def test_context_leaves_unrelated_photos_as_they_are(selector, photos, tmp_path):
    stills = list(Features(Cache(tmp_path)).photos(list(photos.values()))[:, None])
    alone = np.concatenate([selector.matcher.clips([still]) for still in stills])

    assert selector.matcher.clips(stills) == pytest.approx(alone, abs=1e-5)
    assert np.linalg.norm(selector.matcher.clips(10 * stills), axis=1) == pytest.approx(np.ones(50), abs=1e-5)


@pytest.mark.parametrize(
    ("network", "trained"), [("encoders", "refinement"), ("resbrnn", "gain"), ("narrator", "")]
)
def test_the_retrieved_story_depends_on_what_each_network_learned(
    selector, bundle, tmp_path, network, trained
):
    shutil.copytree(bundle.folder / "networks", tmp_path / "networks")
    path = tmp_path / f"networks/{network}.safetensors"
    save_file(
        {name: np.asarray(each * (trained not in name)) for name, each in load_file(path).items()}, path
    )
    generator = np.random.default_rng(0)
    timelines = [evenly(shots(generator.integers(1, 6, 30), generator, between=0.79), 720) for _ in range(3)]
    material = Material({}, None, [scene.seen for scene in bundle.corpus.scenes], bundle.scene_vectors)

    def stories(selector):
        clips = [[each.vectors[list(clip.frames)] for clip in selector.select(each)] for each in timelines]
        return Teller(selector.matcher, material).tell(clips)

    assert stories(selector_in(tmp_path)) != stories(selector)
