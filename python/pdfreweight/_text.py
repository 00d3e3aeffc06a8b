"""Fragments of messages that several packages use."""

from collections.abc import Iterable


def sanitize_text(text: str) -> str:
    """Replace control characters, so that a name from a user's file cannot emit terminal escape sequences."""
    return "".join(character if character.isprintable() else " " for character in text)


def replace_surrogates(text: str) -> str:
    """Make a file name that is not UTF-8 encodable."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_list(items: Iterable[str], max_count: int = 80) -> str:
    """Join at most `max_count` of `items` on one line, followed by the number of omitted ones."""
    texts = [" ".join(item.split()) for item in items]
    return "; ".join(texts[:max_count]) + f"; and {len(texts) - max_count} more" * (len(texts) > max_count)


def find_similar_names(
    name: str, known_names: Iterable[str], max_count: int = 1, cutoff: float = 0.6
) -> list[str]:
    """The `known_names` whose similarity to `name` is at least `cutoff`, best first and ignoring case."""
    from difflib import get_close_matches

    spellings = {known_name.lower(): known_name for known_name in known_names}
    return [spellings[match] for match in get_close_matches(name.lower(), spellings, max_count, cutoff)]


def suggest_name(name: str, known_names: Iterable[str]) -> str:
    """The remedy in a message about the unknown `name`."""
    names = list(known_names)
    similar = find_similar_names(name, names)
    return f"did you mean {similar[0]!r}?" if similar else f"choose from {', '.join(names) or 'nothing'}"
