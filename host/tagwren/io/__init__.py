"""Reading text and records, writing safely, units and errors.

The names that most modules need are gathered here. None of them imports anything heavy.
"""

from tagwren.io.errors import TagwrenError
from tagwren.io.files import StrPath, check_writable, json_text, locked, readable, write_bytes
from tagwren.io.output import EMPTY_FILE, OR_FORCE, FileKind, Output
from tagwren.io.progress import Progress, silent
from tagwren.io.registry import Registry
from tagwren.io.resources import VERSION, bundled, cache_dir
from tagwren.io.units import format_si, format_size, format_time
