"""Deep-inelastic scattering, from the kinematics alone."""
