"""The table of formats, and those that are read a line at a time, one file each."""

from tagwren.corpus.formats.format import DocumentFormat, PlainFormat, TableFormat
from tagwren.io import Registry

# Of two formats that match a file equally well, the earlier is taken.
FORMATS: Registry[TableFormat | PlainFormat | DocumentFormat] = Registry(
    "format",
    "tagwren.corpus",
    {
        "batch": ("formats.batch:BATCH", "a batch"),
        "webanno": ("exports.webanno:WEBANNO", "WebAnno TSV"),
        "brat": ("exports.brat:BRAT", "brat"),
        "hassil": ("documents.hassil:HASSIL", "hassil templates"),
        "rasa-json": ("documents.rasa_json:RASA_JSON", "Rasa JSON"),
        "snips-json": ("documents.snips_json:SNIPS_JSON", "a Snips dataset"),
        "snips-benchmark": ("documents.snips_benchmark:SNIPS_BENCHMARK", "Snips' benchmark"),
        "clinc": ("documents.clinc:CLINC", "CLINC's JSON"),
        "massive": ("documents.massive:MASSIVE", "MASSIVE or SLURP"),
        "label-studio": ("exports.label_studio:LABEL_STUDIO", "Label Studio's JSON"),
        "prodigy": ("exports.prodigy:PRODIGY", "Prodigy"),
        "doccano": ("exports.doccano:DOCCANO", "doccano"),
        "spacy": ("exports.spacy:SPACY", "spaCy's JSON"),
        "intent-jsonl": ("documents.intent_jsonl:INTENT_JSONL", "JSON Lines of utterances"),
        "jsonl": ("formats.jsonl:JSON_LINES", "JSON Lines"),
        "conllu": ("formats.conllu:CONLLU", "CoNLL-U"),
        "penn": ("formats.penn:PENN", "Penn brackets"),
        "vertical": ("formats.vertical:VERTICAL", "a vertical file"),
        "rasa-yaml": ("documents.rasa_yaml:RASA_YAML", "Rasa YAML"),
        "snips-yaml": ("documents.snips_yaml:SNIPS_YAML", "Snips YAML"),
        "rasa-markdown": ("documents.rasa_markdown:RASA_MARKDOWN", "Rasa Markdown"),
        "yaml": ("documents.other_yaml:OTHER_YAML", "YAML"),
        "seq": ("documents.seq:SEQ", "seq.in, seq.out and label"),
        "intent-csv": ("documents.intent_csv:INTENT_CSV", "a sheet of utterances"),
        "columns": ("formats.columns:COLUMNS", "columns"),
        "csv": ("formats.csv:CSV", "CSV"),
        "markup": ("formats.markup:MARKUP", "markup"),
        "slashed": ("formats.slashed:SLASHED", "word/TAG"),
        "text": ("formats.text:RAW_TEXT", "text"),
        "tokens": ("formats.tokens:TOKENS", "tokens"),
    },
)
