import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn

from storyreel_models.errors import BundleError
from storyreel_models.nets.checkpoint import load_network, save_network
from storyreel_models.nets.resbrnn import ResBRNN, ResBRNNConfig
from storyreel_models.vectors import unit
from storyreel_train.loop import Schedule, Stage, plot_curves, train
from storyreel_train.stand_ins import StandIns


def line_fitting(scores=None, killed_in=None):
    torch.manual_seed(0)
    network, epochs = nn.Sequential(nn.Dropout(0.2), nn.Linear(3, 1)), []

    def losses(generator):
        epochs.append(network[1].weight.detach().clone())
        for _ in range(3):
            inputs = torch.tensor(generator.normal(size=(8, 3)), dtype=torch.float32)
            yield (network(inputs)[:, 0] - inputs.sum(dim=1)).square().mean()
            if len(epochs) == killed_in:
                raise KeyboardInterrupt

    def validate():
        return next(scores) if scores else -(network[1].weight - 1).abs().sum()

    return Stage("line", network, torch.optim.Adam(network.parameters(), 0.05), losses, validate), epochs


def test_a_killed_run_resumes_to_the_result_of_an_unbroken_one(tmp_path):
    schedule, (whole, _), (resumed, epochs) = Schedule(6, 6), line_fitting(), line_fitting()
    curves = train(whole, schedule, 1, tmp_path / "whole.pt")
    with pytest.raises(KeyboardInterrupt):
        train(line_fitting(killed_in=4)[0], schedule, 1, tmp_path / "killed.pt")

    assert train(resumed, schedule, 1, tmp_path / "killed.pt") == curves
    assert len(epochs) == 3
    assert torch.equal(resumed.network[1].weight, whole.network[1].weight)
    assert train(line_fitting()[0], schedule, 2, tmp_path / "other.pt") != curves


def test_training_stops_when_validation_does_and_keeps_the_best_trained_epoch(tmp_path):
    stage, weights_before = line_fitting(scores=iter([9, 1, 3, 2, 3, 8]))

    curves = train(stage, Schedule(epochs=20, patience=2), 0, tmp_path / "state.pt")

    assert (curves.scores, curves.best_epoch) == ([9, 1, 3, 2, 3], 2)
    assert torch.equal(stage.network[1].weight, weights_before[2])
    plot_curves({"line": curves}, tmp_path / "curves.png")
    with Image.open(tmp_path / "curves.png") as picture:
        assert len(set(picture.convert("L").tobytes())) > 2


def test_a_network_comes_back_from_a_bundle_at_16_bits(tmp_path):
    saved = ResBRNN(ResBRNNConfig(size=4, shortcut=False))
    save_network(tmp_path, "net", saved.config, saved)

    loaded = load_network(tmp_path, "net", ResBRNNConfig, ResBRNN)

    assert (loaded.config, loaded.training) == (saved.config, False)
    assert torch.equal(loaded.gru.weight_hh_l0, saved.gru.weight_hh_l0.half().float())


@pytest.mark.parametrize(
    ("name", "content"), [("net.json", b"{"), ("net.json", b'{"size": 5}'), ("net.safetensors", b"cut off")]
)
def test_a_damaged_network_is_named(tmp_path, name, content):
    saved = ResBRNN(ResBRNNConfig(size=4))
    save_network(tmp_path, "net", saved.config, saved)
    (tmp_path / "networks" / name).write_bytes(content)

    with pytest.raises(BundleError, match=r"'net' .* missing or damaged"):
        load_network(tmp_path, "net", ResBRNNConfig, ResBRNN)


def test_stand_ins_lie_among_the_pictures_and_are_as_far_from_their_sentences():
    generator = np.random.default_rng(0)
    subjects = generator.normal(0, 0.1, (900, 24))
    sentences = unit(subjects + np.eye(24)[0])
    pictures = unit(subjects + np.eye(24)[1] + generator.normal(0, 0.1, subjects.shape))

    stand_ins = StandIns.fit(sentences[:600], pictures[:600])
    made = stand_ins.pictures(sentences[600:], generator)

    def recall(queries):
        return np.mean((queries @ sentences[600:].T).argmax(axis=1) == np.arange(300))

    assert made.mean(axis=0) == pytest.approx(pictures.mean(axis=0), abs=0.03)
    assert recall(made) == pytest.approx(recall(pictures[600:]), abs=0.1)
