# Combined HERA cross sections (arXiv:1506.06042) with Q2 > 10 GeV^2 on CT18 NNLO, from a table of predictions.
# CT18 already contains these data, so this shows the figures of DIS data and is no physics result.
pdf: CT18NNLO
report: true
out: ../../build/examples/hera
datasets:
  - label: HERA I+II
    data: ../../../shared/data/cases/hera-dis_CT18NNLO/data.csv
    bins: ../../../shared/data/cases/hera-dis_CT18NNLO/bins.csv
    theory: ../../../shared/data/cases/hera-dis_CT18NNLO/predictions.csv
    reference: arXiv:1506.06042
    allow_fitted: true
    axis_label:
      value: $\sigma_r$
