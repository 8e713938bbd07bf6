"""Objects on S3. A multipart upload shows nothing under its key until it is completed."""

import contextlib
import re
from collections.abc import Iterator

from fyke.errors import BadInputError, UnavailableError
from fyke.sinks.policy import OutputPolicy

# S3 takes 10,000 parts, so an object may be 160 GiB.
PART_BYTES = 16 * 2**20
_URL = re.compile(r"s3://([\w.-]+)/([^?]+)", re.ASCII)
_CLIENT = {"connect_timeout": 10, "read_timeout": 60, "retries": {"max_attempts": 1}}
_ATTEMPTS = 2


def check(url: str, policy: OutputPolicy) -> str:
    found = _URL.fullmatch(url)
    # fsspec reads :: as a chain of file systems, and some servers resolve dots.
    if not found or "::" in url or {"", ".", ".."} & set(found[2].split("/")):
        raise BadInputError("write it as s3://BUCKET/KEY, with no ?, ::, // or dots for a folder")
    policy.check_object(url)
    return url


class S3Upload:
    """A staged file on S3: a multipart upload that `commit` completes."""

    def __init__(self, url: str) -> None:
        import fsspec

        self._bucket, _, self._key = url.removeprefix("s3://").partition("/")
        self._committed = False
        with _translated():
            self._s3 = fsspec.filesystem("s3", config_kwargs=_CLIENT, skip_instance_cache=True)
            self._s3.retries = _ATTEMPTS
            self._abort_earlier_uploads()
            self._file = self._s3.open(url, "wb", block_size=PART_BYTES, autocommit=False)

    def _abort_earlier_uploads(self) -> None:
        """Abort the uploads that a killed export left, since their parts are paid for."""
        where = {"Bucket": self._bucket}
        try:
            found = self._s3.call_s3("list_multipart_uploads", **where, Prefix=self._key)
        except PermissionError as error:
            # The right to write does not include the right to list.
            if "AccessDenied" in str(error.__cause__):
                return
            raise
        for upload in found.get("Uploads", []):
            if upload["Key"] == self._key:
                with contextlib.suppress(FileNotFoundError, PermissionError):
                    self._s3.call_s3(
                        "abort_multipart_upload",
                        **where,
                        Key=self._key,
                        UploadId=upload["UploadId"],
                    )

    def write(self, data: bytes) -> None:
        with _translated():
            self._file.write(data)

    def replaces_a_file(self) -> bool:
        with _translated():
            return bool(self._s3.isfile(self._file.path))

    def seal(self) -> None:
        with _translated():
            self._file.flush(force=True)

    def commit(self) -> None:
        with _translated():
            self._file.commit()
        self._committed = True

    def close(self) -> None:
        if not self._committed:
            with contextlib.suppress(UnavailableError), _translated():
                self._file.discard()
        # Else fsspec would flush the file again when it is collected.
        self._file.closed = True


@contextlib.contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # s3fs lets through the errors of botocore and aiohttp, which share no base.
        raise UnavailableError(str(error) or type(error).__name__) from None
