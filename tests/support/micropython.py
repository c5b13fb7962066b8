"""The MicroPython port under the Unix build, as each kind of firmware would run it."""

import ast
import os
import shutil
import subprocess

from support import ROOT, program

PORT = ROOT / "device/micropython"
VARIANTS = ("viper", "plain", "32-bit")


class _Wrap32(ast.NodeTransformer):
    """Makes arithmetic, casts and loads give signed 32-bit words, as viper does on a board."""

    def wrap(self, node):
        self.generic_visit(node)
        if isinstance(getattr(node, "ctx", None), ast.Store):
            return node
        source = f"((({ast.unparse(node)}) + 0x80000000 & 0xFFFFFFFF) - 0x80000000)"
        return ast.parse(source, mode="eval").body

    visit_BinOp = visit_Subscript = wrap

    def visit_Call(self, node):
        return self.wrap(node) if node.func.id == "int" else node

    def visit_AugAssign(self, node):
        expanded = ast.BinOp(ast.Name(node.target.id, ast.Load()), node.op, node.value)
        return ast.Assign([node.target], self.wrap(expanded), lineno=0)


def install(folder, variant="viper"):
    """Copies the port into `folder`, changed to act as it would on the variant's firmware."""
    shutil.copytree(PORT / "tagwren", folder / "tagwren", dirs_exist_ok=True)
    kernels = {path: path.read_text() for path in folder.glob("tagwren/*kernel.py")}
    if variant == "plain":
        # The very SyntaxError of firmware with no native emitter, which may well lack a CRC too.
        for kernel, source in kernels.items():
            kernel.write_text(source.replace("@micropython.viper", "@micropython.viper_is_absent"))
        crc = folder / "tagwren/crc.py"
        crc.write_text(crc.read_text().replace("binascii.crc32", "binascii.crc32_is_absent"))
    elif variant == "32-bit":
        # The Unix build's viper has 64-bit words, which would hide an overflow.
        for kernel, source in kernels.items():
            tree = ast.parse(source.replace("@micropython.viper", ""))
            kernel.write_text(ast.unparse(_Wrap32().visit(tree)))
    return folder


def interpreter(heap="2M"):
    return [program("micropython"), "-X", f"heapsize={heap}"]


def environment():
    """Modules come from the working folder alone."""
    return os.environ | {"MICROPYPATH": ":.frozen"}


def run(folder, script, *arguments, heap="2M"):
    """Runs source text in `folder`, and returns what it printed."""
    (folder / "script.py").write_text(script)
    command = [*interpreter(heap), "script.py", *map(str, arguments)]
    result = subprocess.run(command, cwd=folder, env=environment(), capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-2000:] + result.stderr
    return result.stdout
