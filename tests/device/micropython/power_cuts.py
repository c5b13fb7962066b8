"""Runs in MicroPython: cuts the power at every write to a real littlefs, during an upload."""

# ruff: noqa: PTH123, SIM115, UP031

import os
import struct

import vfs

import tagwren
from tagwren import agent, store

BLOCK, BLOCKS = 4096, 24
POWER_IS_OFF = -5


class Flash:
    """Once `left` operations are done, the next is half done and the rest have no effect."""

    def __init__(self, data, left=-1):
        self.data, self.left, self.off = bytearray(data), left, False

    def change(self, at, data):
        if not self.off:
            self.off, self.left = self.left == 0, self.left - 1
            data = data[: len(data) // 2] if self.off else data
            self.data[at : at + len(data)] = data
        return POWER_IS_OFF if self.off else 0

    def readblocks(self, block, buffer, offset=0):
        at = block * BLOCK + offset
        buffer[:] = memoryview(self.data)[at : at + len(buffer)]

    def writeblocks(self, block, buffer, offset=0):
        return self.change(block * BLOCK + offset, bytes(buffer))

    def ioctl(self, operation, block):
        if operation == 6:
            return self.change(block * BLOCK, b"\xff" * BLOCK)
        return {4: BLOCKS, 5: BLOCK}.get(operation, 0)


def boot(flash):
    os.chdir("/")
    if "/flash" in [place for _, place in vfs.mount()]:
        vfs.umount("/flash")
    vfs.mount(vfs.VfsLfs2(flash, progsize=256), "/flash")
    os.chdir("/flash")
    return agent._Agent()


def requests(model, offset=0):
    yield "P", bytes([offset == 0])
    for at in range(offset, len(model), 1024):
        yield "W", struct.pack("<I", at) + model[at : at + 1024]
    yield "A", model[12:16]


def send(board, steps):
    return all(board._outcome(command, payload)[0] == "done" for command, payload in steps)


def active():
    return struct.pack("<I", tagwren.load().crc32)


def cut_everywhere(image, before, after, steps):
    for cut in range(10_000):
        flash = Flash(image, cut)
        if send(boot(flash), steps) and not flash.off:
            assert active() == after[12:16]
            return cut, flash.data
        board = boot(Flash(flash.data))
        assert active() in (before[12:16], after[12:16])
        if active() == before[12:16] and cut % 8 == 0:
            size, _ = board._prepare(b"\0")
            held = bytes(store.read_whole(store.both()[1].path)) if size else b""
            assert send(board, requests(after, size if after.startswith(held) else 0))
            assert active() == after[12:16]
    raise AssertionError("the upload never ended")


oldest, old, new = [open("%d.twm" % number, "rb").read() for number in range(3)]
flash = Flash(b"\xff" * BLOCK * BLOCKS)
vfs.VfsLfs2.mkfs(flash, progsize=256)
assert send(boot(flash), requests(oldest)) and send(boot(flash), requests(old))
upload_cuts, image = cut_everywhere(flash.data, old, new, list(requests(new)))
rollback_cuts, _ = cut_everywhere(image, new, old, [("A", old[12:16])])
print(upload_cuts, rollback_cuts)
