from guide_inputs import prepare_xfitter_inputs


def prepare_page():
    prepare_xfitter_inputs()
