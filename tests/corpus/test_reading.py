import csv
import gzip
import io
import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import EWT_DEV, data_path
from tagwren.corpus import reading
from tagwren.corpus.passages import read_tokens
from tagwren.corpus.reading import read_corpus
from tagwren.corpus.sentence import Sentence
from tagwren.corpus.writing import write_columns
from tagwren.io import TagwrenError
from tagwren.text.passage import MAX_SENTENCE_TOKENS

ROWS = [
    [("Fly", "O"), ("to", "O"), ("São", "B-city"), ("Paulo", "I-city"), (",", "O"), ("now", "O")],
    [("#", "O"), ('"', "O"), ("1/2", "B-size"), (";", "O"), ("Oslo", "B-city")],
    [("Stop", "O")],
]
NUMBERED = [(n, *row) for n, rows in enumerate(ROWS, 1) for row in rows]


def lines(pattern, above="", between="\n"):
    return between.join(
        above + "".join(pattern.format(*row, i=i) + "\n" for i, row in enumerate(rows, 1))
        for rows in ROWS
    )


def sheet(header, rows, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n", **dialect).writerows([header, *rows])
    return buffer.getvalue()


def records(word, label):
    return "".join(
        json.dumps({"id": 7, label: [x for _, x in rows], word: [t for t, _ in rows]}) + "\n"
        for rows in ROWS
    )


HEADER = ["sentence", "word", "tag"]
FILES = {
    "tabs": lines("{}\t{}"),
    "tabs, trailing": lines("{}\t{}\t "),
    "tabs, parted by a tab": lines("{}\t{}", between="\t\n"),
    "tabs, parted by many lines": "\n" + lines("{}\t{}", between="\n \n\n"),
    "tabs, comments": lines("{}\t{}", above="# sent_id = 1\n# text = a\tb\n#note\n"),
    "tabs, comments from a spreadsheet": lines("{}\t{}", above='"# text = a ""b"""\t\n'),
    "tabs, header": "Token\tLabel\n" + lines("{}\t{}"),
    "tabs, label first": "label\tword\n" + lines("{1}\t{0}"),
    "tabs, header in German": "Wort\tEtikett\n" + lines("{}\t{}"),
    "tabs, from a spreadsheet": sheet(HEADER, NUMBERED, delimiter="\t"),
    "UNER": lines("{i}\t{}\t{}\t-\tsomeone", above="# newdoc id = 1\n"),
    "CoNLL-U Plus": "# global.columns = ID FORM NER\n" + lines("{i}\t{}\t{}"),
    "CoNLL-U, spans in MISC": lines("{i}\t{}\t_\t_\t_\t_\t_\t_\t_\tA=b|NER={}"),
    "spaces": lines("{}   {}", above="# newpar\n# a remark\n# remark\n"),
    "spaces, marker": "-DOCSTART- O\n\n" + lines("{} {}"),
    "CoNLL-2003": "-DOCSTART- -X- -X- O\n\n" + lines("{} NN B-NP {}"),
    "CSV": sheet(HEADER, NUMBERED),
    "CSV, semicolons": "sep=;\n" + sheet(HEADER, NUMBERED, delimiter=";"),
    "CSV, all quoted": sheet(HEADER, NUMBERED, quoting=csv.QUOTE_ALL),
    "CSV, title and empty rows": "Commands,,\n,,\n"
    + sheet(HEADER, NUMBERED).replace("\n", "\n,,\n"),
    "CSV, other order": sheet([" TAG", "Word ", "Sentence ID"], [row[::-1] for row in NUMBERED]),
    "CSV, with an index": sheet(["", *HEADER], [(i, *row) for i, row in enumerate(NUMBERED)]),
    "CSV, header in German": sheet(["Satz", "Wort", "Etikett"], NUMBERED, delimiter=";"),
    "CSV, no header": sheet(NUMBERED[0], NUMBERED[1:]),
    "CSV, empty rows part": sheet(["word", "tag"], [row for rows in ROWS for row in [*rows, ()]]),
    "CSV, sentence named once": sheet(
        ["Sentence #", "Word", "POS", "Tag"],
        [
            (f"Sentence: {n}" * (i == 0), word, "NN", tag)
            for n, rows in enumerate(ROWS)
            for i, (word, tag) in enumerate(rows)
        ],
    ),
    "CSV, header in French": sheet(["Phrase", "Mot", "Étiquette"], NUMBERED, delimiter=";"),
    "CSV, empty rows with an index": sheet(
        ["", "word", "tag"],
        [(i, *row) for i, row in enumerate(row for rows in ROWS for row in [*rows, ("", "")])],
    ),
    "CSV, a sentence a row": sheet(
        ["id", "text", "tags"],
        [(n, *map(" ".join, zip(*rows, strict=True))) for n, rows in enumerate(ROWS)],
    ),
    "CSV, lists from pandas": sheet(
        ["tokens", "ner_tags"], [map(list, zip(*rows, strict=True)) for rows in ROWS]
    ),
    "CSV, lists in JSON": sheet(
        ["tokens", "tags"], [map(json.dumps, zip(*rows, strict=True)) for rows in ROWS]
    ),
    "CSV, comments from a spreadsheet": sheet(
        ["word", "tag"], [row for rows in ROWS for row in [("# text = a , b", ""), *rows, ()]]
    ),
    "Markdown": "| word | tag |\n|---|:---:|\n" + lines("| {} | {} |"),
    "tabs, label first with no header": lines("{1}\t{0}"),
    "tabs, dashes from a word processor": lines("{}\t{}").replace("B-", "B– "),
    "JSON Lines": records("tokens", "tags"),
    "JSON Lines, other keys": records("Words", "ner_tags"),
    "word/TAG": "".join(" ".join(map("/".join, rows)) + "\n" for rows in ROWS),
    "word/TAG, a token a line": lines("{}/{}"),
    "tabs, marker with a space": "-DOCSTART- O\n\n" + lines("{}\t{}"),
    "word_TAG": "".join(" ".join(map("_".join, rows)) + "\n" for rows in ROWS),
    "markup": 'Fly to [São Paulo](city), now\n\n#"[1/2](size); [Oslo](city:oslo)\nStop\n',
    "markup, Rasa's list": (
        "nlu:\n- intent: go\n  examples: |\n    - Fly to [São Paulo](city), now\n"
        '    - # " [1/2](size); [Oslo]{"entity": "city", "role": "to"}\n    - Stop\n'
        "- synonym: oslo\n  examples: |\n    - Christiania\n"
        "- regex: zip\n  examples: |\n    - [0-9]+\n"
    ),
    "lower-case prefixes": lines("{}\t{}").replace("\tB-", "\tb-").replace("\tO\n", "\to\n"),
}
SAVINGS = {
    "clean": str.encode,
    "Notepad": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "mark, no final newline": lambda text: text.rstrip("\n").encode("utf-8-sig"),
    "gzip, decomposed": lambda text: gzip.compress(unicodedata.normalize("NFD", text).encode()),
}


def pairs(corpus):
    return [list(zip(s.tokens, s.labels, strict=True)) for s in corpus.sentences]


def conllu_row(id, form, upos="X", xpos="_", rest="_\t_\t_\t_\t_"):
    return f"{id}\t{form}\t_\t{upos}\t{xpos}\t{rest}\n"


@pytest.mark.parametrize("name", FILES)
def test_every_format_however_saved_gives_the_same_sentences(saved, name):
    for saving in SAVINGS.values():
        path = saved(saving(FILES[name]))
        corpus = read_corpus(path)
        assert pairs(corpus) == ROWS
        assert corpus.spans
        assert read_corpus(path, label=corpus.label) == corpus
        assert list(read_tokens(path)) == [[token for token, _ in rows] for rows in ROWS]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Go\tO\n#Lyon\tB-LOC\n#\tO\n", [("Go", "O"), ("#Lyon", "B-LOC"), ("#", "O")]),
        ("#Lyon\tB-LOC\n#\tO\n", [("#Lyon", "B-LOC"), ("#", "O")]),
        ("#Lyon\t\nnow\tRB\n", [("#Lyon", None), ("now", "RB")]),
        ("# sym\n5 num\n% sym\n", [("#", "sym"), ("5", "num"), ("%", "sym")]),
        ("12 500\tB-NUM\nkm\tO\n", [("12 500", "B-NUM"), ("km", "O")]),
        ("12\u00a0500 CD\nkm NN\n", [("12\u00a0500", "CD"), ("km", "NN")]),
        ("Owls/NNS and/or/CC 1/2/CD", [("Owls", "NNS"), ("and/or", "CC"), ("1/2", "CD")]),
        ("a_b_NN and/or_CC", [("a_b", "NN"), ("and/or", "CC")]),
        ("EU NNP B-NP B-ORG\n", [("EU", "B-ORG")]),
        ("Owls\tNNS\nword\tPOS\n", [("Owls", "NNS"), ("word", "POS")]),
        (conllu_row(1, "_", "SYM", "NFP"), [("_", "SYM")]),
        (conllu_row(1, "a", rest="=|=\tx\t?\t::\t|="), [("a", "X")]),
        (conllu_row(1, "a").replace("\t", "  "), [("a", "X")]),
        (conllu_row(1, "a", "_", "DT"), [("a", "DT")]),
        (
            conllu_row("1-2", "ab")
            + conllu_row(1, "a")
            + conllu_row(2, "b")
            + conllu_row(2.1, "c"),
            [("a", "X"), ("b", "X")],
        ),
        ('{"tokens": ["", "owls"], "tags": [null, "N"]}', [("", None), ("owls", "N")]),
        ('{"text": "to Oslo", "label": [[3, 7, "city"]]}', [("to", "O"), ("Oslo", "B-city")]),
        ("[कल](तारीख) आओ", [("कल", "B-तारीख"), ("आओ", "O")]),
        ("word,tag\nHi,UH\n,,,\nyou,PRP\n", [("Hi", "UH"), (",", ","), ("you", "PRP")]),
        ("mot;nature\nLe;det\nchat;nom\ndort;v\n", [("Le", "det"), ("chat", "nom"), ("dort", "v")]),
        ("Слова\tРазряд\n" + "мама\tСУЩ\n" * 3, [("мама", "СУЩ")] * 3),
        ("owl\tcommon noun\n" * 12, [("owl", "common noun")] * 12),
        ("Dial\tVB\n" + "1\tCD\n" * 3, [("Dial", "VB")] + [("1", "CD")] * 3),
        ("word\tNN\n" + "up\tRP\n" * 3, [("word", "NN")] + [("up", "RP")] * 3),
        (r"\[[a](b)\]", [("[", "O"), ("a", "B-b"), ("]", "O")]),
    ],
)
def test_odd_tokens_are_tokens(saved, text, expected):
    assert pairs(read_corpus(saved(text))) == [expected]


def test_an_unlabelled_token_is_context_and_is_counted(saved, caplog):
    corpus = read_corpus(saved(conllu_row(1, "Owls", "NOUN") + conllu_row(2, "hunt", "_")))
    assert corpus.sentences == [Sentence(("Owls", "hunt"), ("NOUN", None))]
    assert "1 token is unlabelled" in caplog.text


@pytest.mark.parametrize(
    "labels",
    ["I-a I-a B-a O I-b", "B-a I-a B-a O B-b", "B-a E-a S-a O S-b", "B-a L-a U-a O U-b"],
)
def test_every_scheme_becomes_iob2(saved, labels):
    corpus = read_corpus(saved("".join(f"w\t{label}\n" for label in labels.split())))
    assert corpus.sentences[0].labels == ("B-a", "I-a", "B-a", "O", "B-b")


GOOD = "a\tO\nb\tB-x\nc\tO\n\n" * 2


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (GOOD + "d\tO\ne\n\n" + GOOD, 10, "1 column where most lines have 2"),
        ("d\tO\tO\n\n" + GOOD * 2, 1, "3 columns"),
        (GOOD + "\tO\n\n" + GOOD, 9, "the word is missing"),
        (GOOD + "d\t0\n\n" + GOOD, 9, "'0' is not O or like B-city"),
        ("a/X b/Y\n" * 2 + "c/X d\n" + "a/X b/Y\n" * 2, 3, "'d' has no tag"),
        ("[a](b)\n" * 2 + "to [Oslo] (city)\n" + "[a](b)\n" * 2, 3, "write a mark like"),
        ("[a](b)\n" * 4 + "to [ ](city)\n", 5, "holds no word"),
        ("sentence,word,tag\n1,a,X\n2,a,X\n3,a\n3,b,X\n4,a,X\n5,a,X\n", 4, "the header has 3"),
        ('{"tokens":["a"],"tags":[]}\n' + '{"tokens":["a"],"tags":["X"]}\n' * 4, 1, "but 0 of"),
        ('{"tokens":["a"],"tags":["X"]}\n' * 4 + '{"tokens": ["a"\n', 5, "one whole object"),
        ((conllu_row(1, "a") + "\n") * 4 + conllu_row(1, "a") * 2, 10, "where 2 should come"),
        ((conllu_row(1, "a") + "\n") * 4 + "1\ta\t_\tX\n", 9, "has 4"),
        ("text,tags\n" + "a b,X Y\n" * 4 + "a b c,X Y\n", 6, "has 2 tokens or tags, and another 3"),
    ],
    ids=range(13),
)
def test_a_broken_sentence_is_refused_or_dropped(saved, caplog, text, line, cause):
    path = saved(text)
    with pytest.raises(TagwrenError, match=f"corpus, line {line}: .*{cause}.*--skip-bad"):
        read_corpus(path)
    corpus = read_corpus(path, skip_bad=True)
    assert (len(corpus.sentences), corpus.dropped) == (4, 1)
    assert "dropped 1 broken sentence" in caplog.text


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("", {}, "no sentences"),
        ("\n\n \n", {}, "no sentences"),
        ("\n\n", {"format": "columns"}, "no sentences"),
        ("# sent_id = 1\n", {}, "no sentences"),
        ("sentence,word,tag\n", {}, "no sentences"),
        ("Owls hunt at night.\nThey sleep by day, mostly.\n", {}, "no labels.*--format"),
        ("sentence,word\n1,a\n", {}, "sentence,word,tag"),
        ("text,label\nturn on the lights,on\n", {}, "one token in each row"),
        ('[\n {"tokens": ["a"], "tags": ["X"]}\n]', {}, "one JSON document"),
        (conllu_row(1, "a"), {"label": "xpos"}, "no labels in column xpos"),
        (conllu_row(1, "a"), {"label": "colour"}, "no column 'colour'.*upos, xpos"),
        (GOOD, {"label": "3"}, r"no column '3'.*\(1 to 2\)"),
        ("travel\tfly to [Oslo](city)\n", {}, "whole phrases"),
        (GOOD, {"label": "1"}, "holds the words"),
        (GOOD, {"number": "seconds"}, "no 'seconds'"),
        (GOOD, {"format": "xml"}, "no format 'xml'"),
        ("café\tNN\n".encode("latin-1"), {}, "--encoding"),
        ("a\tX\n" * (MAX_SENTENCE_TOKENS + 1), {}, "limit of 10,000 tokens"),
        ("text,label\nlights on,on\nfan off,off\nstop,stop\n", {}, "whole phrases"),
        ("version https://git-lfs.github.com/spec/v1\nsize 12\n", {}, "git lfs pull"),
        ('text,tag\n"two,x\nwhole lines",y\nb,y\n', {}, "line 2: the word holds a line break"),
        ('word,note,tag\na,"two\nlines",X\nb,Y\n', {}, "line 4: this line has 2 columns"),
        (b"\x89TWM\1\0\0\0", {}, "a model, where text is wanted"),
    ],
    ids=range(23),
)
def test_a_file_that_cannot_train_is_refused_with_its_cause(saved, text, options, cause):
    with pytest.raises(TagwrenError, match=cause):
        read_corpus(saved(text), **options)


def test_the_limit_on_tokens_covers_all_the_files(saved, monkeypatch):
    monkeypatch.setattr(reading, "MAX_CORPUS_TOKENS", 10)
    with pytest.raises(TagwrenError, match="limit of 10 tokens"):
        read_corpus([saved(GOOD)] * 2)


def test_the_first_label_may_come_late(saved):
    corpus = read_corpus(saved("a\t_\n\n" * 5000 + "b\tX\n"))
    assert pairs(corpus)[-2:] == [[("a", None)], [("b", "X")]]


def test_columns_can_be_chosen_and_the_choice_is_told(saved, caplog):
    path = saved("Owls owl NNS B-NP B-animal\nhunt hunt VBP B-VP O\n")
    assert read_corpus(path).label == "5"
    assert "words from column 1 and labels from column 5" in caplog.text
    assert pairs(read_corpus(path, word="2", label="3")) == [[("owl", "NNS"), ("hunt", "VBP")]]
    named = saved("a,b,c\nx,y,Z\n")
    assert pairs(read_corpus(named, word="B", label="c")) == [[("y", "Z")]]


def test_a_test_file_is_read_as_the_training_file_was(saved):
    treebank = saved(conllu_row(1, "Owls", "NOUN", "NNS"), "treebank")
    plain = saved("hunt\tVBP\nowls\tNNS\n", "plain")
    assert read_corpus(treebank, usual_label="xpos").label == "xpos"
    assert read_corpus(treebank, usual_label="2", tags=["NNS"]).label == "xpos"
    for corpus in read_corpus([plain, treebank]), read_corpus([plain, treebank], label="xpos"):
        assert [s.labels for s in corpus.sentences] == [("VBP", "NNS"), ("NNS",)]


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("a\tNOUN\nb\tNoun\n", "differ only in case"),
        ("word,tag\n" + "a,X\n" * 200, "run together"),
        ("Sana\tLuokka\n" + "a\tX\n" * 3, "taken for a header"),
        ("to\tO\nOslo\tB_city\n", "'B_city' are plain tags"),
        ('{"tokens": ["to", "Oslo"], "ner_tags": [0, 5]}', "'5' are plain tags"),
    ],
    ids=range(5),
)
def test_doubtful_files_are_read_with_a_warning(saved, caplog, text, warning):
    read_corpus(saved(text))
    assert warning in caplog.text


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("a\tX\t1.5\nb\tY\t\n", "3"),
        ("sentence;word;tag;Seconds\n1;a;X;1,5\n1;b;Y;\n", "seconds"),
        ("# seconds = 1.5\na\tX\nb\tY\n", "seconds"),
        ("# seconds = 1.5\n" + conllu_row(1, "a") + conllu_row(2, "b", "Y"), "seconds"),
        ('{"tokens": ["a", "b"], "tags": ["X", "Y"], "seconds": 1.5}', "seconds"),
    ],
)
def test_one_more_column_is_read_as_numbers(saved, text, column):
    corpus = read_corpus(saved(text), number=column)
    assert (pairs(corpus), corpus.numbers) == ([[("a", "X"), ("b", "Y")]], [(1.5, None)])


@pytest.mark.parametrize("cell", ["soon", "nan", "1,500"])
def test_a_doubtful_number_is_refused(saved, cell):
    with pytest.raises(TagwrenError, match=f"line 2: .*{cell}"):
        read_corpus(saved(f"a\tX\t1\nb\tY\t{cell}\n"), label="2", number="3")


TOKEN = st.text("ab#_/,;\"' é1-=", min_size=1, max_size=4).filter(lambda t: t == t.strip())
SENTENCE = st.lists(st.tuples(TOKEN, st.sampled_from(["NN", ",", "#"])), min_size=1, max_size=4)


@given(st.lists(SENTENCE, max_size=3))
def test_written_columns_read_back(tmp_path_factory, rows):
    rows = [[("Owls", "NNS")], *rows]
    path = tmp_path_factory.getbasetemp() / "written"
    write_columns(path, [Sentence(*zip(*sentence, strict=True)) for sentence in rows])
    assert pairs(read_corpus(path)) == rows


@given(st.sampled_from(list(FILES.values())), st.data())
def test_a_damaged_file_gives_sentences_or_a_clear_error(tmp_path_factory, text, data):
    start = data.draw(st.integers(0, len(text)))
    end = start + data.draw(st.integers(0, 30))
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_text(
        text[:start] + data.draw(st.text('\t\n,"#[]{_/ 1', max_size=3)) + text[end:], "utf-8"
    )
    try:
        sentences = read_corpus(path).sentences
    except TagwrenError as error:
        assert "damaged" in str(error)
    else:
        assert all(0 < len(s.tokens) == len(s.labels) for s in sentences)


@pytest.mark.parametrize(
    ("file", "label", "sentences", "tokens", "spans"),
    [
        (EWT_DEV, "upos", 2001, 25147, False),
        ("uner-english/en_pud-ud-test.iob2.gz", "3", 1000, 21176, True),
        ("wnut17/wnut17train.conll.gz", "2", 3394, 62730, True),
        ("snips-slots/snips-test.bio.gz", "2", 700, 6727, True),
    ],
)
def test_public_corpora_need_no_options(file, label, sentences, tokens, spans):
    corpus = read_corpus(data_path(file))
    assert (corpus.label, len(corpus.sentences), corpus.spans) == (label, sentences, spans)
    assert sum(len(sentence.tokens) for sentence in corpus.sentences) == tokens
