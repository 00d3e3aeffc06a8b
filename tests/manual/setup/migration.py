from pathlib import Path

from guide_inputs import prepare_epump_inputs, prepare_xfitter_inputs


def prepare_page(real_sets):
    prepare_xfitter_inputs()
    prepare_epump_inputs(real_sets)
    Path("wz.in").write_text(Path("peers/epump_atl7zw/et1_T100.in").read_text())
