"""Where C++, C and Fortran projects find the library that the package carries."""

from pathlib import Path

from pdfreweight import _core


def get_cmake_directory() -> Path:
    """The value for CMake's `pdfreweight_DIR`."""
    # In an editable install, the built files are beside the extension and not beside this file.
    return Path(_core.__file__).parent / "lib" / "cmake" / "pdfreweight"
