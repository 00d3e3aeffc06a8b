#include "data/unfitted_uncertainty.hpp"

#include <algorithm>
#include <cmath>

#include "pdfreweight/joint.hpp"
#include "support/message.hpp"

namespace pdfreweight {

Dataset with_uncertainty(const Dataset& data, const Prior& prior, const VectorView& tolerances) {
  const auto y = data.predictions().view();
  const Index n = tolerances.size() / 2, first = 1 + prior.n_fitted();
  if (y.rows() < first + 2 * n)
    throw_input_error(data.label(), " needs predictions for all ", prior.layout().n_members(),
                      " members, since the ", "uncertainty of those after member ", prior.n_fitted(),
                      " counts in the fit; compute them or, if a proton baseline cancels in ",
                      "the observable, use `baseline=fixed`");
  const auto& names = data.errors().source_names;
  if (std::find(names.begin(), names.end(), format_message(unfitted_systematic_prefix, 1)) != names.end())
    return data;
  Errors errors = data.errors();
  Matrix shifts(data.n_points(), n);
  for (Index k = 0; k < n; ++k) {
    const double distance = std::sqrt(tolerances[2 * k]) + std::sqrt(tolerances[2 * k + 1]);
    shifts.col(k) = (y.row(first + 2 * k + 1) - y.row(first + 2 * k)) / distance;
    errors.source_names.push_back(format_message(unfitted_systematic_prefix, k + 1));
    errors.multiplicative.push_back(false);
  }
  const auto append_shifts = [&](SharedMatrix& correlated, Index first_point, Index point_count) {
    Matrix systematics(point_count, correlated.cols() + n);
    if (!correlated.empty()) systematics.leftCols(correlated.cols()) = correlated.view();
    systematics.rightCols(n) = shifts.middleRows(first_point, point_count);
    correlated = std::move(systematics);
  };
  if (errors.blocks.empty()) append_shifts(errors.correlated, 0, data.n_points());
  Index first_point = 0;
  for (ErrorBlock& block : errors.blocks) {
    append_shifts(block.correlated, std::exchange(first_point, first_point + block.n_points), block.n_points);
    for (Index k = 0; k < n; ++k) block.sources.push_back(data.n_sources() + k);
  }
  return {data.name(), data.values(), data.predictions(), std::move(errors), data.weight(),
          {},          data.origin()};
}

std::vector<Dataset> add_unfitted_uncertainty(const Prior& prior, std::vector<Dataset> datasets) {
  if (prior.uncertain_tolerances().size() == 0) return datasets;
  for (Dataset& data : datasets) data = with_uncertainty(data, prior, prior.uncertain_tolerances());
  return datasets;
}

}  // namespace pdfreweight
