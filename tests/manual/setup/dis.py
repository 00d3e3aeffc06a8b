from pathlib import Path

from conftest import require_library


def prepare_page():
    require_library("yadism")
    require_library("nnpdf_data")
    Path("ratio.csv").write_text("x,Q2,value,stat\n0.01,50,0.99,0.01\n0.1,200,0.94,0.01\n")
