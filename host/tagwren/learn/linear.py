"""The learners whose models are linear, and are written in format version 1."""

import logging
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from tagwren.io import TagwrenError
from tagwren.learn.examples import Examples
from tagwren.learn.learner import Learned, Learner, Report, Templates, within_ram
from tagwren.learn.limit import Limit
from tagwren.modelfile.linear import Beam, Features, LinearModel, Weights
from tagwren.modelfile.quantise import quantise
from tagwren.modelfile.templates import MAX_OFFSET, NUMBER, TAG, reads
from tagwren.modelfile.writer import write_model

# The tokens before and after that templates may read, from the most RAM to the least.
_WINDOWS = ((MAX_OFFSET, MAX_OFFSET), (2, 2), (2, 1), (1, 1), (0, 1), (0, 0))
_NARROW_BEAMS = (Beam(8, lookahead=5), Beam(4, lookahead=3), Beam(1, lookahead=0))

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Fitted:
    """`scored` has not seen the dev set, and `unrounded` is it before its weights were rounded."""

    unrounded: LinearModel
    scored: LinearModel
    final: LinearModel
    settings: dict[str, Any] = field(default_factory=dict)


class LinearLearner(Learner):
    beam: ClassVar[Beam | None] = None
    """With one, tags are decoded by Viterbi. Otherwise they are taken greedily."""

    @abstractmethod
    def fit(self, limit: Limit, report: Report) -> Fitted: ...

    @classmethod
    @abstractmethod
    def refit(
        cls, examples: Examples, templates: Templates, earlier: LinearModel | None, seed: int
    ) -> LinearModel:
        """A quick, unpruned model for active learning. It may start from the last round's."""

    def train(self, limit: Limit, report: Report) -> Learned:
        if limit.cycles:
            raise TagwrenError("Only a cascade is trained to --cycles. Add --learner cascade.")
        shape = limit.first_within_ram(self._shapes(), self._write)
        same = within_ram(self.templates, shape.templates) == self.templates
        fitted = (self if same else replace(self, templates=shape.templates)).fit(limit, report)
        quantised = quantise(replace(fitted.final, beam=shape.beam))
        if quantised.clipped:
            _log.warning("Weights too large for the file were clipped: %d.", quantised.clipped)
        return Learned(
            data=write_model(quantised, self.layout),
            dev_score=self.dev.file_score(replace(fitted.scored, beam=shape.beam)),
            float_score=self.dev.float_score(fitted.unrounded),
            clipped=quantised.clipped,
            settings=fitted.settings,
        )

    def _write(self, model: LinearModel) -> bytes:
        return write_model(quantise(model), self.layout)

    def _shapes(self) -> Iterator[LinearModel]:
        """Models with one feature for each template, in ever narrower windows and beams."""
        for back, ahead in _WINDOWS:
            within = tuple(
                template
                for template in self.templates
                if all(atom.slot == TAG or -back <= atom.offset <= ahead for atom in template)
            )
            if within:
                beams = _NARROW_BEAMS[: 1 if back or ahead else None] if self.beam else ()
                yield from (self._shape(within, beam) for beam in (self.beam, *beams))
        if not self.beam and (own := tuple(t for t in within if not reads(t, TAG))):
            yield self._shape(own, None)

    def _shape(self, templates: Templates, beam: Beam | None) -> LinearModel:
        tags, each = self.examples[-1].tags, np.arange(len(templates))
        features = Features(each, np.full(len(each), NUMBER, np.uint32), np.ones_like(each))
        weights = Weights(each, np.zeros(len(each), np.uint8), np.ones(len(each), np.float32))
        return LinearModel(
            tags, templates, features, weights, np.zeros(len(tags), np.float32), beam=beam
        )
