from guide_inputs import DIJET_CASE, link_files, prepare_asymmetry_inputs


def prepare_page():
    link_files({path.name: path for path in DIJET_CASE.glob("original/*.yaml")})
    prepare_asymmetry_inputs()
