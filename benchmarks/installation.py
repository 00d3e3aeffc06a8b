"""The command as a wheel installs it."""

import atexit
import compileall
import shutil
import sysconfig
import tempfile
import venv
from functools import cache
from pathlib import Path

import pdfreweight as pr


@cache
def install_command() -> Path:
    """Return the path of `pdfreweight` in a temporary environment, beside its `python`.

    A development environment runs import hooks at start-up, and an editable package has no bytecode.
    """
    root = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, root)
    venv.create(root, symlinks=True)
    packages = Path(sysconfig.get_path("platlib", "venv", {"platbase": str(root)}))
    # A directory that a .pth file names is searched for modules, but not for further .pth files.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("platlib"))
    for directory in pr.__path__:
        shutil.copytree(directory, packages / "pdfreweight", dirs_exist_ok=True)
    compileall.compile_dir(packages, quiet=1)
    program = root / "bin/pdfreweight"
    program.write_text(f"#!{root}/bin/python -E\nfrom pdfreweight.cli import run\nrun()\n")
    program.chmod(0o755)
    return program
