"""Trains the evidence writer's adapters: to describe a picture plainly, and to retell a sentence as "we"."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import LoraLayer
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from storyreel_models.nets.adapters import Adapters, AdaptersConfig
from storyreel_models.retrieval.corpus import TITLE_CARD, Corpus, Place
from storyreel_models.runtime.hub import WRITER
from storyreel_models.vectors import Vectors
from storyreel_models.writers import prompts
from storyreel_models.writers.language_model import LanguageModel, Prompt
from storyreel_models.writers.voice import is_faithful
from storyreel_train.datasets.splits import Split
from storyreel_train.loop import Curves, Schedule, Stage, train
from storyreel_train.truth.labels import Grade, LabelledPicture, Written

_RANK = 8
_SCALE = 2
_ADAPTED_LAYERS = range(10, 30)
"""The first ten are left alone, which spares a third of the backward pass."""
_LEARNING_RATE = 1e-3
_PICTURE_BATCH = 8
_RETELLING_BATCH = 24
_TRUE_HINT_ODDS = 4.0
"""Hints are drawn from a picture's judged sentences, so that about half of them are false."""
_STRAY_HINTS_SHARE = 0.08
_CORPUS_RETELLINGS = 450
"""For each place in a story, each epoch."""
_VALIDATION_PICTURES = 64
_IGNORED = -100


@dataclass(frozen=True, slots=True)
class Sample:
    written: Written
    judged: dict[str, Grade]
    tokens: Vectors
    """The picture, from the writer's vision tower."""


@dataclass(frozen=True, slots=True)
class Lesson:
    prompt: Prompt
    answers: dict[str, str]
    """By cue."""


def fit_adapters(
    labels: Sequence[LabelledPicture],
    tokens: Sequence[Vectors],
    corpus: Corpus,
    epochs: int,
    seed: int,
    state_path: Path,
) -> tuple[Adapters, Curves]:
    samples: dict[Split, list[Sample]] = {split: [] for split in Split}
    for label, picture in zip(labels, tokens, strict=True):
        if label.written and label.judged:
            samples[label.split].append(Sample(label.written, label.judged, picture))
    torch.manual_seed(seed)
    model = LanguageModel()
    layers = _inject_adapters(model)
    trained = nn.ModuleList(
        part for layer in layers.values() for part in (layer.lora_A, layer.lora_B)
    ).float()
    optimiser = torch.optim.AdamW(trained.parameters(), _LEARNING_RATE, betas=(0.9, 0.98))

    def losses(generator: np.random.Generator) -> Iterator[Tensor]:
        batches = _batches(samples[Split.TRAIN], corpus, generator)
        for number in generator.permutation(len(batches)):
            # The optimiser's own count, so that a resumed run goes on at the same rate.
            step = max((int(state["step"]) for state in optimiser.state.values()), default=0)
            falling = max(1 - step / (epochs * len(batches)), 0.02)
            optimiser.param_groups[0]["lr"] = _LEARNING_RATE * min((step + 1) / 15, falling)
            yield answers_loss(model, batches[number])

    held_out = _describing(samples[Split.VALIDATION][:_VALIDATION_PICTURES], np.random.default_rng(0))

    def validate() -> float:
        return -float(
            np.mean([float(answers_loss(model, batch)) for batch in _cut(held_out, _PICTURE_BATCH)])
        )

    stage = Stage("Writer", trained, optimiser, losses, validate)
    curves = train(stage, Schedule(epochs, patience=epochs), seed, state_path)
    return _exported(layers), curves


def answers_loss(model: LanguageModel, lessons: Sequence[Lesson]) -> Tensor:
    """Cross-entropy a token. A prompt is read once: its answers follow it, and cannot see each other."""
    rows = [_packed(model, lesson) for lesson in lessons]
    inputs, positions, answer = (pad_sequence([row[n] for row in rows], batch_first=True) for n in range(3))
    targets = pad_sequence([row[3] for row in rows], batch_first=True, padding_value=_IGNORED)
    visible = ((answer[:, None, :] == 0) | (answer[:, None, :] == answer[:, :, None])).tril()
    with torch.autocast(inputs.device.type, torch.bfloat16, enabled=inputs.dtype == torch.bfloat16):
        output = model.decoder(
            inputs_embeds=inputs, attention_mask=visible[:, None], position_ids=positions, use_cache=False
        )
        logits = model.head(output.last_hidden_state[targets != _IGNORED])
    return nn.functional.cross_entropy(logits.float(), targets[targets != _IGNORED])


def _packed(model: LanguageModel, lesson: Lesson) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """For each token: its input, its position, its answer's number (0 for the prompt) and its target."""
    prompt = model.embedded(lesson.prompt)
    places = torch.arange(len(prompt), device=prompt.device)
    parts = [(prompt, places, torch.zeros_like(places), torch.full_like(places, _IGNORED))]
    for number, (cue, text) in enumerate(lesson.answers.items(), start=1):
        targets = model.tokens(f" {text}")
        inputs = model.decoder.embed_tokens(torch.cat([model.tokens(cue), targets[:-1]]))
        places = len(prompt) + torch.arange(len(targets), device=prompt.device)
        parts.append((inputs, places, torch.full_like(places, number), targets))
    inputs, positions, answer, targets = (torch.cat(column) for column in zip(*parts, strict=True))
    return inputs, positions, answer, targets


def _batches(samples: Sequence[Sample], corpus: Corpus, generator: np.random.Generator) -> list[list[Lesson]]:
    shuffled = [samples[n] for n in generator.permutation(len(samples))]
    pairs = [(each.written.main, each.written.told, Place.MIDDLE) for each in shuffled[::2]]
    for place in Place:
        scenes = [
            scene
            for scene in corpus.scenes
            if scene.place is place and scene.activity != TITLE_CARD and is_faithful(scene.told, scene.seen)
        ]
        drawn = generator.permutation(len(scenes))[:_CORPUS_RETELLINGS]
        pairs += [(scenes[n].seen, scenes[n].told, place) for n in drawn]
    retellings = [
        Lesson(prompts.retelling(seen), {prompts.TOLD_AT[place]: told})
        for seen, told, place in sorted(pairs, key=lambda pair: len(pair[0] + pair[1]))
    ]
    return _cut(_describing(shuffled, generator), _PICTURE_BATCH) + _cut(retellings, _RETELLING_BATCH)


def _describing(samples: Sequence[Sample], generator: np.random.Generator) -> list[Lesson]:
    lessons = []
    for sample in samples:
        strays = generator.random() < _STRAY_HINTS_SHARE
        judged = (samples[int(generator.integers(len(samples)))] if strays else sample).judged
        odds = np.array([_TRUE_HINT_ODDS if grade else 1.0 for grade in judged.values()])
        hints = generator.choice(
            list(judged), min(prompts.HINTS, len(judged)), replace=False, p=odds / odds.sum()
        )
        answers = {prompts.MAIN_FACT: sample.written.main, prompts.OTHER_FACT: sample.written.other}
        lessons.append(Lesson(prompts.describing(sample.tokens, hints), answers))
    return lessons


def _cut(lessons: list[Lesson], size: int) -> list[list[Lesson]]:
    return [lessons[start : start + size] for start in range(0, len(lessons), size)]


def _inject_adapters(model: LanguageModel) -> dict[str, LoraLayer]:
    targets = rf"layers\.({'|'.join(map(str, _ADAPTED_LAYERS))})\..*_proj"
    inject_adapter_in_model(
        LoraConfig(r=_RANK, lora_alpha=_RANK * _SCALE, target_modules=targets), model.decoder
    )
    return {name: layer for name, layer in model.decoder.named_modules() if isinstance(layer, LoraLayer)}


def _exported(layers: dict[str, LoraLayer]) -> Adapters:
    shapes = {name: (layer.out_features, layer.in_features) for name, layer in layers.items()}
    adapters = Adapters(AdaptersConfig(base_model=WRITER.name, rank=_RANK, scale=_SCALE, layers=shapes))
    adapters.requires_grad_(False)
    for layer, up, down in zip(layers.values(), adapters.up, adapters.down, strict=True):
        up.copy_(layer.lora_B.get_parameter("default.weight").detach())
        down.copy_(layer.lora_A.get_parameter("default.weight").detach())
    return adapters
