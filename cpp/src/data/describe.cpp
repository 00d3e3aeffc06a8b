#include "data/describe.hpp"

#include <cmath>

#include "data/likelihood.hpp"
#include "data/stacked.hpp"
#include "support/message.hpp"

namespace pdfreweight {

void describe_data(const std::vector<Dataset>& input_datasets, const MatrixView& predictions,
                   DataDescription& result, const Execution& execution) {
  const std::vector<Dataset> datasets = replace_predictions(input_datasets, predictions);
  const auto fill = [](const Dataset& data, Index first, MatrixSpan columns) {
    columns = data.predictions().view().middleCols(first, columns.cols());
    columns.topRows(2).rowwise() -= data.values().segment(first, columns.cols()).transpose();
  };
  const Index n = predictions.rows();
  const Likelihood likelihood(datasets, {fill, Vector::Ones(n)}, execution);
  for (std::size_t d = 0; d < datasets.size(); ++d) {
    result.datasets.push_back(likelihood.describe_fit(d, datasets[d].predictions().view().row(1),
                                                      Vector::Unit(n, 0), Vector::Unit(n, 1), execution));
  }
  add_totals(result);
  const Matrix& response = likelihood.nuisance_response();
  result.nuisances = likelihood.build_nuisances();
  result.nuisances.values = response.col(1);
  result.nuisances.errors =
      (likelihood.nuisance_variance() + response.rightCols(n - 2).rowwise().squaredNorm()).cwiseSqrt();
}

void add_totals(DataDescription& result) {
  for (const DatasetFit& fit : result.datasets) {
    result.n_data += fit.n_data;
    result.chi2_before += fit.weight * fit.chi2_before;
    result.chi2_after += fit.weight * fit.chi2_after;
  }
  if (!std::isfinite(result.chi2_before + result.chi2_after))
    throw_input_error("chi2 is not finite; an array was changed after its data set was constructed");
}

}  // namespace pdfreweight
