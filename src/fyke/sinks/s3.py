"""Objects on S3. A multipart upload shows nothing under its key until it is completed."""

import contextlib
import re
from collections.abc import Iterator

from fyke.errors import BadInputError, UnavailableError
from fyke.sinks.policy import OutputPolicy

# S3 takes 10,000 parts, so an object may be 160 GiB.
PART_BYTES = 16 * 2**20
_URL = re.compile(r"s3://([\w.-]+)/([^?]+)", re.ASCII)


def check(url: str, policy: OutputPolicy) -> str:
    found = _URL.fullmatch(url)
    # Some servers resolve dots.
    if not found or {"", ".", ".."} & set(found[2].split("/")):
        raise BadInputError("write it as s3://BUCKET/KEY, with no ?, // or dots for a folder")
    policy.check_object(url)
    return url


class S3Upload:
    """A staged file on S3: a multipart upload that `commit` completes, or one PUT if small."""

    def __init__(self, url: str) -> None:
        import boto3
        from botocore.config import Config

        self._bucket, _, self._key = url.removeprefix("s3://").partition("/")
        self._object = {"Bucket": self._bucket, "Key": self._key}
        self._waiting = bytearray()
        self._upload_id = ""
        self._parts: list[dict[str, object]] = []
        config = Config(
            connect_timeout=10,
            read_timeout=60,
            retries={"mode": "standard", "total_max_attempts": 3},
            # Many other S3 servers refuse the newer checksums.
            request_checksum_calculation="when_required",
        )
        with _translated():
            self._s3 = boto3.Session().client("s3", config=config)
            self._abort_earlier_uploads()

    def _abort_earlier_uploads(self) -> None:
        """Abort the uploads that a killed export left, since their parts are paid for."""
        # The right to write does not include the right to list or abort.
        with self._ignoring("AccessDenied"):
            found = self._s3.list_multipart_uploads(Bucket=self._bucket, Prefix=self._key)
            for upload in found.get("Uploads", []):
                if upload["Key"] == self._key:
                    self._abort(upload["UploadId"])

    def _abort(self, upload_id: str) -> None:
        with self._ignoring("NoSuchUpload"):
            self._s3.abort_multipart_upload(**self._object, UploadId=upload_id)

    @contextlib.contextmanager
    def _ignoring(self, *codes: str) -> Iterator[None]:
        try:
            yield
        except self._s3.exceptions.ClientError as error:
            if error.response.get("Error", {}).get("Code") not in codes:
                raise

    def write(self, data: bytes) -> None:
        self._waiting += data
        # Some servers want every part but the last to have the same size.
        while len(self._waiting) >= PART_BYTES:
            self._send_part()

    def _send_part(self) -> None:
        number, body = len(self._parts) + 1, self._waiting[:PART_BYTES]
        with _translated():
            if not self._upload_id:
                self._upload_id = self._s3.create_multipart_upload(**self._object)["UploadId"]
            sent = self._s3.upload_part(
                **self._object, UploadId=self._upload_id, PartNumber=number, Body=body
            )
        self._parts.append({"PartNumber": number, "ETag": sent["ETag"]})
        del self._waiting[:PART_BYTES]

    def replaces_a_file(self) -> bool:
        # Without the right to list, a missing object answers 403.
        with _translated(), self._ignoring("404", "403"):
            return bool(self._s3.head_object(**self._object))
        return False

    def seal(self) -> None:
        if self._upload_id and self._waiting:
            self._send_part()

    def commit(self) -> None:
        with _translated():
            if self._upload_id:
                self._s3.complete_multipart_upload(
                    **self._object, UploadId=self._upload_id, MultipartUpload={"Parts": self._parts}
                )
            else:
                self._s3.put_object(**self._object, Body=self._waiting)
        self._upload_id = ""

    def close(self) -> None:
        if self._upload_id:
            with contextlib.suppress(UnavailableError), _translated():
                self._abort(self._upload_id)
        self._s3.close()


@contextlib.contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # botocore's errors share no base, and a bad endpoint is a plain ValueError.
        raise UnavailableError(str(error) or type(error).__name__) from None
