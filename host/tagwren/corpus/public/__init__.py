"""The public corpora and the bundled samples, which a name like `ewt:train` stands for."""
