"""Trains the evidence writer's adapters and connector: to describe a picture plainly, and to retell it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import TypeVar

import numpy as np
import torch
from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import LoraLayer
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from storyreel_models.bundle import Bundle
from storyreel_models.checking import Checker
from storyreel_models.events import Event
from storyreel_models.nets.adapters import Adapters, AdaptersConfig
from storyreel_models.nets.connector import Connector
from storyreel_models.retrieval.corpus import NO_EVENT, TITLE_CARD, Corpus, Place
from storyreel_models.retrieval.retriever import Retriever
from storyreel_models.runtime.decoder import Decoder
from storyreel_models.runtime.device import best_device, fastest_dtype
from storyreel_models.runtime.hub import WRITER
from storyreel_models.vectors import Vectors
from storyreel_models.writers import prompts
from storyreel_models.writers.template import Prompt, Template
from storyreel_models.writers.voice import is_faithful
from storyreel_train.datasets.splits import Split
from storyreel_train.loop import Curves, Schedule, Stage, train
from storyreel_train.truth.labels import Written

_RANK = 8
_SCALE = 2
_ADAPTED_LAYERS = range(10, 30)
_LEARNING_RATE = 1e-3
_CONNECTOR_RATE = 3e-4
_PICTURE_BATCH = 8
_RETELLING_BATCH = 24
_HINTS_AMONG = 7
_STRAY_HINTS_SHARE = 0.08
_CORPUS_RETELLINGS = 400
"""For each place in a story, each epoch."""
_VALIDATION_PICTURES = 64
_IGNORED = -100

Item = TypeVar("Item")


@dataclass(frozen=True, slots=True)
class Sample:
    split: Split
    written: Written
    scenes: Sequence[str]
    """Retrieved for the picture, true or not. Its hints are drawn from these."""
    features: Tensor


@dataclass(frozen=True, slots=True)
class Lesson:
    prompt: Prompt
    answers: dict[str, str]
    """By cue."""


def best_scenes(bundle: Bundle, pictures: Vectors) -> list[list[str]]:
    """For each picture, as the service would find them for it alone."""
    retriever = Retriever(bundle, Checker.load(bundle))
    found = (
        retriever.rank([picture], picture, Event(NO_EVENT, 1, None, None))[0] for picture in pictures[:, None]
    )
    return [[match.scene.seen for match in each.candidates[:_HINTS_AMONG]] for each in found]


def fit_writer(
    samples: Sequence[Sample], connector: Connector, corpus: Corpus, epochs: int, seed: int, state_path: Path
) -> tuple[Adapters, Curves]:
    """Trains `connector` in place."""
    taught = [sample for sample in samples if sample.split is Split.TRAIN]
    held_out = [sample for sample in samples if sample.split is Split.VALIDATION][:_VALIDATION_PICTURES]
    torch.manual_seed(seed)
    decoder, template = Decoder(fastest_dtype()).to(best_device()), Template()
    layers = _inject_adapters(decoder)
    adapters = nn.ModuleList(part for layer in layers.values() for part in (layer.lora_A, layer.lora_B))
    trained = nn.ModuleList([adapters, connector]).float()
    rates = _LEARNING_RATE, _CONNECTOR_RATE
    optimiser = torch.optim.AdamW([{"params": part.parameters()} for part in trained], betas=(0.9, 0.98))

    def describing_loss(batch: Sequence[Sample], generator: np.random.Generator) -> Tensor:
        lessons = [_describing(sample, taught, connector, generator) for sample in batch]
        return answers_loss(decoder, template, lessons)

    def losses(generator: np.random.Generator) -> Iterator[Tensor]:
        shuffled = [taught[n] for n in generator.permutation(len(taught))]
        steps = [partial(describing_loss, batch, generator) for batch in _cut(shuffled, _PICTURE_BATCH)] + [
            partial(answers_loss, decoder, template, batch)
            for batch in _cut(_retellings(shuffled, corpus, generator), _RETELLING_BATCH)
        ]
        for number in generator.permutation(len(steps)):
            # The optimiser's own count, so that a resumed run goes on at the same rate.
            step = max((int(state["step"]) for state in optimiser.state.values()), default=0)
            for group, rate in zip(optimiser.param_groups, rates, strict=True):
                group["lr"] = rate * min((step + 1) / 15, max(1 - step / (epochs * len(steps)), 0.02))
            yield steps[number]()

    def validate() -> float:
        generator = np.random.default_rng(0)
        return -fmean(float(describing_loss(batch, generator)) for batch in _cut(held_out, _PICTURE_BATCH))

    stage = Stage("Writer", trained, optimiser, losses, validate)
    curves = train(stage, Schedule(epochs, patience=epochs), seed, state_path)
    return _exported(layers), curves


def answers_loss(decoder: Decoder, template: Template, lessons: Sequence[Lesson]) -> Tensor:
    """Cross-entropy a token. A prompt is read once: its answers follow it, and cannot see each other."""
    like = decoder.lm_head.weight
    columns = zip(*(_packed(template, lesson) for lesson in lessons), strict=True)
    inputs, positions, answer, targets = (
        pad_sequence(list(column), batch_first=True, padding_value=padding).to(like.device)
        for column, padding in zip(columns, (0, 0, 0, _IGNORED), strict=True)
    )
    visible = ((answer[:, None, :] == 0) | (answer[:, None, :] == answer[:, :, None])).tril()
    with torch.autocast(like.device.type, torch.bfloat16, enabled=like.dtype == torch.bfloat16):
        output = decoder.model(
            inputs_embeds=inputs.to(like),
            attention_mask=visible[:, None],
            position_ids=positions,
            use_cache=False,
        )
        logits = decoder.lm_head(output.last_hidden_state[targets != _IGNORED])
    return nn.functional.cross_entropy(logits.float(), targets[targets != _IGNORED])


def _packed(template: Template, lesson: Lesson) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """For each token: its input, its position, its answer's number (0 for the prompt) and its target."""
    prompt = template.embedded(lesson.prompt)
    places = torch.arange(len(prompt))
    parts = [(prompt, places, torch.zeros_like(places), torch.full_like(places, _IGNORED))]
    for number, (cue, text) in enumerate(lesson.answers.items(), start=1):
        targets = template.tokens(f" {text}")
        inputs = template.embeddings[torch.cat([template.tokens(cue), targets[:-1]])]
        places = len(prompt) + torch.arange(len(targets))
        parts.append((inputs, places, torch.full_like(places, number), targets))
    inputs, positions, answer, targets = (torch.cat(column) for column in zip(*parts, strict=True))
    return inputs, positions, answer, targets


def _retellings(samples: Sequence[Sample], corpus: Corpus, generator: np.random.Generator) -> list[Lesson]:
    """Shortest first, so that a batch holds little padding."""
    pairs = [
        (each.written.main, each.written.told, Place.MIDDLE) for each in samples[::2] if each.written.told
    ]
    for place in Place:
        scenes = [
            scene
            for scene in corpus.scenes
            if scene.place is place and scene.activity != TITLE_CARD and is_faithful(scene.told, scene.seen)
        ]
        drawn = generator.permutation(len(scenes))[:_CORPUS_RETELLINGS]
        pairs += [(scenes[n].seen, scenes[n].told, place) for n in drawn]
    return [
        Lesson(prompts.retelling(seen), {prompts.TOLD_AT[place]: told})
        for seen, told, place in sorted(pairs, key=lambda pair: len(pair[0] + pair[1]))
    ]


def _describing(
    sample: Sample, others: Sequence[Sample], connector: Connector, generator: np.random.Generator
) -> Lesson:
    strays = generator.random() < _STRAY_HINTS_SHARE
    scenes = (others[int(generator.integers(len(others)))] if strays else sample).scenes
    hints = [scenes[n] for n in np.sort(generator.permutation(len(scenes))[: prompts.HINTS])]
    written = sample.written
    answers = {
        prompts.MAIN_FACT: written.main,
        prompts.PLAIN_FACT: written.plain,
        prompts.OTHER_FACT: written.other,
        prompts.OPENING: written.opening,
    }
    prompt = prompts.describing(connector(sample.features), hints)
    return Lesson(prompt, {cue: text for cue, text in answers.items() if text})


def _cut(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _inject_adapters(decoder: Decoder) -> dict[str, LoraLayer]:
    targets = rf"layers\.({'|'.join(map(str, _ADAPTED_LAYERS))})\..*_proj"
    inject_adapter_in_model(
        LoraConfig(r=_RANK, lora_alpha=_RANK * _SCALE, target_modules=targets), decoder.model
    )
    return {name: layer for name, layer in decoder.model.named_modules() if isinstance(layer, LoraLayer)}


def _exported(layers: dict[str, LoraLayer]) -> Adapters:
    shapes = {name: (layer.out_features, layer.in_features) for name, layer in layers.items()}
    adapters = Adapters(AdaptersConfig(base_model=WRITER.name, rank=_RANK, scale=_SCALE, layers=shapes))
    adapters.requires_grad_(False)
    for layer, up, down in zip(layers.values(), adapters.up, adapters.down, strict=True):
        up.copy_(layer.lora_B.get_parameter("default.weight").detach())
        down.copy_(layer.lora_A.get_parameter("default.weight").detach())
    return adapters
