#include "pdfreweight/data_chi2.hpp"

#include "data/data_chi2.hpp"
#include "data/stacked.hpp"
#include "data/validation.hpp"
#include "members/checks.hpp"
#include "support/message.hpp"

namespace pdfreweight {

DataChi2::DataChi2(std::vector<Dataset> datasets, const Execution& execution)
    : datasets_(std::make_shared<const std::vector<Dataset>>(std::move(datasets))) {
  check_counted_once(*datasets_);
  likelihood_ = std::make_shared<const Likelihood>(*datasets_, Design{}, execution);
}

Index DataChi2::n_points() const { return count_points(*datasets_); }

Vector DataChi2::operator()(const MatrixView& predictions, const Execution& execution) const {
  if (predictions.cols() != n_points()) {
    throw_input_error("the predictions have the shape (", predictions.rows(), ", ", predictions.cols(),
                      "), but must be (replicas, ", n_points(), ")",
                      predictions.rows() == n_points() ? "; they look transposed" : "");
  }
  return compute_data_chi2(*likelihood_, *datasets_, predictions, execution);
}

Vector compute_data_chi2(const Likelihood& likelihood, const std::vector<Dataset>& datasets,
                         const MatrixView& predictions, const Execution& execution) {
  check_finite(predictions, "the prediction", "replica");
  const Vector chi2 = likelihood.compute_chi2(predictions, stack_values(datasets), execution);
  if (!chi2.allFinite())
    throw_input_error("chi2 overflows: some errors are far too small for their values; check their units");
  return chi2;
}

}  // namespace pdfreweight
