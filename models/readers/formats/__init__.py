"""One module per format. Each defines a `FormatSpec` named `SPEC`, which `registry.FORMATS` lists."""
