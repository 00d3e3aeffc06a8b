#include "pdfreweight/convention.hpp"

#include <cmath>

#include "support/message.hpp"

namespace pdfreweight {

double compute_xfitter_tolerance(const MemberLayout& layout) {
  const double confidence_level = layout.confidence_level().value_or(one_sigma);
  if (confidence_level >= 68 && confidence_level <= 68.3) return 1;
  return std::pow(standard_deviations(confidence_level), 2);
}

Prior apply_xfitter_convention(const Prior& prior) {
  if (!prior.layout().confidence_level())
    throw_input_error("`convention=xfitter` rescales the members to 68%; give their `confidence_level`");
  const double tolerance = compute_xfitter_tolerance(prior.layout());
  const Tolerances tolerances{Vector::Constant(1, tolerance), prior.tolerances().steps,
                              "an increase of 1 at 68% CL"};
  return Prior(prior.layout(), tolerances, prior.n_directions())
      .with_uncertain_tolerances(Vector::Constant(prior.uncertain_tolerances().size(), tolerance))
      .with_provenance(prior.provenance());
}

bool has_xfitter_tolerance(const Prior& prior) {
  const std::optional<double> tolerance = prior.global_tolerance();
  return tolerance && std::abs(*tolerance / compute_xfitter_tolerance(prior.layout()) - 1) < 1e-8;
}

}  // namespace pdfreweight
