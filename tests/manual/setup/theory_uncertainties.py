from pathlib import Path

from w_production import create_w_inputs


def prepare_page(cases):
    create_w_inputs(cases, "w_plus", charge=1)
    create_w_inputs(cases, "w_minus", charge=-1)
    Path("total.csv").write_text("value,uncorrelated\n577,10\n")
    lines = (
        (cases / "atlas-w-7tev-2011-pineappl_CT14nlo/predictions.csv").read_text().splitlines(keepends=True)
    )
    Path("total_predictions.csv").write_text("".join(lines[:2]))
