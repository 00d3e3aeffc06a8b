# Neutrino DIS pseudodata of the Forward Physics Facility on PDF4LHC21, with statistical uncertainties only.
# The scenario FPF reproduces the uncertainties of the set published with arXiv:2309.09581.
pdf: PDF4LHC21_40_pdfas  # its tolerance, 10, comes from the catalogue
q: 100
flavour: [u-ubar, d-dbar, g, ubar, dbar, s+sbar]
set_legend: PDF4LHC21
report: true
out: ../../build/examples/fpf
datasets:
  - label: FPF neutrino DIS
    data: ../../../shared/data/cases/fpf-neutrino-dis_PDF4LHC21/data.csv
    bins: ../../../shared/data/cases/fpf-neutrino-dis_PDF4LHC21/bins.csv
    theory: ../../../shared/data/cases/fpf-neutrino-dis_PDF4LHC21/predictions.csv
    axis_label:
      value: $d^2\sigma / dx\,dQ^2$ [pb/GeV$^2$]
scenarios:
  AdvSND: {cuts: detector == 'AdvSND'}
  FLArE10: {cuts: detector == 'FLArE10'}
  FASERnu2: {cuts: detector == 'FASERv2'}
  FPF: {}
