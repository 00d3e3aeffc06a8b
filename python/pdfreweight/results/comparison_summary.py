"""The short text of a comparison."""

from collections.abc import Mapping

from pdfreweight._text import format_count
from pdfreweight.results.result import Result
from pdfreweight.results.summary import Summary


def build_comparison_summary(results: Mapping[str, Result], set_labels: Mapping[str, str]) -> Summary:
    """A row for each run and for each distinct tolerance of a set. Both arguments map the names of runs."""
    rows = [(name, _describe_fit(result)) for name, result in results.items()]
    priors: dict[tuple[str, str], list[str]] = {}
    for name, result in results.items():
        priors.setdefault((set_labels[name], result.prior._format_tolerance_row()[1]), []).append(name)
    for (set_label, description), names in priors.items():
        is_unique = sum(label == set_label for label, _ in priors) == 1
        rows.append(("tolerance", f"{set_label if is_unique else ', '.join(names)}: {description}"))
    for name, result in results.items():
        if reasons := result.verdict.reasons:
            remainder = f" (and {format_count(len(reasons) - 1, 'further reason')})" * (len(reasons) > 1)
            rows.append((result.verdict.trust, f"{name}: {reasons[0]}{remainder}"))
    return Summary(f"Comparison of {format_count(len(results), 'run')}", rows, None)


def _describe_fit(result: Result) -> str:
    chi2 = f"chi2 {result.chi2_before:.1f} -> {result.chi2_after:.1f}"
    p_value = result.verdict.chi2_p_value
    parts = [f"{chi2} for {format_count(result.n_data, 'point')}", f"penalty {result.penalty:.1f}"]
    return ", ".join([*parts, *([] if p_value is None else [f"p = {p_value:.2g}"]), result.verdict.trust])
