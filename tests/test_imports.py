"""`make lint` checks the layers, but misses a package's `__init__.py` and a file inside it."""

from graphlib import TopologicalSorter

import grimp


def test_no_chain_of_imports_returns_to_its_start():
    graph = grimp.build_graph("tagwren", "tagwren_lab", "tagwren_cli", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    order = list(TopologicalSorter(imports).static_order())  # A cycle raises.
    assert order.index("tagwren.io") < order.index("tagwren_cli.main")
