"""The learners, one file each."""

from typing import TYPE_CHECKING

from tagwren.io import Registry

if TYPE_CHECKING:
    from tagwren.learn.learner import Learner

LEARNERS: "Registry[type[Learner]]" = Registry(
    "learner",
    __name__,
    {
        "nb": ("naive_bayes:NaiveBayes", "Naive Bayes"),
        "maxent": ("maxent:MaxEnt", "greedy maximum entropy"),
        "crf": ("crf:Crf", "a conditional random field"),
        "cascade": ("cascade:CascadeLearner", "a lexicon and few candidates, the quickest"),
    },
)
