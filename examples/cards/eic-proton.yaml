# An EIC-like projection: inclusive neutral-current scattering of electrons on protons.
# ILLUSTRATIVE: the bins, efficiencies and systematics are generated for this example. It needs the extra `dis`.
pdf: CT18NNLO
scan_luminosity: [0.001, 0.1, 10] # in 1/fb
q: 3.16
report: true
out: ../../build/examples/eic-proton
datasets:
  - label: EIC-like ep (illustrative)
    data: pseudodata
    bins: eic-proton.csv
    integrated_luminosity: 10 # in 1/fb
    cuts: events > 10
    theory: dis
    dis_process: NC e-
    dis_observable: dxdq2
    lepton_energy: 18
    hadron_energy: 275
    axis_label:
      value: $d^2\sigma / dx dQ^2$ [pb/GeV$^2$]
