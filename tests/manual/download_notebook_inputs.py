"""Download the inputs of the manual's notebook from a mock server of the reference data in `sys.argv[1]`."""

import sys

import pdfreweight as pr
from mock_server import serve_reference_data

if __name__ == "__main__":
    with serve_reference_data(sys.argv[1]) as server:
        for name in ("CT14nlo", "hepdata:ins1502620"):
            pr.download(name, source=server.url)
