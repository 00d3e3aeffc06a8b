"""The names that `import pdfreweight` offers."""

import inspect

import pytest

import pdfreweight as pr


@pytest.mark.parametrize("name", [name for name in pr.__all__ if name != "plots"])
def test_public_name_is_documented_and_has_a_signature(name):
    """Notebooks evaluate annotations for their help, so the annotated types must be imported."""
    value = getattr(pr, name)
    assert value.__doc__
    members = vars(value).values() if inspect.isclass(value) or inspect.ismodule(value) else [value]
    for member in members:
        if (
            inspect.isfunction(member)
            and member.__module__.startswith("pdfreweight")
            and member.__name__[0] != "_"
        ):
            assert "return" in inspect.get_annotations(member)
