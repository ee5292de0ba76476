"""Read the tables that `syssim.datasets.build` made."""

from pathlib import Path

import pandas as pd
import pyarrow.parquet

FOLDER = Path(__file__).parent / "data"


def read_shipped(name: str, folder: Path = FOLDER) -> pd.DataFrame:
    """Return a shipped Parquet table. It starts no threads, so the process can fork afterwards."""
    with pyarrow.parquet.ParquetFile(folder / f"{name}.parquet") as file:
        return file.read(use_threads=False).to_pandas(use_threads=False)
