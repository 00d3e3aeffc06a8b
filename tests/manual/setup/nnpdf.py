from guide_inputs import ATLAS_W_CASE, link_files

from conftest import require_library


def prepare_page():
    require_library("nnpdf_data")
    link_files({"w_predictions.csv": ATLAS_W_CASE / "predictions.csv"})
