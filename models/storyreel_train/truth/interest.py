"""Fits how much a sentence is worth a line in a story, to sentences that were rated for that."""

import torch
from torch import Tensor

from storyreel_models.nets.interest import Interest, InterestConfig

_RIDGE = 0.3


@torch.no_grad()
def fit_interest(sentences: Tensor, ratings: Tensor) -> Interest:
    """By ridge regression, from the backbone's vectors to ratings from 0 to 1."""
    net = Interest(InterestConfig(dimensions=sentences.shape[1])).requires_grad_(False)
    typical = sentences.mean(dim=0)
    centred = sentences - typical
    weight = torch.linalg.solve(centred.T @ centred + _RIDGE * torch.eye(len(typical)), centred.T @ ratings)
    net.linear.weight.copy_(weight)
    net.linear.bias.copy_(ratings.mean() - typical @ weight)
    return net
