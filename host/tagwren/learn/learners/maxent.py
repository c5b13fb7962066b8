"""Logistic regression from left to right, which sees the tags that it has already chosen."""

from tagwren.learn.learner import PAPER_TEMPLATES
from tagwren.learn.log_linear.learner import RICH_TEMPLATES, LogLinear


class MaxEnt(LogLinear):
    rich_templates = f"{RICH_TEMPLATES} tag[-1] tag[-2] tag[-1]+class class+class[+1]"
    paper_templates = f"{PAPER_TEMPLATES} tag[-1] tag[-2]"
    lexicon_share = 0.35
