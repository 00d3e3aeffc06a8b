"""One HTTP GET into a file, with timeouts, bounded retries, a size limit and a progress bar."""

import time
from email.message import Message
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

import requests
import urllib3
from tqdm import tqdm

from pdfreweight import _core
from pdfreweight.errors import DownloadError, InputError
from pdfreweight.execution import execution_context

CONNECT_TIMEOUT = 15.0  # seconds
RETRY_DELAYS = (1.0, 2.0, 4.0)  # seconds before each further attempt
MAX_RETRY_DELAY = 60.0  # bounds the header Retry-After
MAX_REDIRECTS = 10
MIN_BYTES_PER_SECOND = 1000
_BLOCK_SIZE = 2**18
_TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)


class Request(NamedTuple):
    url: str
    label: str  # of the progress bar
    max_bytes: int
    read_timeout: float  # seconds without any data
    remedy: str  # for a response that says that the resource does not exist


class _TransientError(Exception):
    def __init__(self, cause: str, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.retry_after = min(retry_after, MAX_RETRY_DELAY)


def build_url(source: str, path: str) -> str:
    try:
        parts = urlsplit(source)
        is_valid = parts.scheme in ("https", "http") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or parts.query or parts.fragment or parts.username:
        raise InputError(
            f"the source {source!r} is not a base URL; give one such as https://example.org/sets, "
            "without a user name or a query"
        )
    return f"{source.rstrip('/')}/{path}"


def fetch_file(request: Request, target: Path) -> str:
    """Write the response body to `target`, and return the file name in Content-Disposition, if any."""
    delays = iter(RETRY_DELAYS)
    while True:
        try:
            return _attempt_transfer(request, target)
        except _TransientError as error:
            if (delay := next(delays, None)) is None:
                raise DownloadError(
                    f"{request.url}: {error}, in the last of {len(RETRY_DELAYS) + 1} attempts. "
                    "Check the network and HTTPS_PROXY, or try again later."
                ) from None
            time.sleep(max(delay, error.retry_after))


def _attempt_transfer(request: Request, target: Path) -> str:
    headers = {"User-Agent": f"pdfreweight/{_core.__version__}", "Accept-Encoding": "identity"}
    try:
        with requests.Session() as session:
            session.max_redirects = MAX_REDIRECTS
            with session.get(
                request.url,
                headers=headers,
                stream=True,
                timeout=(CONNECT_TIMEOUT, request.read_timeout),
                hooks={"response": _check_redirect},
            ) as response:
                _check_response(request, response)
                _write_body(request, response, target)
                message = Message()
                message["Content-Disposition"] = response.headers.get("Content-Disposition", "")
                return message.get_filename("")
    except requests.exceptions.SSLError as error:
        raise DownloadError(
            f"{request.url}: the TLS handshake failed ({_describe_root_cause(error)}). If your site has its "
            "own certificate authority, set REQUESTS_CA_BUNDLE to its certificate."
        ) from None
    except requests.Timeout, urllib3.exceptions.TimeoutError:
        raise _TransientError("the connection timed out") from None
    except requests.ConnectionError as error:
        raise _TransientError(f"the connection failed ({_describe_root_cause(error)})") from None
    except urllib3.exceptions.ProtocolError, urllib3.exceptions.SSLError:
        raise _TransientError("the response was truncated") from None
    except InputError:
        raise
    except (requests.RequestException, urllib3.exceptions.HTTPError, ValueError) as error:
        raise DownloadError(f"{request.url}: the request failed ({error}). Check the source URL.") from None


def _describe_root_cause(error: BaseException) -> str:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return " ".join(str(getattr(error, "strerror", None) or error).split())


def _check_redirect(response: requests.Response, **_: Any) -> None:
    if not response.is_redirect:
        return
    response.close()  # requests would read the body, of any size, into memory
    location = urljoin(response.url, response.headers["Location"])
    if urlsplit(location).scheme not in ("https", urlsplit(response.url).scheme):
        raise DownloadError(
            f"{response.url} redirects to {location}, which is not HTTPS, so the redirect was not followed. "
            "Use another source."
        )


def _check_response(request: Request, response: requests.Response) -> None:
    cause = f"the server returned HTTP status {response.status_code}"
    if response.status_code in _TRANSIENT_STATUSES:
        retry_after = response.headers.get("Retry-After", "")
        raise _TransientError(cause, float(retry_after) if retry_after.isdecimal() else 0)
    if response.status_code != requests.codes.ok:
        raise DownloadError(f"{request.url}: {cause}. {request.remedy}")
    if "html" in response.headers.get("Content-Type", "").lower():
        raise DownloadError(
            f"{request.url}: the server returned an HTML page, not an archive. {request.remedy}"
        )


def _write_body(request: Request, response: requests.Response, target: Path) -> None:
    expected_size, size, start_time = response.raw.length_remaining, 0, time.monotonic()
    callback = execution_context.progress
    with (
        target.open("wb") as file,
        tqdm(
            desc=request.label,
            total=expected_size,
            unit="B",
            unit_scale=True,
            leave=False,
            disable=True if callback else None,  # None disables it unless stderr is a terminal
        ) as progress_bar,
    ):
        # The body is not decoded, because Apache may label a .tar.gz with Content-Encoding: gzip.
        while block := response.raw.read1(_BLOCK_SIZE, decode_content=False):
            size += len(block)
            if max(size, expected_size or 0) > request.max_bytes:
                raise DownloadError(
                    f"{request.url}: the response exceeds the limit of {request.max_bytes / 2**20:g} MiB. "
                    "Download and unpack it by other means, and give its path."
                )
            if time.monotonic() - start_time > request.read_timeout + size / MIN_BYTES_PER_SECOND:
                raise _TransientError(f"the transfer was slower than {MIN_BYTES_PER_SECOND} bytes per second")
            file.write(block)
            progress_bar.update(len(block))
            if callback and expected_size:
                callback(f"downloading {request.label}", size / expected_size)
