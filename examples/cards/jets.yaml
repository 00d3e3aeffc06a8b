# CMS inclusive jets at 7 TeV (arXiv:1212.6660): Figures 9 and 10 of arXiv:1402.6623, with CT14 for CTEQ6.6.
method: reweight
pdf: CT14nlo
replicas: 10000
report: true
out: ../../build/examples/jets
datasets:
  - label: CMS inclusive jets 7 TeV
    reference: arXiv:1212.6660
    allow_fitted: true  # CT14, unlike CTEQ6.6, already contains these data
    data: ../../../shared/data/cases/cms-inclusive-jets-7tev_CT14nlo/data.csv
    bins: ../../../shared/data/cases/cms-inclusive-jets-7tev_CT14nlo/bins.csv
    theory: ../../../shared/data/cases/cms-inclusive-jets-7tev_CT14nlo/predictions.csv
    axis_label:
      value: $d^2\sigma / dp_T dy$ [pb/GeV]
      pt: $p_T$ [GeV]
      y: $|y|$
