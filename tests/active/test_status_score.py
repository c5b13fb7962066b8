from types import SimpleNamespace

from support import cli, cli_json
from support.labelling import label_batch, start
from tagwren.active.project.plot import plot_status
from tagwren.active.project.status import Stage


def test_status_gives_no_score_until_twenty_sentences_are_held_out(tmp_path):
    project = start(tmp_path, "--held-out", 0.5, "--strategy", "random", "--learner", "nb")
    label_batch(project, 38)
    early = cli_json("active", "status", project)
    assert (early["held_out"], early["curve"]) == (19, [])
    assert [early[key] for key in ("score", "interval", "gain", "still_pays")] == [None] * 4
    text = cli("active", "status", project, "--plot", tmp_path / "curve.svg").stdout
    assert "(19 so far)" in text
    assert "%" not in text
    assert "No score yet" in (tmp_path / "curve.svg").read_text()
    label_batch(project, 2)
    assert "on 20 held-out sentences" in cli("active", "status", project).stdout
    assert cli_json("active", "status", project).keys() == early.keys()


def test_the_curves_ticks_are_not_rounded_to_whole_percents():
    curve = [Stage(18, 20, 0.91, (0.82, 0.97)), Stage(300, 361, 1, (0.95, 1))]
    [axes] = plot_status(SimpleNamespace(curve=curve, held_out=30, metric_title="F1")).axes
    assert "97.5%" in [tick.get_text() for tick in axes.get_yticklabels()]
