#include <algorithm>
#include <array>
#include <cmath>

#include "hessian/solve.hpp"
#include "pdfreweight/convention.hpp"
#include "support/message.hpp"

namespace pdfreweight {
namespace {

constexpr std::array<std::string_view, 3> approximation_names = {"linear", "quadratic", "cubic"};

Approximation choose_approximation(const Prior& prior, std::optional<Approximation> requested,
                                   bool is_exact) {
  const bool has_steps = prior.tolerances().steps.size() > 0;
  if (prior.layout().type() != ErrorType::hessian) {
    if (requested == Approximation::cubic)
      throw_input_error("the cubic approximation needs error members in pairs; use `approx=linear`");
    return Approximation::linear;
  }
  if (requested == Approximation::cubic && !has_steps) {
    throw_input_error(
        "the cubic approximation needs the steps dz to the error members; give them in `tolerances`, ",
        "or use `approx=quadratic`");
  }
  if (requested) return *requested;
  // At tolerance 1, as stored or at 68%, the linear minimum is closer to a refit (docs/validation.md): the
  // expansion has the terms w_k^2, but not the cross terms w_j w_k, which are as large.
  if ((prior.global_tolerance() == 1.0 || has_xfitter_tolerance(prior)) && !is_exact)
    return Approximation::linear;
  return get_highest_approximation(prior);
}

}  // namespace

std::string_view name_of(Approximation approximation) {
  return approximation_names[std::size_t(approximation)];
}

Approximation approximation_named(std::string_view name) {
  const auto found = std::find(approximation_names.begin(), approximation_names.end(), name);
  if (found == approximation_names.end()) {
    throw_input_error("unknown approximation '", name, "'; choose from ", format_list(approximation_names));
  }
  return Approximation(found - approximation_names.begin());
}

Approximation get_highest_approximation(const Prior& prior) {
  if (prior.layout().type() != ErrorType::hessian) return Approximation::linear;
  return prior.tolerances().steps.size() > 0 ? Approximation::cubic : Approximation::quadratic;
}

Approximation resolve_approximation(const Prior& prior, const ProfileOptions& options) {
  if (options.new_delta_chi2 && !(*options.new_delta_chi2 > 0 && std::isfinite(*options.new_delta_chi2))) {
    throw_input_error("`new_delta_chi2` is ", *options.new_delta_chi2, "; it must be positive and finite");
  }
  const bool is_general = !options.parameters.empty() || options.exact_model;
  if (prior.layout().type() == ErrorType::replicas &&
      (is_general || options.remove || options.new_delta_chi2)) {
    throw_input_error(
        "parameters, exact predictions, removal and `new_delta_chi2` need a Hessian set; convert the "
        "replicas "
        "first");
  }
  if (options.remove &&
      (is_general || options.approximation.value_or(Approximation::linear) != Approximation::linear)) {
    throw_input_error(
        "data are removed in the linear approximation, without parameters or exact predictions");
  }
  if (options.central_model && options.parameters.empty())
    throw_input_error("a model is given, but no parameters for it");
  return choose_approximation(prior, options.remove ? Approximation::linear : options.approximation,
                              bool(options.exact_model));
}

}  // namespace pdfreweight
