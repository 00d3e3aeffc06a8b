from pathlib import Path

from guide_inputs import ATLAS_W_CASE, link_files, prepare_asymmetry_inputs, read_case_table

from conftest import require_library


def prepare_page(lhapdf):
    require_library("PineAPPL")
    from theory.grid_toys import write_grid

    read_case_table(ATLAS_W_CASE).to_csv("w.csv", index=False)
    link_files(
        {
            "wp.pineappl.lz4": ATLAS_W_CASE / "original/ATLAS_WP_7TEV.pineappl.lz4",
            "wm.pineappl.lz4": ATLAS_W_CASE / "original/ATLAS_WM_7TEV.pineappl.lz4",
            "ttbar.root": "grids/appl-tevatron-ttbar/ttbar-xsectot-teva.root",
        }
    )
    prepare_asymmetry_inputs()
    write_grid(Path("ppb.lz4"), [2212, 1000822080])
    write_grid(Path("pp.lz4"), [2212, 2212])
