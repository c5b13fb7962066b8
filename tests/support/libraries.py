"""Building exported libraries' examples against stand-ins of each build system."""

import tagwren
from support import ROOT, program
from support.exports import build, run
from tagwren.export.model import model_contents
from tagwren.export.targets import write_export

STAND_INS = ROOT / "tests/export/stand_ins"
STRICT = ("-Wall", "-Wextra", "-Werror")
SANITISED = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all")
OTHERS_TEST = """
#include <stdlib.h>
#include "tagwren_NAME.h"
__attribute__((constructor)) static void test(void) {
    static tagwren_NAME_workspace workspace;
    if (tagwren_NAME_self_test(&workspace)) exit(3);
}
"""


def export(model, to, folder, name, **options):
    write_export(model_contents(tagwren.load(model), name, **options), to, folder / name)
    return folder / name


def self_tests_of(libraries, folder):
    """C files that test these libraries' models as the program starts."""
    for library in libraries:
        (folder / f"{library.name}.c").write_text(OTHERS_TEST.replace("NAME", library.name))
    return [folder / f"{library.name}.c" for library in libraries]


def build_sketch(sources, libraries, folder, flags, *, archived):
    """Compiles all of each src/, with no flags of its own. PlatformIO archives it first."""
    flags = [*STRICT, *flags, *(f"-I{library}/src" for library in libraries)]
    flags += [f"-I{STAND_INS}/{name}" for name in ("arduino", "pico")]
    flags += ["-DARDUINO_ARCH_RP2040", "-no-pie"]
    linked = []
    for library in libraries:
        (objects := folder / f"{library.name}-objects").mkdir()
        run(program("gcc"), "-c", *flags, *library.glob("src/**/*.c"), folder=objects)
        built = sorted(objects.iterdir())
        if archived:
            run(program("ar"), "rcs", objects / "library.a", *built)
        linked += [objects / "library.a"] if archived else built
    typed = [w for path in sources for w in ("-x", "c" if path.suffix == ".c" else "c++", path)]
    run(program("g++"), *flags, *typed, "-x", "none", *linked, "-o", folder / "example")
    return folder / "example"


def build_example(to, name, library, others=(), flags=()):
    """The example `name` of `library`, in a firmware that has the other libraries too."""
    folder = library.parent
    tests = self_tests_of(others, folder)
    if to in ("arduino", "platformio"):
        own = name.title().replace("_", "") if to == "arduino" else f"{name}/src"
        files = (library / "examples" / own).iterdir()
        sources = [path for path in files if path.suffix in (".c", ".cpp", ".ino")]
        for sketch in (path.read_text() for path in sources if path.suffix == ".ino"):
            # Arduino declares every function ahead of the first, so the types must be known there.
            assert sketch.rindex("#include") < sketch.index(") {")
        libraries = [library, *others]
        return build_sketch(sources + tests, libraries, folder, flags, archived=to == "platformio")
    options = [f"-DCMAKE_C_FLAGS={' '.join([*STRICT, *flags])}"]
    if to == "zephyr":
        example, target = library / "samples" / name, "app"
        with (example / "prj.conf").open("a") as file:
            file.writelines(f"CONFIG_TAGWREN_{other.name.upper()}=y\n" for other in others)
        modules = ";".join(map(str, others))
        options += [f"-DZephyr_DIR={STAND_INS}/zephyr", f"-DZEPHYR_EXTRA_MODULES={modules}"]
        added = []
    else:
        example, target = library / "examples" / name, name
        options += [f"-DPICO_SDK_PATH={STAND_INS}/pico", "-DTAGWREN_OPTIMISE=OFF"]
        added = [f'add_subdirectory("{other}" {other.name})' for other in others]
        added += [f"target_link_libraries({name} tagwren_{other.name})" for other in others]
    added += [f'target_sources({target} PRIVATE "{test}")' for test in tests]
    with (example / "CMakeLists.txt").open("a") as file:
        file.write("\n".join(added))
    return build(example, *options) / ("example" if to == "zephyr" else name)


def upload(tagger):
    """What send_model.py would write, if every answer were the usual one."""
    info, data = tagger.info, tagger.data
    lines = [f"!begin {info.bytes:08x} {info.crc32} {info.ram_bytes:08x}"]
    lines += [f"!data {at:08x} {data[at : at + 96].hex()}" for at in range(0, len(data), 96)]
    return "\n".join([*lines, "!switch\n"])
