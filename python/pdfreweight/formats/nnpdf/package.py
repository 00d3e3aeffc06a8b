"""Finding a data set by name in the nnpdf-data package."""

from importlib.util import find_spec
from pathlib import Path

from pdfreweight._text import find_similar_names
from pdfreweight.errors import InputError
from pdfreweight.formats.yaml_file import read_yaml

PREFIX = "nnpdf:"


def find_package_directory() -> Path:
    spec = find_spec("nnpdf_data")  # importing it would load pandas
    if spec is None or spec.origin is None:
        raise InputError(
            "nnpdf:NAME needs nnpdf-data; run pip install '.[nnpdf]' in the checkout of pdfreweight"
        )
    return Path(spec.origin).parent / "commondata"


def find_in_package(name: str, tables: tuple[str, ...]) -> tuple[Path, tuple[str, ...]]:
    """The metadata path and the observable names for a `name` of the form SET or SET_OBSERVABLE."""
    root = find_package_directory()
    metadata_paths = {path.parent.name.upper(): path for path in root.glob("*/metadata.yaml")}
    set_name, _, observable = name.upper().rpartition("_")
    if set_name in metadata_paths and name.upper() not in metadata_paths:
        if any(table.upper() != observable for table in tables):
            raise InputError(
                f"{PREFIX}{name} names its observable. Omit `table`, or give {PREFIX}{set_name}."
            )
        return metadata_paths[set_name], (observable,)
    if name.upper() in metadata_paths:
        return metadata_paths[name.upper()], tables

    renamed_sets = read_yaml(root / "dataset_names.yml") if (root / "dataset_names.yml").is_file() else {}
    if replacement := renamed_sets.get(name):
        replacement = replacement if isinstance(replacement, dict) else {"dataset": replacement}
        variant = f" with `variant={replacement['variant']}`" if "variant" in replacement else ""
        raise InputError(f"{PREFIX}{name} is an old name. Give {PREFIX}{replacement['dataset']}{variant}.")
    similar_names = [known_name for known_name in sorted(metadata_paths) if name.upper() in known_name][:8]
    similar_names = similar_names or find_similar_names(name, metadata_paths, max_count=5)
    remedy = (
        f"Close names: {', '.join(similar_names)}"
        if similar_names
        else f"The names are the directories in {root}"
    )
    raise InputError(f"nnpdf-data has no data set {name!r}. {remedy}")
