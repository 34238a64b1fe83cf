import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn
from transformers import AutoModel, AutoTokenizer

from storyreel_models.backbone import PictureEmbedder, SentenceEmbedder, SentenceTokenizer
from storyreel_models.media.photos import read_photo
from storyreel_models.runtime.engines import OpenVinoEngine, TorchEngine, converted_tower, load_engine
from storyreel_models.runtime.hub import BACKBONE
from storyreel_models.runtime.int8 import (
    NARROW_WEIGHT_LEVELS,
    WEIGHT_LEVELS,
    Int8Convolution,
    Int8Linear,
    quantise,
    weight_levels_of_this_cpu,
)
from storyreel_models.runtime.towers import PICTURES, SENTENCES, normalised
from storyreel_models.story import MediaFile
from storyreel_models.vectors import unit
from storyreel_train.calibration import calibrate


@pytest.fixture(scope="module")
def inputs(photos):
    pictures = [read_photo(MediaFile(path, name)).picture for name, path in photos.items()]
    return {
        PICTURES: [picture.pixels for picture in pictures],
        SENTENCES: SentenceTokenizer()(["A cat looks at the camera.", "Fête " * 100]),
    }


def mean_cosine_to_float32(engine, spec, inputs):
    exact = TorchEngine(spec.build(), torch.device("cpu"), torch.float32)(inputs)
    cosines = (unit(engine(inputs)) * unit(exact)).sum(axis=-1).reshape(len(inputs), -1)
    assert cosines.mean() > 0.97  # Of a picture's regions too.
    return cosines[:, 0].mean()


@pytest.mark.parametrize("spec", [PICTURES, SENTENCES], ids=lambda s: s.name)
def test_a_tower_agrees_with_float32_on_inputs_it_was_not_calibrated_on(spec, inputs):
    assert mean_cosine_to_float32(load_engine(spec), spec, inputs[spec]) > 0.99


def test_the_towers_give_what_their_makers_own_code_does(inputs):
    texts, pixels = ["A cat, 2 Cafés  and a 🎂!", "Fête " * 100], inputs[PICTURES][:2]
    model = AutoModel.from_pretrained(BACKBONE.folder())
    tokenizer = AutoTokenizer.from_pretrained(BACKBONE.repo, revision=BACKBONE.revision)
    tokens = tokenizer([text.lower() for text in texts], padding="max_length", max_length=64, truncation=True)
    with torch.no_grad():
        theirs = model(torch.tensor(tokens["input_ids"]), normalised(torch.tensor(np.stack(pixels)), model))
    assert (SentenceEmbedder()(texts) * theirs.text_embeds.numpy()).sum(axis=1).min() > 0.98
    assert (PictureEmbedder()(pixels) * theirs.image_embeds.numpy()).sum(axis=1).min() > 0.98


def test_kernels_capped_below_vnni_get_the_narrow_weights(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"architecture": "x86_64", "avx_vnni": True})
    assert weight_levels_of_this_cpu() == WEIGHT_LEVELS
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "avx2")
    assert weight_levels_of_this_cpu() == NARROW_WEIGHT_LEVELS


def test_the_picture_tower_agrees_with_float32_on_avx2_alone(inputs, tmp_path):
    np.save(tmp_path / "pixels.npy", inputs[PICTURES])
    script = (
        "import numpy as np; from storyreel_models.backbone import PictureEmbedder\n"
        "np.save('features.npy', PictureEmbedder().features(list(np.load('pixels.npy'))))"
    )
    capped = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=capped, check=True)
    assert (
        mean_cosine_to_float32(lambda _: np.load(tmp_path / "features.npy"), PICTURES, inputs[PICTURES])
        > 0.98
    )


def test_an_output_does_not_depend_on_its_neighbours_or_on_a_cancelled_call(inputs):
    engine, pixels = load_engine(PICTURES), inputs[PICTURES]

    def cancel(fraction):
        if fraction > 0.5:
            raise InterruptedError

    together = engine(pixels)
    with pytest.raises(InterruptedError):
        engine(pixels, cancel)
    assert np.array_equal(engine(pixels[3:4])[0], together[3])


def test_a_stored_compilation_gives_the_same_even_if_a_kill_cut_it_off(inputs, tmp_path):
    source, pixels = converted_tower(PICTURES, weight_levels_of_this_cpu()), inputs[PICTURES][:1]
    shutil.copy(source.with_suffix(".bin"), tmp_path)
    path = Path(shutil.copy(source, tmp_path))
    expected = OpenVinoEngine(path)(pixels)
    [stored] = tmp_path.glob("*.blob")
    whole_bytes = stored.stat().st_size
    for kept_bytes in (whole_bytes, whole_bytes // 2, whole_bytes - 1000):
        stored.chmod(0o600)
        os.truncate(stored, kept_bytes)
        assert np.array_equal(OpenVinoEngine(path)(pixels), expected)


def test_an_int8_layer_rounds_and_clips_each_channel_within_its_own_range():
    linear = nn.Linear(2, 1)
    linear.load_state_dict({"weight": torch.tensor([[100.0, 1.0]]), "bias": torch.tensor([0.5])})
    layer = Int8Linear(linear, torch.tensor([[0.0, -100.0], [2.55, 155.0]]), WEIGHT_LEVELS)
    outputs = layer(torch.tensor([[1.004, 7.4], [9.0, -500.0]]))
    assert outputs[:, 0].tolist() == pytest.approx([100 + 7 + 0.5, 255 - 100 + 0.5], abs=1e-3)


@pytest.mark.parametrize("shape", [(5, 6), (2, 3, 6)])
def test_the_convolution_gives_what_the_product_does(shape):
    torch.manual_seed(0)
    linear, given = nn.Linear(6, 4).requires_grad_(False), torch.randn(shape)
    ranges = torch.tensor([[-torch.inf, *[-2.0] * 5], [torch.inf, *[2.0] * 5]])
    product, convolution = (
        kind(linear, ranges, NARROW_WEIGHT_LEVELS)(given) for kind in (Int8Linear, Int8Convolution)
    )
    torch.testing.assert_close(convolution, product)


def test_a_channel_with_no_range_stays_in_floating_point():
    linear = nn.Linear(2, 1, bias=False)
    linear.load_state_dict({"weight": torch.tensor([[3.0, 1.0]])})
    layer = Int8Linear(linear, torch.tensor([[-torch.inf, 0.0], [torch.inf, 255.0]]), WEIGHT_LEVELS)
    assert float(layer(torch.tensor([[1000.25, 7.4]]))) == pytest.approx(3000.75 + 7, abs=1e-3)


def test_calibration_keeps_small_channels_precise_beside_a_huge_one():
    torch.manual_seed(0)
    tower = nn.Sequential()
    tower.add_module("encoder", nn.Sequential())
    tower.encoder.add_module("layers", nn.Sequential(nn.Linear(16, 16), nn.Linear(16, 16)))
    tower.requires_grad_(False).encoder.layers[0].weight[:, 0] /= 1000
    examples = torch.randn(21, 32, 16) * torch.tensor([1000.0] + [1.0] * 15)
    exact = tower(examples[20])
    ranges = calibrate(tower, lambda: tower(examples[:20]))
    quantise(tower, ranges, WEIGHT_LEVELS)
    assert isinstance(tower.encoder.layers[0], Int8Linear)
    assert (tower(examples[20]) - exact).norm() / exact.norm() < 0.03
