"""The paper's other way to sort: a bilinear form of two sequences' vectors, fitted to METEOR."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from storyreel_models.vectors import Vectors

RANK = 16
_STEPS = 60
_LEARNING_RATE = 1e-3


@dataclass(frozen=True, slots=True)
class Bilinear:
    """a W b, with W the identity plus `left @ right`: a whole W has more weights than there are pairs."""

    left: Vectors
    right: Vectors

    @classmethod
    def fit(cls, queries: Vectors, candidates: Vectors, gold: NDArray[np.float64], seed: int) -> "Bilinear":
        """(queries, photos, dim), (queries, candidates, photos, dim) and (queries, candidates).

        Raises the correlation of score and gold among each query's own candidates.
        """
        ours, theirs, wanted = torch.tensor(queries), torch.tensor(candidates), torch.tensor(gold).float()
        size = queries.shape[-1]
        left = (
            torch.randn(size, RANK, generator=torch.Generator().manual_seed(seed))
            .div(RANK**0.5)
            .requires_grad_()
        )
        right = torch.zeros(RANK, size, requires_grad=True)
        optimiser = torch.optim.Adam([left, right], _LEARNING_RATE)
        cosines = torch.einsum("qpd,qcpd->qc", ours, theirs)
        for _ in range(_STEPS):
            scores = cosines + torch.einsum("qpr,qcpr->qc", ours @ left, theirs @ right.T)
            found, aim = ((each - each.mean(dim=1, keepdim=True)).flatten() for each in (scores, wanted))
            optimiser.zero_grad()
            torch.autograd.backward(-torch.cosine_similarity(found, aim, dim=0))
            optimiser.step()
        return cls(left.detach().numpy(), right.detach().numpy())

    def query(self, photos: Vectors) -> Vectors:
        """a W, so that sorting by dot product sorts by a W b."""
        return photos + photos @ self.left @ self.right
