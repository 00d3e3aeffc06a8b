#include "pdfreweight/prior.hpp"

#include <cmath>

#include "support/message.hpp"

namespace pdfreweight {

Prior::Prior(MemberLayout layout, Tolerances tolerances, std::optional<Index> n_directions)
    : layout_(std::move(layout)), tolerances_(std::move(tolerances)) {
  if (layout_.type() == ErrorType::none) {
    throw_input_error("the set has no error type; give it as `error_type`: hessian, symmhessian or replicas");
  }
  const Index max_eigenvectors = layout_.n_core() / layout_.members_per_direction();
  if (max_eigenvectors == 0)
    throw_input_error("the set has no error members, so there is nothing to reweight");
  n_directions_ = n_directions.value_or(max_eigenvectors);
  if (n_directions_ < 1 || n_directions_ > max_eigenvectors) {
    throw_input_error("cannot fit ", n_directions_, " eigenvectors; choose from 1 to the set's ",
                      max_eigenvectors);
  }

  Vector& delta_chi2 = tolerances_.delta_chi2;
  if (layout_.type() == ErrorType::replicas) {
    if (max_eigenvectors < 2 || n_directions_ != max_eigenvectors || delta_chi2.size() > 1) {
      throw_input_error(
          "a replica set needs at least 2 replicas, uses them all, and has no tolerance for each");
    }
    if (delta_chi2.size() == 0)
      tolerances_ = {Vector::Ones(1), {}, "replicas sample the fit's own probability"};
  }
  if (delta_chi2.size() == 0) {
    throw_input_error(
        "the tolerance is not known: give `delta_chi2`, the increase of the original fit's chi2 at ",
        "its error members, or a file with one for each member as `tolerances`, ",
        "or use `convention=xfitter`, which takes 1 at 68% confidence");
  }
  if (delta_chi2.size() == 1) delta_chi2 = Vector::Constant(n_fitted(), delta_chi2[0]).eval();
  const auto check_values = [&](const Vector& values, std::string_view quantity_name,
                                std::string_view requirement) {
    if (values.size() != n_fitted()) {
      throw_input_error("there are ", values.size(), " values of ", quantity_name, ", but ", n_fitted(),
                        " error members are fitted; give one for each, or fit fewer with `eigenvectors` ",
                        "(n_eigenvectors of a Prior)");
    }
    for (Index i = 0; i < values.size(); ++i) {
      if (values[i] > 1e-100 && values[i] < 1e100) continue;
      throw_input_error(quantity_name, " is ", values[i], " for member ", i + 1, "; it must be finite and ",
                        requirement);
    }
  };
  check_values(delta_chi2, "delta_chi2", "positive");
  if (tolerances_.steps.size() > 0) check_values(tolerances_.steps.cwiseAbs(), "the step dz", "not zero");
}

Prior Prior::with_uncertain_tolerances(Vector tolerances) const {
  const bool has_pairs = layout_.type() == ErrorType::hessian && tolerances.size() % 2 == 0;
  if (tolerances.size() > 0 && !(has_pairs && n_fitted() + tolerances.size() <= layout_.n_core() &&
                                 tolerances.allFinite() && tolerances.minCoeff() > 0)) {
    throw_input_error("there are ", tolerances.size(), " uncertain tolerances; they must be positive, and ",
                      "for pairs among the ", layout_.n_core() - n_fitted(), " members that are not fitted");
  }
  Prior copy = *this;
  copy.uncertain_tolerances_ = std::move(tolerances);
  return copy;
}

const Provenance& Prior::provenance() const {
  static const Provenance unknown;
  return provenance_ ? *provenance_ : unknown;
}

Prior Prior::with_provenance(Provenance provenance) const {
  Prior copy = *this;
  copy.provenance_ = std::make_shared<const Provenance>(std::move(provenance));
  return copy;
}

std::optional<double> Prior::global_tolerance() const {
  const Vector& delta_chi2 = tolerances_.delta_chi2;
  if (delta_chi2.minCoeff() != delta_chi2.maxCoeff()) return std::nullopt;
  return delta_chi2[0];
}

}  // namespace pdfreweight
