"""The inputs of a method: PDF sets, priors, measurements, data sets and free parameters."""
