"""pdfreweight download"""

import shlex
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from pdfreweight._text import sanitize_text
from pdfreweight.errors import InputError
from pdfreweight.model.record_store import has_record_prefix


def add_arguments(parser: ArgumentParser, command: str) -> None:
    parser.add_argument(
        "name",
        metavar="SET|hepdata:insN",
        help="a PDF set, such as CT18NNLO, or a record, such as hepdata:ins1502620 or hepdata:ins1502620v1",
    )
    parser.add_argument("--source", metavar="URL", help="the base URL that replaces the default server")
    parser.add_argument(
        "--out", metavar="DIR", help="the directory to install in (default: one in which the name is found)"
    )


def run_command(arguments: Namespace) -> None:
    from pdfreweight.downloads import install_item

    name, path, is_new = install_item(arguments.name, arguments.source, arguments.out)
    print(
        sanitize_text(f"Installed {name} as {path}" if is_new else f"{name} is already installed as {path}")
    )
    if not has_record_prefix(name):
        _print_search_path_hint(path)
    elif arguments.out is not None:
        print("Give this path to --data, since only the default directory is searched by name.")


def _print_search_path_hint(set_directory: Path) -> None:
    from pdfreweight.downloads.sets import list_lhapdf_directories
    from pdfreweight.model.set_loading import find_set

    if set_directory.parent.resolve() in (path.resolve() for path in list_lhapdf_directories()):
        return
    subject = "To use it by name"
    with suppress(InputError):
        if find_set(set_directory.name).parent.samefile(set_directory):
            subject = "pdfreweight finds it by name. For LHAPDF to find it too"
    assignment = f"LHAPDF_DATA_PATH={shlex.quote(str(set_directory.parent))}:$LHAPDF_DATA_PATH"
    print(sanitize_text(f"{subject}, run: export {assignment}"))
