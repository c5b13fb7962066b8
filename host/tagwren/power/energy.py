"""Energy from power and time."""

import numpy as np

from tagwren.power.profile import Profile


def period_energy(busy_w: float, idle_w: float, seconds: float, deadline: float) -> float:
    """The job's joules, and those of idling until the deadline. A late job has no idle time."""
    return busy_w * seconds + idle_w * max(0.0, deadline - seconds)


def continuous_power(profile: Profile, mhz: float) -> float | None:
    """Busy watts on a clock that could take any value, as Lin et al. suppose.

    Linear between steps. Below the lowest step it is that step's power, and above the highest
    there is none.
    """
    if mhz > profile.steps[-1].mhz:
        return None
    clocks = [step.mhz for step in profile.steps]
    return float(np.interp(mhz, clocks, [step.busy_power_w.value for step in profile.steps]))
