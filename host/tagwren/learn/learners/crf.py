"""A linear-chain conditional random field, decoded by Viterbi with a beam."""

from tagwren.io import TagwrenError
from tagwren.learn.learner import PAPER_TEMPLATES, Templates
from tagwren.learn.log_linear.learner import RICH_TEMPLATES, LogLinear
from tagwren.modelfile.linear import Beam
from tagwren.modelfile.templates import PREVIOUS_TAG, TAG, reads


class Crf(LogLinear):
    rich_templates = f"{RICH_TEMPLATES} tag[-1]"
    paper_templates = f"{PAPER_TEMPLATES} tag[-1]"
    beam = Beam()
    lexicon_share = 0.25
    cycle_weight = 0.2  # Most of its cycles are Viterbi's, so feature look-ups matter less.

    @classmethod
    def adapt_templates(cls, templates: Templates) -> Templates:
        if any(reads(template, TAG) and template != PREVIOUS_TAG for template in templates):
            raise TagwrenError("A CRF takes no tag template but tag[-1]. Use --learner maxent.")
        return tuple(dict.fromkeys((*templates, PREVIOUS_TAG)))
