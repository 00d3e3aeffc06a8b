# The CMS pPb/pp ratio of dijets (arXiv:1805.04736) on EPPS21: Figures 10 and 11 of arXiv:1903.09832, which
# have EPPS16. EPPS21 already contains these data, so this shows the method and is no physics result.
pdf: EPPS21nlo_CT18Anlo_Pb208
# A stand-in, which distorts the modification factors. Delete the line if EPPS21's own CT18ANLO is installed.
proton_set: CT14nlo
baseline: fixed  # as in the paper
approx: quadratic
q: 1.3
report: true
out: ../../build/examples/ppb
datasets:
  - label: CMS pPb/pp dijets
    reference: arXiv:1805.04736
    allow_fitted: true
    data:
      - ../../../shared/data/cases/cms-dijets-ppb-ratio-5tev_EPPS21/original/RSIG_1a.yaml
      - ../../../shared/data/cases/cms-dijets-ppb-ratio-5tev_EPPS21/original/RSIG_1b.yaml
      - ../../../shared/data/cases/cms-dijets-ppb-ratio-5tev_EPPS21/original/RSIG_1c.yaml
      - ../../../shared/data/cases/cms-dijets-ppb-ratio-5tev_EPPS21/original/RSIG_1d.yaml
      - ../../../shared/data/cases/cms-dijets-ppb-ratio-5tev_EPPS21/original/RSIG_1e.yaml
    systematics: uncorrelated  # no correlations are published
    theory: ../../../shared/data/cases/cms-dijets-ppb-ratio-5tev_EPPS21/predictions.csv
