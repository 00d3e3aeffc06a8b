from guide_inputs import prepare_epump_inputs


def prepare_page(real_sets):
    prepare_epump_inputs(real_sets)
