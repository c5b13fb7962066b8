"""The training that the `maxent` and `crf` learners share."""
