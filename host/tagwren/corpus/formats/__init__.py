"""One parser for each format of labelled text. Each gives the same thing: a `Table`."""
