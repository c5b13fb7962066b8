"""`tagwren export --to c`."""

from dataclasses import dataclass
from pathlib import Path

from tagwren.errors import TagwrenError
from tagwren.export.c_source import MARK, generate, runtime_files
from tagwren.export.footprint import Footprint, measure
from tagwren.files import StrPath, check_writable, write_bytes
from tagwren.modelfile.tagger import Tagger
from tagwren.power.profile import load_profile
from tagwren.units import format_size

_LARGEST_MODEL = 32 << 20


@dataclass(frozen=True)
class Exported:
    files: tuple[Path, ...]
    footprint: Footprint


def export_c(
    tagger: Tagger, out_dir: StrPath, *, name: str = "model", board: StrPath = "microbit"
) -> Exported:
    """Writes the runtime, the model as `tagwren_NAME`, a self-test, an example and a CMake file.

    The files suit any little-endian core. `board` only chooses the one for the footprint, where
    the self-test must pass before anything is written.
    """
    out, core = Path(out_dir), load_profile(board).simulated_core()
    if tagger.info.bytes > _LARGEST_MODEL:
        raise TagwrenError(
            f"The model takes {format_size(tagger.info.bytes)}, and C source holds at most "
            f"{format_size(_LARGEST_MODEL)}. Train a smaller one with --budget."
        )
    for folder in (out, out / "runtime"):
        check_writable(folder)
    generated = generate(tagger, name)
    for path in (out / file for file in generated):
        if path.exists() and not (path.is_file() and MARK.encode() in path.read_bytes()[:80]):
            raise TagwrenError(f"{path} is not from an earlier export. Choose an empty folder.")
    footprint = measure(generated, name, tagger.info, core)

    files = {out / "runtime" / path.name: path.read_bytes() for path in runtime_files()}
    files |= {out / file: text.encode() for file, text in generated.items()}
    for path, data in files.items():
        write_bytes(path, data)
    return Exported(tuple(files), footprint)
