# CMS dijets in pp at 5.02 TeV (arXiv:1805.04736) on CT14 NLO: Figures 3 and 4 of arXiv:1903.09832.
pdf: CT14nlo
approx: quadratic
scan_tolerance: [10, 100]
q: 100
report: true
out: ../../build/examples/dijets
datasets:
  - label: CMS pp dijets
    reference: arXiv:1805.04736
    data:
      - ../../../shared/data/cases/cms-dijets-pp-5tev_CT14nlo/original/SIG_pp_a.yaml
      - ../../../shared/data/cases/cms-dijets-pp-5tev_CT14nlo/original/SIG_pp_b.yaml
      - ../../../shared/data/cases/cms-dijets-pp-5tev_CT14nlo/original/SIG_pp_c.yaml
      - ../../../shared/data/cases/cms-dijets-pp-5tev_CT14nlo/original/SIG_pp_d.yaml
      - ../../../shared/data/cases/cms-dijets-pp-5tev_CT14nlo/original/SIG_pp_e.yaml
    systematics: uncorrelated  # no correlations are published
    theory: ../../../shared/data/cases/cms-dijets-pp-5tev_CT14nlo/predictions.csv
