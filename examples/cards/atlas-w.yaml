# ATLAS W+ and W- at 7 TeV (arXiv:1612.03016) on four sets, from interpolation grids that are read once.
# The grids are NLO, which does not describe these data, and PDF4LHC21 already contains the measurement.
# So this shows the workflow and is no physics result.
pdf: [CT18NNLO, MMHT2014nlo68cl, PDF4LHC21_40_pdfas, NNPDF30_nlo_as_0118]
delta_chi2: {MMHT2014nlo68cl: 10}  # roughly the mean of its dynamic tolerances; the other sets have their own
quantity:
  - rs(x=0.023, Q2=1.9)
  - (s+sbar)(x=0.023, Q=100)
  - (d/u)(x=0.1, Q=100)
set_legend: [CT18, MMHT2014, PDF4LHC21, NNPDF3.0]
report: true
out: ../../build/examples/atlas-w
datasets:
  - label: ATLAS W 7 TeV
    data: ../../../shared/data/cases/atlas-w-7tev-2011-pineappl_CT14nlo/data.csv
    bins: ../../../shared/data/cases/atlas-w-7tev-2011-pineappl_CT14nlo/bins.csv
    theory:
      - ../../../shared/data/cases/atlas-w-7tev-2011-pineappl_CT14nlo/original/ATLAS_WP_7TEV.pineappl.lz4
      - ../../../shared/data/cases/atlas-w-7tev-2011-pineappl_CT14nlo/original/ATLAS_WM_7TEV.pineappl.lz4
    orders: nlo
    reference: arXiv:1612.03016
    allow_fitted: {PDF4LHC21_40_pdfas: true}  # without it, data that a fit contains are rejected
    axis_label:
      bin: $|\eta_\ell|$
      value: $d\sigma / d|\eta_\ell|$ [pb]
