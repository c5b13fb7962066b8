"""A quotation mark in CSV either opens a cell or is part of a token."""

import pytest

from tagwren.corpus.passages import read_tokens
from tagwren.corpus.reading import read_corpus


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_quoted_cell_may_span_lines(saved, end):
    rows = (
        'sentence,word,note,tag\n1,Owls,"a ""bird"",\n\nplural",NNS\n1,hunt,,VBP\n2,Go,"x\n",VB\n'
    )
    sheet = saved(rows.replace("\n", end), "sheet.csv")
    assert [(s.tokens, s.labels) for s in read_corpus(sheet).sentences] == [
        (("Owls", "hunt"), ("NNS", "VBP")),
        (("Go",), ("VB",)),
    ]
    sheet = saved('id,text\n1,"Dim the lights,\nplease do it now"\n2,Wake me at six\n', "sheet.csv")
    assert [len(tokens) for tokens in read_tokens(sheet)] == [4, 4, 4]


def test_quotation_marks_typed_as_tokens_do_not_join_lines(saved):
    path = saved('word,tag\n",punct\nHi,intj\n",punct\n"So,ADV\nyes",INTJ\n', "typed.csv")
    [sentence] = read_corpus(path).sentences
    assert sentence.tokens == ('"', "Hi", '"', '"So', 'yes"')


@pytest.mark.parametrize(
    ("rows", "tokens"),
    [
        ('tag,word\nPUNCT,"\nUH,Hi\nPUNCT,"\n', ('"', "Hi", '"')),
        ('word,tag\n"New York,NNP\nis,VBZ\nbig",JJ\n', ('"New York', "is", 'big"')),
        ('word,tag\n# text = So, "Hi\nSo,RB\n",P\nHi,UH\n', ("So", '"', "Hi")),
        ('word,tag,note\nHe,PRP,"check\nPRP,NN,VB"\nran,VBD,\n', ("He", "ran")),
        ('word,tag,note\nHe,PRP,"see also,NN\nmore"\nran,VBD,\n', ("He", "ran")),
        ('word,tag,note\nHe,PRP,"odd\nbut, then, fine"\nran,VBD,\n', ("He", "ran")),
    ],
)
def test_a_quotation_mark_is_typed_or_opens_a_cell(saved, rows, tokens):
    assert read_corpus(saved(rows, "sheet.csv")).sentences[0].tokens == tokens
