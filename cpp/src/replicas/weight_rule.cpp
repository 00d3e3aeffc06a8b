#include "numerics/kernels.hpp"
#include "pdfreweight/accumulator.hpp"
#include "support/message.hpp"

namespace pdfreweight {

std::string_view name_of(WeightFormula formula) {
  return formula == WeightFormula::giele_keller ? "gk" : "chi2";
}

WeightFormula weight_formula_named(std::string_view name) {
  if (name != "gk" && name != "chi2")
    throw_input_error("unknown weight formula '", name, "'; choose gk or chi2");
  return name == "gk" ? WeightFormula::giele_keller : WeightFormula::chi_squared;
}

Vector WeightRule::log_weights(const VectorView& chi2) const {
  if (formula == WeightFormula::giele_keller) return (-0.5 / divisor) * chi2;
  Vector logs = chi2.cwiseAbs();  // maps -0 to +0
  get_kernels().log(logs.data(), logs.size());
  return (n_data - 1) / 2 * logs - (0.5 / divisor) * chi2;
}

Vector WeightRule::weights(const VectorView& chi2) const {
  if (chi2.size() == 0) return {};
  Vector result = log_weights(chi2);
  result.array() -= result.maxCoeff();
  get_kernels().exp(result.data(), result.size());
  return result / result.mean();
}

std::optional<double> matching_tolerance(double chi2, double n_data) {
  if (!(chi2 > n_data - 1 && chi2 > 0)) return std::nullopt;
  return chi2 / (chi2 - (n_data - 1));
}

}  // namespace pdfreweight
