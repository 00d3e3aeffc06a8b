"""A server on loopback that stands in for the LHAPDF and HEPData servers.

`python tests/mock_server.py DATA_DIRECTORY [PORT]` serves the reference data until it is interrupted.
"""

import io
import re
import sys
import threading
import zipfile
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

HTML_PAGE = b"<!DOCTYPE html><html><body>Converter error encountered</body></html>"


@dataclass
class Response:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)  # a value of None removes a default header
    stall_offset: int | None = None  # the body stops at this offset until the server shuts down
    byte_interval: float = 0  # seconds between single bytes of the body


def build_html_response(status=200):
    return Response(HTML_PAGE, status, {"Content-Type": "text/html; charset=utf-8"})


def build_redirect(location):
    return Response(status=302, headers={"Location": location})


def build_attachment(file_name, body):
    return Response(body, headers={"Content-Disposition": f"attachment; filename={file_name}"})


def build_record_zip(tables):
    """`tables` maps the number of a table to its YAML."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        documents = [f"name: Table {number}\ndata_file: Table{number}.yaml\n" for number in sorted(tables)]
        archive.writestr("submission.yaml", "---\n".join(["comment: a mock record\n", *documents]))
        for number, content in tables.items():
            archive.writestr(f"Table{number}.yaml", content)
    return buffer.getvalue()


class RequestHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requested_paths.append(self.path)
        response = self.server.get_response(self.path)
        defaults = {"Content-Type": "application/octet-stream", "Content-Length": len(response.body)}
        with suppress(OSError):  # the client may disconnect
            self.send_response(response.status)
            for name, value in (defaults | response.headers).items():
                if value is not None:
                    self.send_header(name, value)
            self.end_headers()
            self.write_body(response)

    def write_body(self, response):
        if response.byte_interval:
            for byte in response.body:
                self.wfile.write(bytes([byte]))
                if self.server.shutdown_event.wait(response.byte_interval):
                    return
        else:
            self.wfile.write(response.body[: response.stall_offset])
        if response.stall_offset is not None:
            self.server.shutdown_event.wait()

    def log_message(self, *arguments):
        pass


class MockServer(ThreadingHTTPServer):
    """`routes` maps a path to its responses, of which the last repeats. It precedes `data_directory`."""

    def __init__(self, data_directory=None, port=0, tls_context=None):
        super().__init__(("127.0.0.1", port), RequestHandler)
        if tls_context:
            self.socket = tls_context.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls_context else 'http'}://127.0.0.1:{self.server_port}"
        self.data_directory = data_directory
        self.routes, self.requested_paths = {}, []
        self.shutdown_event = threading.Event()

    def get_response(self, path):
        if responses := self.routes.get(path):
            return responses.pop(0) if len(responses) > 1 else responses[0]
        return (self.data_directory and self.get_reference_response(path)) or build_html_response(404)

    def get_reference_response(self, path):
        url = urlsplit(path)
        if re.fullmatch(r"/[\w.+-]+\.tar\.gz", url.path):
            archive = self.data_directory / "pdfsets" / url.path[1:]
            headers = {"Content-Encoding": "gzip"}  # as CERN's Apache labels it
            return Response(archive.read_bytes(), headers=headers) if archive.is_file() else None
        if match := re.fullmatch(r"/record/(ins\d+)", url.path):
            exists = self.read_tables(match[1]) and parse_qs(url.query).get("version", ["1"]) == ["1"]
            return build_redirect(f"/download/submission/{match[1]}/1/original") if exists else None
        if match := re.fullmatch(r"/download/submission/(ins\d+)/1/original", url.path):
            return build_attachment(
                f"HEPData-{match[1]}-v1.zip", build_record_zip(self.read_tables(match[1]))
            )
        return None

    def read_tables(self, identifier):
        """The reference data have only some tables of each record."""
        files = self.data_directory.rglob(f"HEPData-{identifier}-v1-Table_*.yaml")
        return {int(file.stem.rpartition("_")[2]): file.read_bytes() for file in files}


@contextmanager
def run_server(server):
    thread = threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01})
    with server:
        thread.start()
        try:
            yield server
        finally:
            server.shutdown_event.set()
            server.shutdown()
            thread.join()


def serve_reference_data(data_directory):
    return run_server(MockServer(Path(data_directory)))


if __name__ == "__main__":
    with MockServer(Path(sys.argv[1]), *map(int, sys.argv[2:])) as mock_server, suppress(KeyboardInterrupt):
        print(f"Serving; give --source {mock_server.url}", flush=True)
        mock_server.serve_forever()
