"""Runs the writer's language model: as static int8 on OpenVINO, or on torch where there is a GPU."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Protocol

import numpy as np
import torch
from safetensors.torch import save
from torch import Tensor, nn

from storyreel_models.nets.adapters import Adapters
from storyreel_models.runtime.conversion import compiled, converted, ov
from storyreel_models.runtime.device import best_device, fastest_dtype
from storyreel_models.runtime.hub import WRITER, load_pretrained
from storyreel_models.runtime.int8 import weight_levels_of_this_cpu

NAME = "writer-decoder"
_HIDDEN = -1e4
"""What is added to the attention to a token that may not be seen."""


class Decoder(nn.Module):
    def __init__(self, dtype: torch.dtype, changes: Mapping[str, Tensor] | None = None) -> None:
        """`changes` are added to the weights of the linear layers that they name."""
        super().__init__()
        writer = load_pretrained("SmolVLMForConditionalGeneration", WRITER, torch.float32)
        self.model, self.lm_head = writer.model.text_model, writer.lm_head
        del self.model.embed_tokens
        for name, change in (changes or {}).items():
            self.model.get_submodule(name).weight += change
        for weights in self.parameters():  # Not the buffers: positions need float32.
            weights.data = weights.data.to(dtype)

    def forward(
        self, inputs: Tensor, visible: Tensor, positions: Tensor, *past: Tensor
    ) -> tuple[Tensor, ...]:
        """The logits of each row's next token, and then `past` with the keys and values of `inputs` added.

        `visible` is (rows, inputs, past + inputs). `past` holds each layer's keys and then its values.
        """
        from transformers import DynamicCache

        cache = DynamicCache()
        for layer, (keys, values) in enumerate(zip(past[::2], past[1::2], strict=True)):
            cache.update(keys, values, layer)
        mask = torch.where(visible[:, None], 0, _HIDDEN).to(inputs.dtype)
        output = self.model(
            inputs_embeds=inputs, attention_mask=mask, position_ids=positions, cache=cache, use_cache=True
        )
        present = (each for layer in output.cache.layers for each in (layer.keys, layer.values))
        return self.lm_head(output.last_hidden_state[:, -1]), *present


class Reading(Protocol):
    """Remembers what it has read."""

    def __call__(self, inputs: Tensor, visible: Tensor, positions: Tensor, rows: Tensor) -> Tensor:
        """As `Decoder.forward`, giving the logits. Row n goes on from row `rows[n]` of the call before."""


class Reader(Protocol):
    def begin(self) -> Reading:
        """Each reading is for one thread."""


def load_reader(adapters: Adapters) -> Reader:
    if torch.cuda.is_available():
        return TorchReader(Decoder(fastest_dtype(), adapters.changes()).to(best_device()))
    return OpenVinoReader(adapters, weight_levels_of_this_cpu())


class TorchReader:
    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder

    def begin(self) -> Reading:
        like = self._decoder.lm_head.weight
        past: Sequence[Tensor] = []

        def read(inputs: Tensor, visible: Tensor, positions: Tensor, rows: Tensor) -> Tensor:
            nonlocal past
            visible, positions, rows = (each.to(like.device) for each in (visible, positions, rows))
            logits, *past = self._decoder(inputs.to(like), visible, positions, *(each[rows] for each in past))
            return torch.as_tensor(logits, dtype=torch.float32, device="cpu")

        return read


class OpenVinoReader:
    def __init__(self, adapters: Adapters, weight_levels: int) -> None:
        recipe = f"{WRITER.name} {hashlib.sha256(save(adapters.state_dict())).hexdigest()}"
        path = converted(
            NAME, recipe, lambda: Decoder(torch.float32, adapters.changes()), _trace, weight_levels
        )
        self._model = compiled(path, "LATENCY")

    def begin(self) -> Reading:
        return partial(_infer, self._model.create_infer_request())


def _infer(request: ov.InferRequest, *inputs: Tensor) -> Tensor:
    """On OpenVINO's own thread: `infer` would set up another pool of threads for each thread that calls."""
    request.start_async([each.contiguous().numpy() for each in inputs], share_inputs=True)
    request.wait()
    return torch.from_numpy(request.get_output_tensor().data)


def _trace(decoder: nn.Module) -> ov.Model:
    """The keys and values become the model's own state, which OpenVINO extends in place."""
    assert isinstance(decoder, Decoder)
    config = decoder.model.config
    heads, size = config.num_key_value_heads, config.head_dim
    past = [torch.zeros(2, heads, 5, size) for _ in range(2 * config.num_hidden_layers)]
    example = (
        torch.zeros(2, 3, config.hidden_size),
        torch.ones(2, 3, 8).bool(),
        torch.ones(2, 3).long(),
        *past,
    )
    shapes = [[-1, -1, config.hidden_size], [-1, -1, -1], [-1, -1], *([-1, heads, -1, size] for _ in past)]
    traced = ov.convert_model(decoder, example_input=example, input=list(map(ov.PartialShape, shapes)))

    ops, inputs = ov.opset13, traced.get_parameters()
    rows = ops.parameter([-1], np.int32)
    count = ops.gather(ops.shape_of(inputs[0]), [0], 0)
    empty = ops.broadcast(np.float32(0), ops.concat([count, np.array([heads, 0, size])], 0))
    logits, *presents = traced.get_results()
    sinks = []
    for number, (given, present) in enumerate(zip(inputs[3:], presents, strict=True)):
        state = ov.op.util.VariableInfo()
        state.data_shape, state.data_type, state.variable_id = given.partial_shape, ov.Type.f32, str(number)
        variable = ov.op.util.Variable(state)
        given.output(0).replace(ops.gather(ops.read_value(empty, variable), rows, 0).output(0))
        sinks.append(ops.assign(present.input_value(0).get_node(), variable))
    return ov.Model([logits], sinks, [*inputs[:3], rows])
