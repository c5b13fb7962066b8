"""The sections that hold a cascade, as docs/model-format.md defines them."""
