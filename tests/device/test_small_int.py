"""Where `int` has 16 bits, each file of C either compiles cleanly or is refused in plain words."""

from support import ROOT
from tagwren import TagwrenError
from tagwren.toolchain.compiler import compile_c

DEVICE = ROOT / "device"
FOLDERS = [DEVICE / name for name in ("runtime", "policy", "store")]
HEADERS = [*DEVICE.glob("*/tagwren*.h"), DEVICE / "store/tw_store.h"]
REFUSAL = "Tagwren needs an int of at least 32 bits"


def complaint(source):
    flags = ["-c", "-target", "msp430-freestanding", "-ffreestanding", "-Os"]
    try:
        compile_c("small-int.o", [source], flags, include=FOLDERS)
    except TagwrenError as error:
        return str(error)
    return ""


def test_each_public_header_refuses_with_one_error(tmp_path):
    for header in HEADERS:
        (tmp_path / "user.c").write_text(f'#include "{header.name}"\n')
        said = complaint(tmp_path / "user.c")
        assert REFUSAL in said and said.count("error: ") == 1, header


def test_each_source_is_clean_or_refuses_first():
    for source in (path for folder in FOLDERS for path in folder.glob("*.c")):
        errors = [line for line in complaint(source).splitlines() if "error: " in line]
        assert not errors or REFUSAL in errors[0], source
