"""Installing a record from a HEPData server. The archive is stored as it is, and never extracted."""

from pathlib import Path

from pdfreweight.downloads.installation import Installation, create_staging_directory
from pdfreweight.errors import DownloadError, InputError
from pdfreweight.formats.files import MAX_DECOMPRESSED_BYTES
from pdfreweight.formats.hepdata.record import open_record
from pdfreweight.model.record_store import (
    RecordName,
    find_archive,
    get_record_directory,
    parse_archive_name,
    parse_record_name,
)

DEFAULT_SOURCE = "https://www.hepdata.net"
READ_TIMEOUT = 240.0  # seconds; the server allows its converter 220


def install_record(name: str, source: str | None, output_directory: Path | None) -> Installation:
    record, directory = parse_record_name(name), output_directory or get_record_directory()
    if record.version and (archive := find_archive(record, directory)):
        return Installation(str(record), archive, is_new=False)
    from pdfreweight.downloads.transfer import build_url

    query = f"version={record.version}&" if record.version else ""
    url = build_url(
        DEFAULT_SOURCE if source is None else source, f"record/{record.identifier}?{query}format="
    )
    # "original" does not depend on the server's converter, but an old upload may not be in YAML.
    for archive_format in ("original", "yaml"):
        with create_staging_directory(directory) as staging_directory:
            served_record, archive = _fetch_archive(record, url + archive_format, staging_directory)
            if existing_archive := find_archive(served_record, directory):
                return Installation(str(served_record), existing_archive, is_new=False)
            try:
                _validate_record(archive)
            except InputError as error:
                cause = str(error).replace(f"{staging_directory}/", "").rstrip(".")
            else:
                return Installation(str(served_record), archive.rename(directory / archive.name), is_new=True)
    raise DownloadError(f"{url}{archive_format}: {cause}. Nothing was installed.")


def _fetch_archive(record: RecordName, url: str, staging_directory: Path) -> tuple[RecordName, Path]:
    """The version comes from the file name, since the server may substitute its newest version."""
    from pdfreweight.downloads.transfer import Request, fetch_file

    remedy = f"Check that {record} exists and is public, or try again later."
    body = staging_directory / "body"
    file_name = fetch_file(Request(url, str(record), MAX_DECOMPRESSED_BYTES, READ_TIMEOUT, remedy), body)
    served_record = parse_archive_name(file_name)
    if served_record is None or record not in (served_record, served_record._replace(version=None)):
        raise DownloadError(
            f"{url}: the server returned the file {file_name!r}, not an archive of {record}. {remedy}"
        )
    return served_record, body.rename(staging_directory / file_name)


def _validate_record(archive: Path) -> None:
    """Verify the archive's checksums and its index. Tables are parsed only when they are used."""
    if missing_files := [entry.file for entry in open_record(archive) if not entry.is_available]:
        raise InputError(f"{archive}: submission.yaml lists {missing_files[0]!r}, which the archive lacks")
