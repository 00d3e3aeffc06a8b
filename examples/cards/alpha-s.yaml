# alpha_s with the PDFs, from NLO interpolation grids and the alpha_s members of the set.
# This shows the method and is no measurement: PDF4LHC21 already contains the ATLAS data, their K factors are those
# of one alpha_s, and the jets are at low pT.
method: profile
pdf: PDF4LHC21_40_pdfas
fit_alpha_s: true
report: true
out: ../../build/examples/alpha-s
datasets:
  - label: CMS jets 7 TeV
    data: fastnlo-jets.csv
    theory: ../../../shared/data/grids/fnlo-cms-jets/fnl1014_I902309_2-2.tab.gz
    corrections: "on"
    theory_errors: scales
    axis_label:
      value: $d^2\sigma / dp_T dy$ [pb/GeV]
      pT: $p_T$ [GeV]
      y: $|y|$
  - label: ATLAS W+ 7 TeV
    data: ../../../shared/data/cases/atlas-wz-7tev-2010_CT18NNLO/original/WP_applgrid_nnlo.dat
    theory: ../../../shared/data/cases/atlas-wz-7tev-2010_CT18NNLO/original/WP-applgrid.root
    k_factors: ../../../shared/data/cases/atlas-wz-7tev-2010_CT18NNLO/original/KF-Wp-nnlo2nlo-ew.txt
    theory_scale: 1.0e-5
    theory_errors: scales
    process: Drell-Yan
    allow_fitted: true
    axis_label:
      value: $d\sigma / d|\eta_\ell|$ [pb]
      eta: $|\eta_\ell|$
  - label: ATLAS W- 7 TeV
    data: ../../../shared/data/cases/atlas-wz-7tev-2010_CT18NNLO/original/WM_applgrid_nnlo.dat
    theory: ../../../shared/data/cases/atlas-wz-7tev-2010_CT18NNLO/original/WM-applgrid.root
    k_factors: ../../../shared/data/cases/atlas-wz-7tev-2010_CT18NNLO/original/KF-Wm-nnlo2nlo-ew.txt
    theory_scale: 1.0e-5
    theory_errors: scales
    process: Drell-Yan
    allow_fitted: true
    axis_label:
      value: $d\sigma / d|\eta_\ell|$ [pb]
      eta: $|\eta_\ell|$
  - label: ATLAS Z 7 TeV
    data: ../../../shared/data/cases/atlas-wz-7tev-2010_CT18NNLO/original/Z0_applgrid_nnlo.dat
    theory: ../../../shared/data/cases/atlas-wz-7tev-2010_CT18NNLO/original/Z0-applgrid.root
    k_factors: ../../../shared/data/cases/atlas-wz-7tev-2010_CT18NNLO/original/KF-Z0-nnlo2nlo-ew.txt
    theory_scale: 1.0e-5
    theory_errors: scales
    process: Drell-Yan
    allow_fitted: true
    axis_label:
      value: $d\sigma / d|y_Z|$ [pb]
      eta: $|y_Z|$
