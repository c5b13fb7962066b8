"""Drawing a project's learning curve."""

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from tagwren.active.project.status import ProjectStatus
from tagwren.active.project.training import MIN_HELD_OUT
from tagwren.io import TagwrenError
from tagwren.io.plotting import COLOURS, new_plot


def plot_status(status: ProjectStatus) -> Figure:
    """A project's score against the time spent."""
    axis_titles = "Minutes of labelling", status.metric_title
    if 0 < status.held_out < MIN_HELD_OUT:
        title = f"No score yet: {status.held_out} of the {MIN_HELD_OUT} held-out sentences needed"
        figure, axes = new_plot(title, *axis_titles)
        axes.set(xticks=[], yticks=[])
        return figure
    if not status.curve:
        raise TagwrenError("There is no learning curve to draw yet. Label some more sentences.")
    title = f"On {status.held_out:,} held-out sentences, with the 95% interval"
    figure, axes = new_plot(title, *axis_titles)
    minutes = [stage.seconds / 60 for stage in status.curve]
    low, high = zip(*(stage.interval for stage in status.curve), strict=True)
    axes.plot(minutes, [stage.score for stage in status.curve], "o-")
    axes.fill_between(minutes, low, high, color=COLOURS[0], alpha=0.15, lw=0)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_xlim(left=0)
    return figure
