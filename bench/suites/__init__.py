"""One module per feature, with its `CASES` and, for ratios and memory, an optional `report()`."""
