"""From options with several sets or with scenarios to the options of each run."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from pdfreweight._text import suggest_name
from pdfreweight.errors import Error, InputError
from pdfreweight.options.declaration import OptionField, get_options, normalise_keys
from pdfreweight.options.figures import FigureOptions
from pdfreweight.options.limits import MAX_RUN_COUNT
from pdfreweight.pipeline.option_groups import PSEUDODATA, DatasetConfig, PseudodataOptions
from pdfreweight.pipeline.set_values import (
    SetValue,
    get_set_name,
    list_shared_values,
    select_set_value,
    to_list,
)

MAX_SCENARIO_NAME_LENGTH = 80

# They apply to the comparison as a whole.
COMMON_OPTIONS = frozenset({"out", "overwrite", "threads", "report", *get_options(FigureOptions)})
# Their values are for the members of one set, which the files do not identify.
_MEMBER_OPTIONS = "tolerances", "member_delta_chi2", "scan_observable", "other_theory", "pds"
_ENTRY_LISTS = "datasets", "observables"

type Values = dict[str, Any]


class RunOptions(NamedTuple):
    values: Values  # the keywords of `RunConfig`
    set_name: str | None
    scenario: str | None
    shared_theories: tuple[tuple[str, int], ...]  # the list and index of predictions that name no set


def expand_runs(values: Values, fields: Mapping[str, OptionField]) -> list[RunOptions]:
    """One run for each set and scenario. `fields` are the top-level options of all fitting methods."""
    base = {key: value for key, value in values.items() if key != "scenarios"}
    scenarios = _parse_scenarios(values.get("scenarios"))
    sources = {name: _list_sets(changes.get("pdf", base.get("pdf"))) for name, changes in scenarios.items()}
    set_names = [*dict.fromkeys(name for group in sources.values() for name in group)]
    if (run_count := sum(len(group) or 1 for group in sources.values())) > MAX_RUN_COUNT:
        raise InputError(f"the sets and scenarios make {run_count} runs; the limit is {MAX_RUN_COUNT}")
    all_fields, runs = {**get_options(DatasetConfig), **fields}, []
    for set_name in (*set_names, None):
        for scenario, changes in scenarios.items():
            if set_name not in (sources[scenario] or [None]):
                continue
            run_values = _select_values(base, all_fields, set_name, set_names)
            with locate_run_errors(None, scenario):
                changes = _select_values(changes, all_fields, set_name, set_names)
                run_values = _apply_scenario(run_values, changes, fields)
            if set_name is not None:
                run_values["pdf"] = sources[scenario][set_name]
            shared_theories = _check_member_options(run_values) if len(set_names) > 1 else ()
            runs.append(RunOptions(_unwrap_values(run_values), set_name, scenario, shared_theories))
    return runs


def copy_values(value: Any) -> Any:
    """Copies the nested containers, so that the caller's later changes do not reach an immutable config."""
    if isinstance(value, Mapping):
        return {key: copy_values(item) for key, item in value.items()}
    return type(value)(map(copy_values, value)) if type(value) in (list, tuple) else value


@contextmanager
def locate_run_errors(set_name: str | None, scenario: str | None) -> Iterator[None]:
    try:
        yield
    except Error as error:
        parts = [f"set {set_name}"] * bool(set_name) + [f"scenario {scenario!r}"] * bool(scenario)
        if not parts:
            raise
        raise type(error)(f"{', '.join(parts)}: {error}") from None


def describe_shared_value(subject: str) -> str:
    return (
        f"{subject} is for the members of one set, but there are several sets; give it for each set by "
        "name, as SET=VALUE or, in a card, as {SET: VALUE}"
    )


def _parse_scenarios(scenarios: Any) -> dict[str | None, Values]:
    if scenarios is None:
        return {None: {}}
    if not isinstance(scenarios, Mapping) or not scenarios:
        raise InputError("`scenarios` must map each name to its options, such as 'tight: {delta_chi2: 10}'")
    parsed: dict[str | None, Values] = {}
    for key, changes in scenarios.items():
        if not (name := str(key)).strip() or len(name) > MAX_SCENARIO_NAME_LENGTH or not name.isprintable():
            raise InputError(
                f"the scenario name {name!r:.100} must have 1 to {MAX_SCENARIO_NAME_LENGTH} printable "
                "characters"
            )
        with locate_run_errors(None, name):
            if changes not in (None, "") and not isinstance(changes, Mapping):
                raise InputError("expected keys with values, or {} for no change")
            parsed[name] = normalise_keys(changes or {})
            for option in sorted(parsed[name].keys() & {*COMMON_OPTIONS, "scenarios"}):
                raise InputError(f"`{option}` applies to all scenarios; move it to the top level")
    return parsed


def _list_sets(value: Any) -> dict[str, Any]:
    """Maps the name of each set to its source."""
    sources: dict[str, Any] = {}
    if isinstance(value, (list, tuple)) and not value:
        raise InputError("`pdf` needs a value or a list of values")
    for source in to_list(value):
        if (name := get_set_name(source)) in sources:
            raise InputError(f"`pdf` has two sets with the name {name}; remove or rename one of them")
        sources[name] = source
    return sources


def _select_values(
    values: Mapping[str, Any],
    fields: Mapping[str, OptionField],
    set_name: str | None,
    set_names: Collection[str],
) -> Values:
    """Omits the options that have values only for other sets."""
    selected = {}
    for key, value in normalise_keys(values).items():
        if key in _ENTRY_LISTS and isinstance(value, (list, tuple)):
            entries = (entry.to_dict() if hasattr(entry, "to_dict") else entry for entry in value)
            selected[key] = [
                _select_values(entry, fields, set_name, set_names) if isinstance(entry, Mapping) else entry
                for entry in entries
            ]
        elif value is None or key in (*COMMON_OPTIONS, *_ENTRY_LISTS, "pdf"):
            selected[key] = value
        elif key not in fields and key != "method":
            selected[key] = value  # for the constructor to accept or reject
        elif (item := select_set_value(key, value, fields.get(key), set_name, set_names)) is not None:
            selected[key] = item
    return selected


def _apply_scenario(base: Values, changes: Values, fields: Mapping[str, OptionField]) -> Values:
    dataset_keys = changes.keys() & get_options(DatasetConfig).keys() - fields.keys()
    values = base | {key: value for key, value in changes.items() if key not in dataset_keys}
    if not dataset_keys and "datasets" not in changes:
        return values
    datasets = to_list(base.get("datasets"))
    if not all(isinstance(dataset, dict) for dataset in datasets):
        raise InputError("each of `datasets` must have keys with values, such as 'data: FILE'")
    if "datasets" in changes:
        pairs = [_find_dataset(datasets, entry) for entry in to_list(changes["datasets"])]
    else:
        pairs = [(dataset, {}) for dataset in datasets]
    is_simulated = [to_list((dataset | own).get("data")) == [PSEUDODATA] for dataset, own in pairs]
    values["datasets"] = []
    for (dataset, own_changes), is_pseudodata in zip(pairs, is_simulated, strict=True):
        ignored_keys = get_options(PseudodataOptions) if any(is_simulated) and not is_pseudodata else ()
        common_changes = {key: changes[key] for key in dataset_keys if key not in ignored_keys}
        values["datasets"].append(_merge_dataset(_merge_dataset(dataset, common_changes), own_changes))
    return values


def _find_dataset(datasets: list[Values], entry: Any) -> tuple[Values, Values]:
    """The data set that a scenario's `entry` selects by its label, and the changes to it."""
    changes = entry if isinstance(entry, dict) else {"label": entry}
    labels = [str(dataset["label"]) for dataset in datasets if "label" in dataset]
    matches = [dataset for dataset in datasets if "label" in changes.keys() & dataset.keys()]
    matches = [dataset for dataset in matches if str(dataset["label"]) == str(changes["label"])]
    if len(matches) == 1:
        return matches[0], changes
    if matches:
        raise InputError(f"{len(matches)} data sets have the label {changes['label']!r}; make them distinct")
    if "data" in changes:
        return {}, changes
    label = str(changes.get("label", ""))
    remedy = suggest_name(label, labels) if labels else "give each data set a `label`"
    raise InputError(f"no data set has the label {label!r:.80}; {remedy}")


def _merge_dataset(dataset: Values, changes: Values) -> Values:
    """`cuts` accumulate, and every other option is replaced."""
    cuts = [cut for values in (dataset, changes) for cut in to_list(_unwrap_values(values).get("cuts"))]
    return dataset | changes | ({"cuts": cuts} if cuts else {})


def _check_member_options(values: Values) -> tuple[tuple[str, int], ...]:
    """Returns the entries and quantities with shared predictions, which only their files can validate."""
    entries = {
        (key, index): entry
        for key in _ENTRY_LISTS
        for index, entry in enumerate(to_list(values.get(key)))
        if isinstance(entry, dict)
    }
    for options in (values, *entries.values()):
        for key in _MEMBER_OPTIONS:
            if list_shared_values(options.get(key)):
                raise InputError(describe_shared_value(f"`{key}`"))
    theories = [key for key, entry in entries.items() if list_shared_values(entry.get("theory"))]
    quantity_count = len(list_shared_values(values.get("quantity")))
    return (*theories, *(("quantity", index) for index in range(quantity_count)))


def _unwrap_values(values: Values) -> Values:
    unwrapped = {key: value.value if isinstance(value, SetValue) else value for key, value in values.items()}
    for key in _ENTRY_LISTS:
        if isinstance(entries := unwrapped.get(key), list):
            unwrapped[key] = [
                _unwrap_values(entry) if isinstance(entry, dict) else entry for entry in entries
            ]
    return unwrapped
