from conftest import require_library


def prepare_page():
    require_library("yadism")
