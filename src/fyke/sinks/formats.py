"""The table of output formats.

A new sink is a module with `check` and `write` (see `plan.Sink`), and a row here. A new file
format is a subclass of `encoders.Encoder`, and a row here. Each is imported on first use.
"""

from typing import NamedTuple


class OutputFormat(NamedTuple):
    """One kind of output: the addresses that choose it, its code, and what it can hold."""

    # As messages name it.
    name: str
    # The endings (".csv") and URL prefixes ("https://") that choose it. Messages list these.
    chosen_by: tuple[str, ...]
    # More of the same, which messages leave out.
    aliases: tuple[str, ...] = ()
    # The module that checks an address and writes to it.
    sink: str = "fyke.sinks.files"
    # For the file sink: the class that turns records into the file's bytes.
    encoder: str = "fyke.sinks.encoders:Encoder"
    # The object stores whose URLs may have its ending.
    stores: tuple[str, ...] = ("s3://",)
    # The extra that it needs, and a module that shows the extra is installed.
    extra: tuple[str, str] | None = None
    # Its ending may be followed by .gz or .zst.
    compressible: bool = False
    # One set of columns for each address. If they turn out too narrow, the records are read again.
    one_table: bool = False
    # It holds named tables.
    is_database: bool = False
    # It takes a `mode`.
    upserts: bool = False
    # Several outputs may write to one address.
    shared: bool = False
    # Messages leave out the URL's path, which is often its only credential.
    secret_path: bool = False
    # Its address is a folder, and so may end in a slash.
    is_folder: bool = False
    # It takes `bom`.
    takes_bom: bool = False

    @property
    def spellings(self) -> tuple[str, ...]:
        return self.chosen_by + self.aliases


JSON_LINES = OutputFormat("JSON Lines", (".jsonl",), (".ndjson",), compressible=True)
WARC = OutputFormat("WARC", (), (".warc",), compressible=True)
FORMATS = (
    JSON_LINES,
    WARC,
    OutputFormat(
        "JSON", (".json",), encoder="fyke.sinks.encoders:JsonArrayEncoder", compressible=True
    ),
    OutputFormat(
        "CSV",
        (".csv",),
        encoder="fyke.sinks.csv_file:CsvEncoder",
        compressible=True,
        one_table=True,
        takes_bom=True,
    ),
    OutputFormat(
        "text", (".txt",), encoder="fyke.sinks.encoders:UrlListEncoder", compressible=True
    ),
    OutputFormat(
        "Parquet",
        (".parquet",),
        encoder="fyke.sinks.parquet:ParquetEncoder",
        extra=("parquet", "pyarrow"),
        one_table=True,
    ),
    OutputFormat(
        "SQLite",
        (".db", "sqlite:///"),
        (".sqlite", ".sqlite3"),
        sink="fyke.sinks.sqlite",
        is_database=True,
        upserts=True,
    ),
    OutputFormat(
        "PostgreSQL",
        ("postgresql://",),
        ("postgres://",),
        sink="fyke.sinks.postgres",
        extra=("postgres", "psycopg"),
        is_database=True,
        upserts=True,
    ),
    OutputFormat(
        "Delta Lake",
        (".delta",),
        sink="fyke.sinks.delta",
        stores=("s3://", "gs://", "az://"),
        extra=("delta", "deltalake"),
        one_table=True,
        upserts=True,
        is_folder=True,
    ),
    OutputFormat("Markdown", (".md",), sink="fyke.sinks.markdown_files", stores=()),
    OutputFormat(
        "Kafka",
        ("kafka://",),
        sink="fyke.sinks.kafka",
        extra=("kafka", "confluent_kafka"),
        shared=True,
    ),
    OutputFormat(
        "a webhook",
        ("http://", "https://"),
        sink="fyke.sinks.webhook",
        shared=True,
        secret_path=True,
    ),
)


def format_by_prefix(address: str) -> tuple[OutputFormat, str] | None:
    """The format that the URL's prefix chooses, and that prefix."""
    for each in FORMATS:
        for prefix in each.spellings:
            if "://" in prefix and address[: len(prefix)].lower() == prefix:
                return each, prefix
    return None


def format_by_ending(address: str) -> tuple[OutputFormat, str] | None:
    """The format that the name's ending chooses, and its compression: "gz", "zst" or ""."""
    endings = address.lower().removesuffix("/").split(".")[1:]
    compression = endings.pop() if endings[-1:] in (["gz"], ["zst"]) else ""
    for each in FORMATS if endings else ():
        if f".{endings[-1]}" in each.spellings and (each.compressible or not compression):
            return None if address.endswith("/") and not each.is_folder else (each, compression)
    return None


def is_store(prefix: str) -> bool:
    return any(prefix in each.stores for each in FORMATS)


def known_prefixes() -> str:
    """For a message: the prefixes that a URL may have."""
    named = {name for each in FORMATS for name in each.chosen_by + each.stores}
    return _either(sorted(name for name in named if "://" in name))


def known_endings() -> str:
    """For a message: the endings that a file's name may have."""
    plain: list[str] = []
    compressible: list[str] = []
    for each in FORMATS:
        endings = (name for name in each.chosen_by if name.startswith("."))
        (compressible if each.compressible else plain).extend(endings)
    return f"{_either(compressible)} (each may add .gz or .zst), {_either(plain)}"


def _either(names: list[str]) -> str:
    return f"{', '.join(names[:-1])} or {names[-1]}"
