"""Retries, timeouts, redirects and TLS."""

import io
import shutil
import ssl
import subprocess
import sys

import pytest

import pdfreweight as pr
from download_inputs import read_files
from mock_server import HTML_PAGE, MockServer, Response, build_html_response, build_redirect, run_server
from pdfreweight.downloads import records, sets, transfer


def test_default_urls_use_https():
    assert (
        transfer.build_url(sets.DEFAULT_SOURCE, "CT18NNLO.tar.gz")
        == "https://lhapdfsets.web.cern.ch/lhapdfsets/current/CT18NNLO.tar.gz"
    )
    assert transfer.build_url(records.DEFAULT_SOURCE, "record/ins1") == "https://www.hepdata.net/record/ins1"


@pytest.mark.parametrize("source", ["", "/sets", "file:///sets", "http://", "http://[", "http://127.0.0.1:x"])
def test_invalid_source_is_rejected(source):
    with pytest.raises(pr.InputError, match="is not a base URL"):
        transfer.build_url(source, "Toy.tar.gz")


@pytest.mark.parametrize(
    ("build_response", "message", "request_count"),
    [
        (lambda body: build_html_response(404), "HTTP status 404. Check that the source has a set named", 1),
        (lambda body: build_html_response(), "an HTML page", 1),
        (lambda body: Response(HTML_PAGE), "not a complete .tar.gz archive", 1),
        (lambda body: Response(), "not a complete .tar.gz archive", 1),
        (lambda body: build_html_response(503), "HTTP status 503, in the last of 4 attempts", 4),
        (lambda body: Response(body[:99], headers={"Content-Length": len(body)}), "was truncated", 4),
        (lambda body: Response(body[:-4], headers={"Content-Length": None}), "not a complete .tar.gz", 1),
        (lambda body: Response(body[:-8] + bytes(8)), "CRC check failed", 1),
        (lambda body: Response(body, headers={"Content-Length": 2**40}), "exceeds the limit of 4096 MiB", 1),
        (lambda body: build_redirect("/Toy.tar.gz"), "Exceeded 10 redirects", 11),
    ],
)
def test_invalid_response_installs_nothing(
    empty_server, toy_archive, command, tmp_path, build_response, message, request_count
):
    empty_server.routes["/Toy.tar.gz"] = [build_response(toy_archive)]
    assert message in command("download", "Toy", "--source", empty_server.url, "--out", "sets", status=2)
    assert len(empty_server.requested_paths) == request_count
    assert not any((tmp_path / "sets").iterdir())


@pytest.mark.parametrize("delay", [{"stall_offset": 50}, {"byte_interval": 0.005}])
def test_slow_response_times_out(empty_server, toy_archive, monkeypatch, delay):
    monkeypatch.setattr(sets, "READ_TIMEOUT", 0.1)
    empty_server.routes["/Toy.tar.gz"] = [Response(toy_archive, **delay)]
    with pytest.raises(pr.DownloadError, match="(timed out|slower than 1000 .*), in the last of 4 attempts"):
        pr.download("Toy", source=empty_server.url)


def test_size_limit_applies_without_content_length(empty_server, toy_archive, monkeypatch):
    monkeypatch.setattr(sets, "MAX_ARCHIVE_BYTES", len(toy_archive) - 1)
    empty_server.routes["/Toy.tar.gz"] = [Response(toy_archive, headers={"Content-Length": None})]
    with pytest.raises(pr.DownloadError, match="exceeds the limit"):
        pr.download("Toy", source=empty_server.url)


def test_transient_failures_are_retried(empty_server, toy_archive, toy_files, monkeypatch):
    delays = []
    monkeypatch.setattr(transfer, "RETRY_DELAYS", (1, 2, 4))
    monkeypatch.setattr(transfer.time, "sleep", delays.append)
    empty_server.routes["/Toy.tar.gz"][:0] = [
        Response(status=429, headers={"Retry-After": 86400}),
        Response(toy_archive[:99], headers={"Content-Length": len(toy_archive)}),
    ]
    assert read_files(pr.download("Toy", source=empty_server.url)) == toy_files
    assert delays == [60, 2]


def test_redirect_is_followed_without_reading_its_body(empty_server, toy_archive, toy_files):
    empty_server.routes = {
        "/old/Toy.tar.gz": [Response(b"body", 302, {"Location": "/new"}, stall_offset=1)],
        "/new": [Response(toy_archive, headers={"Content-Encoding": "gzip", "Content-Length": None})],
    }
    assert read_files(pr.download("Toy", source=f"{empty_server.url}/old/")) == toy_files


def test_https_verifies_certificate_and_rejects_downgrade(empty_server, toy_archive, tmp_path, monkeypatch):
    if not shutil.which("openssl"):
        pytest.skip("the program openssl is not installed")
    subprocess.run(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=mock "
        "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem",
        shell=True,
        check=True,
        capture_output=True,
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("certificate.pem", "key.pem")
    with run_server(MockServer(tls_context=context)) as tls_server:
        with pytest.raises(pr.DownloadError, match="TLS handshake failed .*certificate verify failed"):
            pr.download("Toy", source=tls_server.url)
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "certificate.pem"))
        downgrade = build_redirect(f"{empty_server.url}/Toy.tar.gz")
        tls_server.routes["/Toy.tar.gz"] = [downgrade, Response(toy_archive)]
        with pytest.raises(pr.DownloadError, match="which is not HTTPS"):
            pr.download("Toy", source=tls_server.url)
        assert not empty_server.requested_paths
        assert (pr.download("Toy", source=tls_server.url) / "Toy.info").is_file()


def test_progress_goes_to_terminal_or_callback(empty_server, toy_archive, monkeypatch):
    terminal, updates = io.StringIO(), []
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    pr.download("Toy", source=empty_server.url, out="first")
    assert "Toy:   0%|" in terminal.getvalue()
    pr.set_progress(lambda *update: updates.append(update))
    try:
        pr.download("Toy", source=empty_server.url, out="second")
    finally:
        pr.set_progress(None)
    assert ("downloading Toy", 1.0) in updates


def test_http_library_is_imported_only_for_a_transfer():
    code = (
        "import sys, pdfreweight as pr, pdfreweight.cli.download, pdfreweight.downloads.records\n"
        "pr.download, pr.run_analysis\n"
        "assert not {'requests', 'urllib3', 'tqdm'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
