# ATLAS W and Z rapidity distributions at 7 TeV (arXiv:1109.5141), with predictions from a YODA file.
method: profile
pdf: CT18NNLO
report: true
out: ../../build/examples/yoda-wz
datasets:
  - label: ATLAS W and Z 7 TeV
    reference: arXiv:1109.5141
    allow_fitted: true  # CT18 already contains these data, so this only shows the method
    data: ../../../shared/data/cases/atlas-wz-7tev-2010_CT18NNLO/data.csv
    bins: ../../../shared/data/cases/atlas-wz-7tev-2010_CT18NNLO/bins.csv
    axis_label:
      bin: $|y|$
    theory: # W+, W- and Z
      - ../../../shared/data/grids/yoda-v2-wz/wz.yoda#/INVENTED_WZ/d01-x01-y01
      - ../../../shared/data/grids/yoda-v2-wz/wz.yoda#/INVENTED_WZ/d02-x01-y01
      - ../../../shared/data/grids/yoda-v2-wz/wz.yoda#/INVENTED_WZ/d03-x01-y01
    # The file was filled with one entry per bin, so its Monte Carlo errors are 100%.
    ignore_mc_errors: true
