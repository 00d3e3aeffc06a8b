#include "data/whitening.hpp"

#include <algorithm>

#include "support/message.hpp"

namespace pdfreweight {
namespace {

SharedMatrix order_systematics(const Dataset& data, const std::vector<Index>& order) {
  const Errors& errors = data.errors();
  const auto& multiplicative = errors.multiplicative;
  if (std::is_sorted(order.begin(), order.end()) &&
      !std::count(multiplicative.begin(), multiplicative.end(), true)) {
    return errors.correlated;
  }
  Matrix systematics = allocate_matrix(data.n_points(), data.n_sources());
  for (Index i = 0; i < systematics.rows(); ++i) {
    const double value = data.values()[i], prediction_ratio = data.predictions().row(0)[i] / value;
    for (Index j = 0; j < systematics.cols(); ++j) {
      const double shift = errors.correlated.row(i)[order[j]];
      const bool is_scaled = shift != 0 && multiplicative[order[j]];
      if (is_scaled && value == 0) {
        throw_input_error(data.label(), ": point ", i, " is zero, so its multiplicative systematic ",
                          order[j], " has no relative size; make the systematic additive");
      }
      systematics(i, j) = is_scaled ? shift * prediction_ratio : shift;
    }
  }
  return systematics;
}

}  // namespace

Whitening::Whitening(const Dataset& data, const std::vector<Index>& order, Index n_local,
                     const Execution& execution)
    : systematics_(order_systematics(data, order)), n_local_(n_local) {
  const Errors& errors = data.errors();
  const auto uncorrelated = errors.uncorrelated.array();
  Index n_without_uncorrelated = 0;
  const double* correlated_variance = data.correlated_variance().data();
  for (Index i = 0; i < uncorrelated.size(); ++i)
    n_without_uncorrelated += lacks_uncorrelated(uncorrelated[i], correlated_variance[i]);

  const auto build_terms = [&] {
    const SharedMatrix local(systematics_.row(0), data.n_points(), n_local,
                             systematics_.view().outerStride());
    return CovarianceTerms{{{&data, 0, 1}}, local};
  };

  if (errors.covariance.empty() && n_without_uncorrelated == 0) {
    const bool dense_is_cheaper =
        data.n_points() <= std::min(n_local, Dataset::max_dense_points) && uncorrelated.allFinite();
    dense_ = dense_is_cheaper && !base_.factorise(build_terms(), data.label(), execution, 1e-6);
    if (!dense_) base_ = {}, inverse_errors_ = uncorrelated.inverse();
    return;
  }

  dense_ = true;
  const Index min_source_count = errors.covariance.empty() ? n_without_uncorrelated : 0;
  if (min_source_count > data.n_sources() && !errors.project) {
    throw_input_error(data.label(), " has ", n_without_uncorrelated,
                      " points with no uncorrelated error but only ", data.n_sources(),
                      " correlated systematics, so its covariance is singular; add the uncorrelated errors");
  }
  needs_group_ = n_shared() > 0 && min_source_count > n_local;
  if (needs_group_) return;
  const CovarianceTerms terms = build_terms();
  const std::optional<CovarianceDefect> defect = base_.factorise(terms, data.label(), execution);
  if (!defect) return;
  if (n_shared() > 0) {
    needs_group_ = true;
    base_ = {};
  } else if (errors.project) {
    base_.project(terms, execution);
  } else {
    throw_covariance_defect(terms, *defect);
  }
}

}  // namespace pdfreweight
