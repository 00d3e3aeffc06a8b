from guide_inputs import link_files


def prepare_page():
    link_files(
        {
            "jets.root": "grids/appl-atlas-jets/atlas-incljets-R06-eta7.root",
            "wplus.root": "grids/appl-lhcb-wplus/LHCb-arXiv-1204.1620-Wplus_eta4.root",
            "tevatron-ttbar.root": "grids/appl-tevatron-ttbar/ttbar-xsectot-teva.root",
        }
    )
