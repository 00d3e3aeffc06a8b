"""The identifiers that NNPDF's metadata give for a data set."""

from pdfreweight.errors import InputError
from pdfreweight.formats.nnpdf.nodes import Node, get_required_field
from pdfreweight.formats.nnpdf.package import PREFIX, find_in_package
from pdfreweight.formats.yaml_file import read_yaml
from pdfreweight.model.identity import Identity, find_identifiers


def build_identity(metadata: Node, name: str) -> Identity:
    """`name` is SET_OBSERVABLE."""
    entries = [metadata.get(key) for key in ("iNSPIRE", "arXiv", "hepdata")]
    urls = " ".join(str(entry.get("url")) for entry in entries if isinstance(entry, dict))
    return (f"{PREFIX}{name.upper()}", *find_identifiers(urls))


def read_package_identities(name: str) -> tuple[Identity, ...]:
    """Of the observable SET_OBSERVABLE, or of all observables of SET."""
    path, observables = find_in_package(name, ())
    metadata = read_yaml(path)
    entries = get_required_field(metadata, "implemented_observables", list, path)
    names = [entry["observable_name"].upper() for entry in entries]
    if observables and observables[0] not in names:
        raise InputError(
            f"{PREFIX}{path.parent.name} has no observable {observables[0]!r}; choose from {', '.join(names)}"
        )
    return tuple(
        build_identity(metadata, f"{path.parent.name}_{observable}") for observable in observables or names
    )
