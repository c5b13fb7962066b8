"""Decoding UTF-8, and classifying characters.

The tables are text with records of one width, which costs no RAM once frozen into firmware.
"""

from array import array

from micropython import const

from .emitter import ascii_kernel

MAX_TOKEN_BYTES = const(96)
SPACE = const(0)
PUNCTUATION = const(1)
SYMBOL = const(2)
DIGIT = const(3)
UPPER = const(4)
LOWER = const(5)
MARK = const(6)
UNCASED = const(7)
REPLACEMENT = const(0xFFFD)
_CURLY_APOSTROPHE = const(0x2019)

# The first code point of each range, and the initial of its kind.
_INITIALS = b"_psdUlmu"
_STRETCHES = (
    b"00000_ 00021p 00024s 00025p 0002Bs 0002Cp 00030d 0003Ap 0003Cs 0003Fp 00041l 0005Bp 0005Es "
    b"0005Fp 00060s 00061l 0007Bp 0007Cs 0007Dp 0007Es 0007F_ 000A1p 000A2s 000AAl 000ABp 000ACs "
    b"000ADm 000AEs 000B5l 000B6p 000BAl 000BBp 000BCd 000BFp 000C0l 000D7s 000D8l 000F7s 000F8l "
    b"00300m 00370l 0037Ep 0037Fl 00387p 00388l 00483m 0048Al 00530u 00589p 0058Bu 0060Cp 0060Eu "
    b"0061Bp 00620u 00660d 0066Ap 0066Eu 006D4p 006D5u 006F0d 006FAu 00964p 00966d 00970u 01361p "
    b"01369u 01AB0m 01B00u 01DC0m 01E00l 02000_ 0200Cm 02010p 02028_ 02030p 0205F_ 02060m 02070s "
    b"020D0m 02100s 02C00u 03000_ 03001p 03005u 03008p 03021u 0FE00m 0FE30p 0FE70u 0FEFF_ 0FF00p "
    b"0FF10d 0FF1Ap 0FF21u 0FFE0s 10000u 1F000s 1F3FBm 1F400s 20000u E0000m "
)
# Runs of capitals: the first, / if only every second letter is one, how far the run extends,
# and the first one's lower case.
_CAPITALS = (
    b"00C0-16>00E0 00D8-06>00F8 0100/2E>0101 0130-00>0069 0132/04>0133 0139/0E>013A 014A/2C>014B "
    b"0178-00>00FF 0179/04>017A 0181-00>0253 0182/02>0183 0186-00>0254 0187-00>0188 0189-01>0256 "
    b"018B-00>018C 018E-00>01DD 018F-00>0259 0190-00>025B 0191-00>0192 0193-00>0260 0194-00>0263 "
    b"0196-00>0269 0197-00>0268 0198-00>0199 019C-00>026F 019D-00>0272 019F-00>0275 01A0/04>01A1 "
    b"01A6-00>0280 01A7-00>01A8 01A9-00>0283 01AC-00>01AD 01AE-00>0288 01AF-00>01B0 01B1-01>028A "
    b"01B3/02>01B4 01B7-00>0292 01B8-00>01B9 01BC-00>01BD 01C4-00>01C6 01C5-00>01C6 01C7-00>01C9 "
    b"01C8-00>01C9 01CA-00>01CC 01CB/10>01CC 01DE/10>01DF 01F1-00>01F3 01F2/02>01F3 01F6-00>0195 "
    b"01F7-00>01BF 01F8/26>01F9 0220-00>019E 0222/10>0223 023A-00>2C65 023B-00>023C 023D-00>019A "
    b"023E-00>2C66 0241-00>0242 0243-00>0180 0244-00>0289 0245-00>028C 0246/08>0247 0370/02>0371 "
    b"0376-00>0377 037F-00>03F3 0386-00>03AC 0388-02>03AD 038C-00>03CC 038E-01>03CD 0391-10>03B1 "
    b"03A3-08>03C3 03CF-00>03D7 03D8/16>03D9 03F4-00>03B8 03F7-00>03F8 03F9-00>03F2 03FA-00>03FB "
    b"03FD-02>037B 0400-0F>0450 0410-1F>0430 0460/20>0461 048A/34>048B 04C0-00>04CF 04C1/0C>04C2 "
    b"04D0/5E>04D1 1E00/94>1E01 1E9E-00>00DF 1EA0/5E>1EA1 1F08-07>1F00 1F18-05>1F10 1F28-07>1F20 "
    b"1F38-07>1F30 1F48-05>1F40 1F59/06>1F51 1F68-07>1F60 1F88-07>1F80 1F98-07>1F90 1FA8-07>1FA0 "
    b"1FB8-01>1FB0 1FBA-01>1F70 1FBC-00>1FB3 1FC8-03>1F72 1FCC-00>1FC3 1FD8-01>1FD0 1FDA-01>1F76 "
    b"1FE8-01>1FE0 1FEA-01>1F7A 1FEC-00>1FE5 1FF8-01>1F78 1FFA-01>1F7C 1FFC-00>1FF3 "
)


def _record(table: bytes, width: int, key: bytes) -> bytes:
    """The last record that does not start above `key`, or else the first."""
    low, high = 0, len(table) // width
    while high - low > 1:
        middle = (low + high) // 2
        if table[middle * width : middle * width + len(key)] <= key:
            low = middle
        else:
            high = middle
    return table[low * width : (low + 1) * width]


def _lower(char: int) -> int:
    if char < 128:
        return char | 32
    run = _record(_CAPITALS, 13, ("%04X" % char).encode())
    into = char - int(run[:4], 16)
    if 0 <= into <= int(run[5:7], 16) and not (run[4:5] == b"/" and into & 1):
        return int(run[8:12], 16) + into
    return char


def classify(char: int) -> int:
    """The character as it is hashed, shifted left by 3, and its kind."""
    stretch = _record(_STRETCHES, 7, ("%05X" % min(char, 0xFFFFF)).encode())
    kind = _INITIALS.find(stretch[5:6])
    if kind == LOWER:
        lower = _lower(char)
        return lower << 3 | (LOWER if lower == char else UPPER)
    return (0x27 if char == _CURLY_APOSTROPHE else char) << 3 | kind


ASCII = array("H", [classify(char) for char in range(128)])


def decode(data: bytes, at: int, end: int) -> "tuple[int, int]":
    """The character at `at` and where it ends. A byte that starts none is read alone."""
    char = data[at]
    at += 1
    if char < 0x80:
        return char, at
    more = 3 if char >= 0xF0 else 2 if char >= 0xE0 else 1
    if not 0xC2 <= char <= 0xF4 or at + more > end:
        return REPLACEMENT, at
    char &= 0x3F >> more
    for index in range(at, at + more):
        if data[index] & 0xC0 != 0x80:
            return REPLACEMENT, at
        char = char << 6 | data[index] & 0x3F
    if char < 2 << 5 * more or char > 0x10FFFF or 0xD800 <= char <= 0xDFFF:
        return REPLACEMENT, at
    return char, at + more


def zeros(count: int) -> "array[int]":
    return array("I", bytearray(4 * count))


def read(token: "str | bytes", letters: "array[int]", most: int = MAX_TOKEN_BYTES) -> int:
    """Classifies the characters that decide the token's tag into `letters`. Returns how many."""
    data = token[:most].encode() if isinstance(token, str) else token
    count = end = min(len(data), most)
    if not ascii_kernel.read_ascii(data, end, ASCII, letters):
        count = at = 0
        while at < end:
            char, at = decode(data, at, end)
            letters[count] = classify(char)
            count += 1
    return count
