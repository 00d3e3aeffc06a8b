from w_production import create_w_inputs


def prepare_page(cases):
    create_w_inputs(cases)
