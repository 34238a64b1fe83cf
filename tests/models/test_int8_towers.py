import numpy as np
import pytest
import torch
from torch import nn

from storyreel_models.backbone import SentenceTokenizer
from storyreel_models.media.photos import read_photo
from storyreel_models.runtime.engines import OpenVinoEngine, TorchEngine, converted, load_engine
from storyreel_models.runtime.int8 import NARROW_WEIGHT_LEVELS, WEIGHT_LEVELS, Int8Linear, quantise
from storyreel_models.runtime.towers import BACKBONE_PICTURES, BACKBONE_SENTENCES, WRITER_PICTURES
from storyreel_models.story import MediaFile
from storyreel_models.vectors import unit
from storyreel_models.writers.drafting import writer_pixels
from storyreel_train.calibration import calibrate


@pytest.fixture(scope="module")
def inputs(photos):
    pictures = [read_photo(MediaFile(path, name)).picture for name, path in photos.items()]
    return {
        BACKBONE_PICTURES: [picture.pixels for picture in pictures],
        BACKBONE_SENTENCES: SentenceTokenizer()(["A cat looks at the camera.", "Fête " * 100]),
        WRITER_PICTURES: [writer_pixels(pictures[2])],
    }


def mean_cosine_to_float32(engine, spec, inputs):
    exact = TorchEngine(spec.build(), torch.device("cpu"), torch.float32)(inputs)
    return (unit(engine(inputs)) * unit(exact)).sum(axis=-1).mean()


@pytest.mark.parametrize(
    "spec", [BACKBONE_PICTURES, BACKBONE_SENTENCES, WRITER_PICTURES], ids=lambda s: s.name
)
def test_a_tower_agrees_with_float32_on_inputs_it_was_not_calibrated_on(spec, inputs):
    assert mean_cosine_to_float32(load_engine(spec), spec, inputs[spec]) > 0.99


def test_the_narrow_weights_for_older_cpus_agree_too(inputs):
    engine = OpenVinoEngine(converted(BACKBONE_PICTURES, NARROW_WEIGHT_LEVELS))
    assert mean_cosine_to_float32(engine, BACKBONE_PICTURES, inputs[BACKBONE_PICTURES]) > 0.98


def test_an_output_does_not_depend_on_its_neighbours_or_on_a_cancelled_call(inputs):
    engine, pixels = load_engine(BACKBONE_PICTURES), inputs[BACKBONE_PICTURES]

    def cancel(fraction):
        if fraction > 0.5:
            raise InterruptedError

    together = engine(pixels)
    with pytest.raises(InterruptedError):
        engine(pixels, cancel)
    assert np.array_equal(engine(pixels[3:4])[0], together[3])


def test_an_int8_layer_rounds_and_clips_each_channel_within_its_own_range():
    linear = nn.Linear(2, 1)
    linear.load_state_dict({"weight": torch.tensor([[100.0, 1.0]]), "bias": torch.tensor([0.5])})
    layer = Int8Linear(linear, torch.tensor([[0.0, -100.0], [2.55, 155.0]]), WEIGHT_LEVELS)
    outputs = layer(torch.tensor([[1.004, 7.4], [9.0, -500.0]]))
    assert outputs[:, 0].tolist() == pytest.approx([100 + 7 + 0.5, 255 - 100 + 0.5], abs=1e-3)


def test_calibration_keeps_small_channels_precise_beside_a_huge_one():
    torch.manual_seed(0)
    tower = nn.Sequential()
    tower.add_module("encoder", nn.Sequential())
    tower.encoder.add_module("layers", nn.Sequential(nn.Linear(16, 16)))
    tower.requires_grad_(False).encoder.layers[0].weight[:, 0] /= 1000
    examples = torch.randn(21, 32, 16) * torch.tensor([1000.0] + [1.0] * 15)
    exact = tower(examples[20])
    ranges = calibrate(tower, list(examples[:20].numpy()))
    quantise(tower, ranges, WEIGHT_LEVELS)
    assert isinstance(tower.encoder.layers[0], Int8Linear)
    assert (tower(examples[20]) - exact).norm() / exact.norm() < 0.03
