import gzip
import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tagwren.io import TagwrenError, textfile

TEXT = "São Paulo\t🦉\nОсло\n"


def lines(path):
    return textfile.split_lines(textfile.iter_text(path), path.name)


@pytest.fixture
def saved(tmp_path):
    def save(data):
        path = tmp_path / "file"
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return path

    return save


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
def test_any_way_of_saving_gives_the_same_text(saved, encoding, end, packed):
    data = TEXT.replace("\n", end).encode(encoding)
    assert textfile.read_text(saved(gzip.compress(data) if packed else data)) == TEXT


@given(st.text("a é🦉\r\n", max_size=40), st.integers(1, 9), st.booleans())
def test_the_size_of_pieces_changes_nothing(tmp_path_factory, text, size, packed):
    path = tmp_path_factory.getbasetemp() / "pieces"
    path.write_bytes(gzip.compress(text.encode()) if packed else text.encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(textfile, "_PIECE_BYTES", size)
        assert textfile.read_text(path) == text.replace("\r\n", "\n").replace("\r", "\n")


def test_joined_files_lose_their_marks(saved):
    part = gzip.compress("a\n".encode("utf-8-sig"))
    assert textfile.read_text(saved(part + part)) == "a\na\n"


def test_lines_break_only_at_line_ends(saved):
    assert list(lines(saved("a\u2028b\x0c\n\nc"))) == ["a\u2028b\x0c", "", "c"]


def test_latin_1_is_refused_until_it_is_named(saved):
    path = saved("one\ncafé\n".encode("latin-1"))
    with pytest.raises(TagwrenError, match=r"line 2.*--encoding"):
        textfile.read_text(path)
    assert textfile.read_text(path, encoding="latin-1") == "one\ncafé\n"


def test_mending_reads_on_with_one_warning(saved, caplog):
    path = saved(b"caf\xe9 \xff\xfe \xc0\xc1\xc1")
    assert "".join(textfile.iter_text(path, lenient=True)) == "café \ufffd\ufffd \ufffd\ufffd\ufffd"
    assert caplog.text.count("--encoding") == 1


def _workbook():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("sheet.xml", "")
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (gzip.compress(b"some text\n" * 50)[:-6], "cut short"),
        (b"\x1f\x8b and no more gzip", "damaged"),
        (TEXT.encode("utf-16")[:-1], "cut short"),
        (_workbook(), "save the sheet as CSV"),
        (b"TWM1\x01\0\0\0\0\0\0\0", "zero byte"),
        (gzip.compress(b"a" * 3000), "over the limit of 2 KB"),
        (b"a" * 3000, "over the limit of 2 KB"),
    ],
    ids=range(7),
)
def test_what_is_not_text_is_refused(saved, data, cause):
    with pytest.raises(TagwrenError, match=cause):
        textfile.read_text(saved(data), limit=2048)


def test_missing_files_folders_and_encodings_are_named(tmp_path, saved):
    with pytest.raises(TagwrenError, match=r"no file .*absent"):
        textfile.read_text(tmp_path / "absent")
    with pytest.raises(TagwrenError, match="is a folder"):
        textfile.read_text(tmp_path)
    with pytest.raises(TagwrenError, match="no encoding 'hex'"):
        textfile.read_text(saved("a"), encoding="hex")


def test_a_line_with_no_end_is_refused(saved):
    with pytest.raises(TagwrenError, match="line 2: a line may hold"):
        list(lines(saved("a\n" + "b" * (textfile.MAX_LINE_CHARACTERS + 1))))


@pytest.mark.parametrize("lenient", [False, True])
@pytest.mark.parametrize(
    ("encoding", "data"),
    [("utf-7", b"a\n+2AA- b"), ("utf-7", b"a\n+3IA- b"), ("unicode_escape", b"a\n\\ud800")],
)
def test_half_a_character_is_refused_in_any_encoding(saved, encoding, data, lenient):
    with pytest.raises(TagwrenError, match=r"line 2: this is not U"):
        list(textfile.iter_text(saved(data), encoding=encoding, lenient=lenient))
    assert textfile.read_text(saved("é🦉".encode(encoding)), encoding=encoding) == "é🦉"


def test_utf_16_without_a_mark_need_not_start_in_latin(saved):
    text = "Совы охотятся ночью.\n" * 3
    assert textfile.read_text(saved(text.encode("utf-16-le"))) == text


@pytest.mark.parametrize(
    "encode", [lambda t: gzip.compress(t.encode()), lambda t: t.encode("utf-32")]
)
def test_a_pipe_may_bring_one_byte_at_a_time(monkeypatch, encode):
    class Trickle(io.BytesIO):
        def readinto(self, buffer):
            return super().readinto(memoryview(buffer)[:1])

    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(Trickle(encode(TEXT)))))
    assert textfile.read_text("-") == TEXT


@pytest.mark.long
def test_a_small_gzip_of_gigabytes_is_refused_long_before_its_end(saved):
    path = saved(gzip.compress(b'{"data": {}},' * 1_000_000) * 400)
    with pytest.raises(TagwrenError, match=r"over the limit of [\d.]+ MB"):
        textfile.read_text(path)


@pytest.mark.parametrize("line", [b"\n", b"\r\n", b" \t\n", b",,\n"])
def test_a_gzip_of_empty_lines_is_refused_even_as_a_stream(saved, line):
    with pytest.raises(TagwrenError, match="empty lines"):
        list(textfile.iter_text(saved(gzip.compress(line * 5_000_000) * 1000)))


def test_a_word_here_and_there_does_not_hide_a_gzip_of_empty_lines(saved):
    with pytest.raises(TagwrenError, match="empty lines"):
        list(textfile.iter_text(saved(gzip.compress(b"\n" * 1000 + b"word") * 10_000)))


def test_a_gzipped_sheet_may_end_with_a_million_empty_rows(saved):
    sheet = "word,tag\nHi,UH\n" + ",,,\r\n" * 1_048_574
    assert textfile.read_text(saved(gzip.compress(sheet.encode()))).count("\n") == 1_048_576


def test_a_byte_order_mark_inside_a_line_stays_wherever_a_read_ends(tmp_path):
    text = "ab" + "\ufeff" * 100_000
    (tmp_path / "a.txt").write_text(text, encoding="utf-8")
    assert len(textfile.read_text(tmp_path / "a.txt")) == len(text)
