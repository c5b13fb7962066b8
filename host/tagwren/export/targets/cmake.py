"""Plain C with a CMakeLists.txt, and a library for the Pico SDK. They share one runtime target."""

from tagwren.export.contents import Contents
from tagwren.export.examples import (
    equal_sectors,
    inside,
    tag_example,
    update_example,
    update_helpers,
)
from tagwren.export.templates import fill, lines, part


def _library_values(contents: Contents, sources: str = "") -> dict[str, object]:
    templates, targets = ["cmake/runtime.cmake"], ["tagwren"]
    if contents.extra:
        templates.append("cmake/extra.cmake")
        targets.append(f"tagwren-{contents.extra}")
    return contents.values(
        shared_libraries="\n\n".join(part(name, contents.values()) for name in templates),
        shared_targets=" ".join(targets),
        sources=lines(sources + name for name in contents.c_sources),
    )


def include_and_src(contents: Contents) -> dict[str, str]:
    return {
        f"{'include' if name.endswith('.h') else 'src'}/{name}": text
        for name, text in contents.sources.items()
    }


def plain_c(contents: Contents) -> dict[str, str]:
    info = contents.models[0]
    values = _library_values(contents) | {"spans": int(info.spans), "test_arguments": ""}
    if info.intents:
        example = tag_example(contents, "c/command_example.c")
        values["test_arguments"] = " hello"  # With none, it would wait for a line.
    else:
        example = fill(
            "c/policy_example.c" if contents.extra == "policy" else "c/example.c", values
        )
    files = contents.copies() | contents.sources | {"example.c": example}
    more_programs = ""
    if contents.extra == "store":
        more_programs = part("c/update.cmake", values)
        update = {"main.c": update_example(contents, "c/main.c")}
        files |= inside("update_model", update | update_helpers(equal_sectors(contents, "file")))
    files["CMakeLists.txt"] = fill("c/CMakeLists.txt", values | {"more_programs": more_programs})
    return files


def _pico_example(
    contents: Contents, name: str, files: dict[str, str], sdk_libraries: str
) -> dict[str, str]:
    sources = " ".join(file for file in files if file.endswith(".c"))
    values = contents.values(example=name, example_sources=sources, sdk_libraries=sdk_libraries)
    build = {"CMakeLists.txt": fill("pico-sdk/example.cmake", values)}
    return inside(f"examples/{name}", files | build)


def pico_sdk(contents: Contents) -> dict[str, str]:
    values = _library_values(contents, "${CMAKE_CURRENT_LIST_DIR}/src/")
    files = contents.copies() | include_and_src(contents)
    files["CMakeLists.txt"] = fill("pico-sdk/CMakeLists.txt", values)
    tag = {"main.c": tag_example(contents, "pico-sdk/main.c")}
    files |= _pico_example(contents, "tag_serial", tag, "pico_stdlib")
    if contents.extra == "store":
        update = {"main.c": update_example(contents, "pico-sdk/main.c")}
        update |= update_helpers(equal_sectors(contents, "rp2040"))
        libraries = "pico_stdlib hardware_flash hardware_sync"
        files |= _pico_example(contents, "update_model", update, libraries)
    return files
