"""A policy and its models as C, from the templates in device/export/policy.

Names of models and rests are written only as escaped strings, so they can never be read as code.
"""

import math
from collections.abc import Iterable, Sequence

from tagwren.export.commands import enums, slot_for_names
from tagwren.export.contents import Contents, check_name
from tagwren.export.flags import Goal
from tagwren.export.model import model_contents
from tagwren.export.names import c_string
from tagwren.export.templates import fill, lines
from tagwren.io import TagwrenError
from tagwren.power.policy import Policy, PolicyChange
from tagwren.power.profile import IDLE
from tagwren.tagging.tagger import Tagger

DEFAULT_NAME = "tagger"
_MAX_NAME = 28  # Leaves room for a model's number.


def _listed(items: Iterable[object]) -> str:
    return lines(items, ",")


def _micro(value: float) -> int:
    """Rounded up, so that a deadline or a battery is never flattered."""
    return math.ceil(round(value * 1e6, 3))


def table_source(policy: Policy, symbol: str) -> str:
    rows = [(n, row) for n, model in enumerate(policy.models) for row in model.rows]
    pairs = (zip(map(_micro, r.mean_s), map(_micro, r.worst_s), strict=True) for _, r in rows)
    rests = [
        f"{{{_micro(r.power_w)}u, {_micro(r.wake_s)}u, {round(r.wake_energy_j * 1e9)}u}}"
        for r in policy.rests
    ]
    scores = [round(1e4 * (model.score or 0)) for model in policy.models]
    change = policy.step_change or PolicyChange(0, 0)
    values = {
        "name": symbol,
        "lengths": ", ".join(map(str, policy.lengths)),
        "idle_uw": ", ".join(f"{_micro(step.idle_power_w)}u" for step in policy.steps),
        "times": _listed("{" + ", ".join(f"{{{a}u, {b}u}}" for a, b in row) + "}" for row in pairs),
        "rows": _listed(
            f"{{{model}, {policy.clocks.index(row.mhz)}, {scores[model]}, "
            f"{_micro(row.busy_power_w)}u, times[{n}]}}"
            for n, (model, row) in enumerate(rows)
        ),
        "rests": _listed(rests or ["{0, 0, 0} /* unused: C has no empty arrays */"]),
        "change_nj": round(change.energy_j * 1e9),
        "change_us": _micro(change.seconds),
        "lowest_uw": _micro(policy.lowest_power_w),
        "word_bytes": policy.word_bytes,
        "row_count": len(rows),
        "length_count": len(policy.lengths),
        "rest_count": len(policy.rests),
        "idles_lower": int(policy.step_change is not None),
    }
    return fill("policy/policy_table.c", values)


def policy_contents(
    policy: Policy, taggers: Sequence[Tagger], name: str, optimise: Goal
) -> Contents:
    """Model n is `name`_n."""
    if check_name(name) in ("policy", "commands") or len(name) > _MAX_NAME:
        raise TagwrenError(
            f"Cannot name a policy {name!r} in C. Use up to {_MAX_NAME} characters, such as "
            "voice_slots; `policy` and `commands` are taken."
        )
    infos = tuple(tagger.info for tagger in taggers)
    for model, info in zip(policy.models, infos, strict=True):
        if info.intents != infos[0].intents or (info.intents and info.tags != infos[0].tags):
            raise TagwrenError(
                f"{policy.models[0].name} and {model.name} differ in their intents or slots, so "
                "one enum cannot serve both. Make the policy from one `sweep --intents`."
            )
    symbol, files = f"tagwren_{name}", dict[str, str]()
    for number, tagger in enumerate(taggers):
        files |= model_contents(tagger, f"{name}_{number}").sources
    files[f"{symbol}_table.c"] = table_source(policy, symbol)
    models = [f"{symbol}_{number}" for number in range(len(taggers))]
    values = {
        "name": symbol,
        "NAME": symbol.upper(),
        "includes": "\n".join(f'#include "{model}.h"' for model in models),
        "enums": enums(symbol, infos[0]),
        "model_count": len(models),
        "step_count": len(policy.steps),
        "rest_count": len(policy.rests) + 1,
        "models": _listed(models),
        "model_bytes": _listed(f"{model.upper()}_BYTES" for model in models),
        "model_names": _listed(c_string(model.name) for model in policy.models),
        "step_khz": ", ".join(f"{round(mhz * 1e3)}u" for mhz in policy.clocks),
        "rest_names": _listed(map(c_string, [IDLE, *(rest.name for rest in policy.rests)])),
        "workspaces": lines(f"{m}_workspace model_{n};" for n, m in enumerate(models)),
        "self_tests": lines(
            f"failure = failure ? failure : {model}_self_test(&workspace->model_{n});"
            for n, model in enumerate(models)
        ),
    }
    for end in (".c", ".h", "_self_test.c"):
        files[f"{symbol}{end}"] = fill(f"policy/policy{end}", values)
    return Contents(symbol, files, infos, optimise, "policy", slot_for_names(taggers[0]))
