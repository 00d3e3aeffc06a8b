// Studies of a fit with free parameters: their uncertainties and chi2 curves, impacts and Lagrange scans.
#pragma once

#include <memory>
#include <set>

#include "pdfreweight/diagnostics.hpp"

namespace pdfreweight {

/// The terms of FittedParameters::errors^2, with an entry for each parameter.
struct ParameterVariances {
  Vector uncorrelated;  ///< from Errors::uncorrelated
  Vector correlated;    ///< from the correlated systematics, except those of the scales
  Vector matrix;        ///< from Errors::covariance
  Vector scale, pdf;
  Vector prior;  ///< from the priors of all parameters
};

/// The minimum that profile() finds with the same arguments, without new members and without a verdict.
///
/// Unlike profile(), it accepts parameters that the data do not determine, as happens for a subset of the
/// data sets. It fixes as few of them as possible, which changes neither w nor the other parameters.
class PDFREWEIGHT_API GeneralFit {
 public:
  /// `replaced_cubics` is that of the ProfileResult to reproduce.
  GeneralFit(const Prior& prior, const std::vector<Dataset>& datasets, const ProfileOptions& options,
             std::vector<Index> replaced_cubics = {}, const Execution& execution = {});
  ~GeneralFit();

  /// False for a parameter on which chi2 does not depend, or whose effect other parameters can cancel. Its
  /// value and uncertainties are then meaningless.
  const std::vector<bool>& is_determined() const;

  FittedParameters describe_parameters() const;

  /// `scale_names` holds the names of the systematics that represent scale variations.
  ParameterVariances split_variances(const std::set<std::string>& scale_names) const;

  PartialFit compute_partial_fit() const;

  /// The minimum chi2 at each of `values` of one parameter, over w and the other parameters. The penalty
  /// includes the parameters' priors. Values at which no minimum is found are omitted.
  LagrangeScan scan_parameter(Index parameter_index, const VectorView& values) const;

  /// As lagrange_scan(), with the parameters profiled. The observable depends on them only through the
  /// variation members.
  LagrangeScan scan_observable(const ProfileResult& result, const VectorView& observable,
                               const VectorView& multiples) const;

  /// As point_impacts(), with the parameters profiled. The leverage includes what they absorb.
  PointImpacts compute_point_impacts(const ProfileResult& result) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace pdfreweight
