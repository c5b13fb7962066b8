"""A lexicon gives each word a few candidate tags, and hashed weights choose among them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, cycle

from tagwren.io import TagwrenError
from tagwren.learn.cascade import pools
from tagwren.learn.cascade.calibration import calibrate
from tagwren.learn.cascade.fitting import Fitting, smallest
from tagwren.learn.cascade.selection import rank_templates
from tagwren.learn.cascade.words import Vocabulary
from tagwren.learn.cycles import HEADROOM, cycles_per_word
from tagwren.learn.learner import PAPER_TEMPLATES, Learned, Learner, Report, Templates, within_ram
from tagwren.learn.limit import Limit
from tagwren.modelfile import sections
from tagwren.modelfile.cascade.model import PLANS, Cascade, Search, write_cascade
from tagwren.modelfile.cascade.records import MAX_REACH, pack_template, reach_of
from tagwren.modelfile.templates import CASCADE_PROPERTIES, TAG, parse_templates, reads
from tagwren.sim.job import first_words
from tagwren.sim.limits import JOB_WORDS
from tagwren.tagging.tagger import Tagger

_BEAM_MARGIN = 44
# Viterbi's width, the tokens that it holds, and the reach: each gives up what matters least.
_BEAMS = ((8, 8, 3), (6, 8, 3), (6, 6, 2), (4, 6, 2), (4, 4, 2), (3, 3, 1), (2, 2, 1), (1, 1, 0))
_LOWEST_PRICE = 0.25  # Of the recipe's, where there are cycles to spare.
_TOP_PRICE = 0.5  # No word is scored at this price.
_BISECTIONS = 8


class CascadeLearner(Learner):
    rich_templates = pools.FOR_WORDS
    paper_templates = f"{PAPER_TEMPLATES} tag[-1] tag[-2]"
    properties = CASCADE_PROPERTIES
    default_limit = Limit(budget=64 << 10)
    format_version = sections.VERSION

    @classmethod
    def adapt_templates(cls, templates: Templates) -> Templates:
        for template in templates:
            pack_template(template)
        return templates

    @classmethod
    def stand_in(cls, spans: bool) -> str:
        return "crf" if spans else "maxent"

    def train(self, limit: Limit, report: Report) -> Learned:
        if limit.budget is None:
            raise TagwrenError("A cascade has no count of features. Give a --budget, such as 32KB.")
        blank = self._blank(limit)
        limit.spare_after(len(write_cascade(blank)), blank.tags)
        report(0)
        scored, *others = (
            Fitting(Vocabulary(examples, self.metadata.speech), blank, limit.budget, self.seed)
            for examples in self.examples
        )
        report(0.2)
        price, model, cycles = self._choose(scored, blank.search, limit, report)
        curves = calibrate(model, scored.recipe.step, self.dev.tokens, self.dev.labels)
        report(0.9)
        final = others[-1].fit(model.plans, price) if others else model
        report(1)
        return Learned(
            data=write_cascade(replace(final, curves=curves)),
            dev_score=self.dev.tagger_score(Tagger(write_cascade(model))),
            settings={} if cycles is None else {"simulated_cycles": round(cycles)},
        )

    def _blank(self, limit: Limit) -> Cascade:
        """The smallest model, with the widest search that the RAM allows."""
        tags = self.examples[-1].tags
        searches = [Search(reach, width, _BEAM_MARGIN, held) for width, held, reach in _BEAMS]
        blanks = (
            smallest(tags, self.metadata, s)
            for s in (searches if tags.spans else [Search(MAX_REACH)])
        )
        return limit.first_within_ram(blanks, write_cascade)

    def _pool(self, search: Search) -> Templates:
        """The templates to choose from. With spans, Viterbi sees to the tag before."""
        pool, spans = self.templates, self.examples[-1].tags.spans
        if spans and pool == parse_templates(pools.FOR_WORDS, self.properties):
            pool = parse_templates(pools.FOR_SPANS, self.properties)
        usable = tuple(t for t in pool if not (spans and reads(t, TAG)))
        return within_ram(usable, tuple(t for t in usable if reach_of(t) <= search.reach))

    def _choose(
        self, fitting: Fitting, search: Search, limit: Limit, report: Report
    ) -> tuple[float, Cascade, float | None]:
        """The lowest price of a cycle that keeps to the limit, its model, and its cycles."""
        price, pool = fitting.recipe.price, self._pool(search)
        if limit.cycles is None:
            ranking = rank_templates(fitting, pool, lambda share: report(0.2 + 0.6 * share))
            return price, fitting.fit(ranking.at(price), price), None

        low, high = price * _LOWEST_PRICE, _TOP_PRICE
        model = fitting.fit(((),) * PLANS, high)
        best = high, model, self._cycles(model, limit)
        if (least := best[2] * HEADROOM) > limit.cycles:
            raise TagwrenError(
                f"No cascade of this size takes {limit.cycles:,} cycles a word. The least that "
                f"works is --cycles {math.ceil(least)}, with a lexicon alone."
            )
        ranking = rank_templates(fitting, pool, lambda share: report(0.2 + 0.3 * share))
        for step in range(_BISECTIONS):
            price = math.sqrt(low * high)
            model = fitting.fit(ranking.at(price), price)
            if (cycles := self._cycles(model, limit)) * HEADROOM <= limit.cycles:
                high, best = price, (price, model, cycles)
            else:
                low = price
            report(0.5 + 0.4 * step / _BISECTIONS)
        return best

    def _cycles(self, model: Cascade, limit: Limit) -> float:
        """On the dev set, with training sentences added if it does not fill a job."""
        assert limit.core
        tagger, sentences = Tagger(write_cascade(model)), list[Sequence[str]](self.dev.tokens)
        if sum(map(len, sentences)) < JOB_WORDS:
            more = chain(sentences, cycle(self.examples[0].text.sentences()))
            sentences = list(first_words(more, JOB_WORDS))
        return cycles_per_word(tagger, sentences, limit.core)
