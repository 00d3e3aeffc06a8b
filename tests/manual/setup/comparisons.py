from guide_inputs import ATLAS_WZ_CASE, link_files, read_case_table

import pdfreweight as pr


def prepare_page():
    table = read_case_table(ATLAS_WZ_CASE).rename(columns={"low": "x1_low", "high": "x1_high"})
    table = table[table.pop("boson") == "W+"]
    table.loc[:, "value":] *= 1e5  # from pb to the unit of the grid
    table.to_csv("w.csv", index=False)
    link_files(
        {
            "w.root": ATLAS_WZ_CASE / "original/WP-applgrid.root",
            "z.root": ATLAS_WZ_CASE / "original/Z0-applgrid.root",
            "ct14.csv": "predictions.csv",
            "mmht.csv": "predictions_MMHT2014nlo68cl.csv",
        }
    )
    for weight in (1, 2):
        dataset = {"data": "data.csv", "theory": "predictions.csv", "weight": weight}
        pr.run_analysis({"pdf": "CT14nlo", "datasets": [dataset]}).save(f"run{weight}")
