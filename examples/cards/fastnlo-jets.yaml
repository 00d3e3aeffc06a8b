# From a plain table and a fastNLO table to a written set and a report: four bins of CMS inclusive jets at 7 TeV.
method: profile
pdf: CT14nlo
report: true
out: ../../build/examples/fastnlo-jets
datasets:
  - label: CMS inclusive jets 7 TeV
    data: fastnlo-jets.csv
    theory: ../../../shared/data/grids/fnlo-cms-jets/fnl1014_I902309_2-2.tab.gz
    corrections: "on" # the table's non-perturbative factors
