format_version: 1
error_type: hessian
delta_chi2: 4
study: [impact, tension, methods]
scan_tolerance: [1, 4]
out: out
datasets:
  - data: data.csv
    theory: theory.csv
