"""Writes a quantised model as the bytes of a .twm file."""

from dataclasses import dataclass, replace

import numpy as np

from tagwren.io import TagwrenError
from tagwren.modelfile import header
from tagwren.modelfile.arrangement import Arrangement, Group, arrange
from tagwren.modelfile.header import GroupFlag, ModelFlag
from tagwren.modelfile.linear import Indices, LinearModel
from tagwren.modelfile.quantise import Quantised
from tagwren.modelfile.table import Entries, HashTable
from tagwren.modelfile.templates import FIRST_AFFIX

_DENSE_WEIGHT_OFFSET = 128
_MAX_BEAM_MARGIN = 8000


@dataclass(frozen=True)
class _Placed:
    """A group whose entries have their buckets. Entry `entry[i]` holds feature `features[i]`."""

    group: Group
    table: HashTable
    features: Indices
    entry: Indices


def arrangement_of(model: LinearModel) -> Arrangement:
    """Templates that have no feature left cost no look-up."""
    used = {int(index): model.templates[index] for index in np.unique(model.features.template)}
    return arrange(used, len(model.tags), lexicon=bool(model.lexicon), viterbi=bool(model.beam))


def write_model(quantised: Quantised, layout: str = "packed") -> bytes:
    model = quantised.model
    arrangement = arrangement_of(model)
    groups = [
        _place(model, group, is_lexicon=bool(model.lexicon) and index == 0)
        for index, group in enumerate(arrangement.all_groups)
    ]
    feature_count = sum(int(g.table.is_kept[g.entry].sum()) for g in groups)
    if layout == "dense":
        groups = [_one_template(group, index) for group in groups for index in group.group.rows]
        arrangement = replace(arrangement, groups=tuple(placed.group for placed in groups))

    learner = model.metadata.learner
    named = [] if learner in header.NUMBERED_LEARNERS else [learner]
    names = "\0".join([*model.tags.names, model.metadata.label, *named, ""]).encode()
    head = _header(quantised, arrangement, feature_count, len(names))
    body = bytearray(bytes(arrangement.earlier) + names)
    records = b""
    for placed in groups:
        encoded, flags = b"", placed.table.flags
        if layout == "packed":
            encoded, flags = placed.table.encode(quantised.levels)
        alignment = 2 if encoded and not flags & GroupFlag.LONG_OFFSETS else 4
        body += bytes(-(head.earlier_offset + len(body)) % alignment)
        records += header.GROUP.pack(
            bytes(placed.group.slots).ljust(3, bytes([header.NO_ATOM])),
            flags,
            placed.group.first_row,
            placed.group.row_count,
            placed.table.buckets,
            head.earlier_offset + len(body),
        )
        body += encoded
    body += bytes(-(head.earlier_offset + len(body)) % 4)
    if layout == "dense":
        head = head._replace(dense_offset=head.earlier_offset + len(body))
        body += _dense_features(model, groups)

    head = head._replace(size=head.earlier_offset + len(body))
    if head.size > header.MAX_MODEL_BYTES:
        raise TagwrenError("The model would be over 256 MB. Ask for fewer --features.")
    bias = np.pad(model.bias, (0, len(model.tags) % 2)).astype("<i2").tobytes()
    return header.sealed(header.HEADER.pack(*head) + bias + records + body)


def _place(model: LinearModel, group: Group, is_lexicon: bool) -> _Placed:
    row = np.full(len(model.templates), -1)
    row[list(group.rows)] = [place - group.first_row for place in group.rows.values()]
    feature_row = row[model.features.template]
    features = np.flatnonzero(feature_row >= 0)
    values, counts = model.features.value[features], model.features.count[features]
    lexicon = model.lexicon if is_lexicon else None
    if lexicon:
        values, counts = np.append(values, lexicon.words), np.append(counts, lexicon.counts)
    values, entry = np.unique(values, return_inverse=True)
    max_counts = np.zeros(len(values), np.int64)
    np.maximum.at(max_counts, entry, counts)
    classes = None
    if lexicon:
        classes = np.zeros(len(values), np.uint8)
        classes[entry[len(features) :]] = lexicon.classes

    weights = model.weights.take(feature_row[model.weights.feature] >= 0)
    entries = Entries(
        values,
        max_counts,
        classes,
        entry[np.searchsorted(features, weights.feature)],
        feature_row[weights.feature] * header.stride(len(model.tags)) + weights.tag,
        weights.value.astype(np.int64),
    )
    flags = GroupFlag.NARROW if model.narrow else GroupFlag.LONG_FINGERPRINT
    if group.direct:
        flags |= GroupFlag.DIRECT
    return _Placed(group, HashTable(entries, flags), features, entry[: len(features)])


def _one_template(placed: _Placed, index: int) -> _Placed:
    return replace(placed, group=replace(placed.group, rows={index: placed.group.rows[index]}))


def _dense_features(model: LinearModel, groups: list[_Placed]) -> bytes:
    width = -(-len(model.tags) // 4) * 4
    rows = np.zeros(
        len(model.features), [("identity", "<u4"), ("group", "<u4"), ("w", "u1", width)]
    )
    rows["w"] = _DENSE_WEIGHT_OFFSET
    rows["w"][model.weights.feature, model.weights.tag] = model.weights.value + _DENSE_WEIGHT_OFFSET
    for number, placed in enumerate(groups):
        mine = np.isin(model.features.template[placed.features], list(placed.group.rows))
        mine &= placed.table.is_kept[placed.entry]
        identities = placed.table.identities[placed.entry[mine]]
        rows["identity"][placed.features[mine]] = identities + (not placed.group.direct)
        rows["group"][placed.features[mine]] = number
    return rows[rows["identity"] != 0].tobytes()


def _header(
    quantised: Quantised, arrangement: Arrangement, feature_count: int, names_size: int
) -> header.Header:
    model = quantised.model
    flags = ModelFlag.SPEECH * model.metadata.speech | ModelFlag.SPANS * model.tags.spans
    flags |= ModelFlag.CONTRACTIONS * model.metadata.contractions
    flags |= ModelFlag.LEXICON * bool(model.lexicon)
    used = (model.templates[index] for group in arrangement.groups for index in group.rows)
    has_affixes = any(atom.slot >= FIRST_AFFIX for template in used for atom in template)
    beam, numbers = model.beam, {name: n for n, name in enumerate(header.NUMBERED_LEARNERS)}
    scale = round(quantised.scale * model.temperature * header.SCALE_UNIT)
    return header.Header(
        magic=header.MAGIC,
        version=header.FORMAT_VERSION,
        flags=flags,
        learner=numbers.get(model.metadata.learner, header.NAMED_LEARNER),
        size=0,
        crc32=0,
        feature_count=feature_count,
        dense_offset=0,
        scale=min(max(scale, 1), 0xFFFFFFFF),
        names_size=names_size,
        beam_margin=min(round(beam.margin * quantised.scale), _MAX_BEAM_MARGIN) if beam else 0,
        tag_count=len(model.tags),
        first_inside=model.tags.first_inside,
        filler_tag=model.metadata.filler_tag,
        affix_below=has_affixes * (model.lexicon.affix_below if model.lexicon else 1),
        group_count=len(arrangement.groups),
        common_groups=sum(not group.needs_affixes for group in arrangement.groups),
        earlier_count=len(arrangement.earlier),
        reach=arrangement.reach,
        window_rows=arrangement.window_rows,
        beam_width=min(beam.width, len(model.tags)) if beam else 0,
        lookahead=beam.lookahead if beam else 0,
        levels=quantised.levels.tobytes(),
    )
