from guide_inputs import link_files


def prepare_page():
    link_files(
        {
            "jets.tab.gz": "grids/fnlo-cms-jets/fnl1014_I902309_2-2.tab.gz",
            "trijets.tab": "grids/fnlo-h1-trijets/fnh5003kt_I1301218.tab",
        }
    )
