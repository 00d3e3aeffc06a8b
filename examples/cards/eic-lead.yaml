# An EIC-like projection: inclusive neutral-current scattering of electrons on lead.
# ILLUSTRATIVE: the bins, efficiencies and systematics are generated for this example. It needs the extra `dis`.
pdf: EPPS21nlo_CT18Anlo_Pb208
# A stand-in, which distorts the modification factors. Delete the line if EPPS21's own CT18ANLO is installed.
proton_set: CT14nlo
scan_luminosity: [0.001, 0.1, 10] # in 1/fb
q: 3.16
report: true
out: ../../build/examples/eic-lead
datasets:
  - label: EIC-like ePb (illustrative)
    data: pseudodata
    bins: eic-lead.csv
    integrated_luminosity: 1 # in 1/fb, per nucleon
    cuts: events > 10
    theory: dis
    dis_process: NC e-
    dis_observable: dxdq2
    lepton_energy: 18
    hadron_energy: 110 # per nucleon
    axis_label:
      value: $d^2\sigma / dx dQ^2$ [pb/GeV$^2$]
