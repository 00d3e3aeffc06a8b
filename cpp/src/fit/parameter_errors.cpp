#include "fit/parameter_errors.hpp"

#include <map>

#include "data/stacked.hpp"
#include "numerics/dense.hpp"

namespace pdfreweight {

ParameterCovariances propagate_to_parameters(const ParameterResponse& response,
                                             const std::vector<Dataset>& datasets, Index n_pdf_systematics,
                                             const std::set<std::string>& scale_names) {
  const Matrix& g = response.data;
  const Matrix zero = Matrix::Zero(g.rows(), g.rows());
  ParameterCovariances parts{zero,
                             zero,
                             zero,
                             zero,
                             compute_gram(transpose_matrix(response.members)),
                             compute_gram(transpose_matrix(response.priors))};
  std::map<std::string, Vector> named_shifts;
  for_each_stacked(datasets, [&](const Dataset& data, Index first) {
    const Errors& errors = data.errors();
    const Matrix additive = g.middleCols(first, data.n_points()).transpose();
    const Vector uncorrelated = errors.uncorrelated.array().isFinite().select(errors.uncorrelated, 0);
    parts.uncorrelated += compute_gram(Matrix(uncorrelated.asDiagonal() * additive));
    Matrix shifts = Matrix::Zero(data.n_sources(), g.rows());
    const std::vector<Dataset> blocks = data.split_blocks();
    std::size_t block_index = 0;
    for_each_stacked(blocks, [&](const Dataset& block, Index first_row) {
      const Errors& block_errors = block.errors();
      const auto rows = additive.middleRows(first_row, block.n_points());
      if (!block_errors.covariance.empty())
        parts.matrix += multiply_transposed(rows, multiply_matrices(block_errors.covariance.view(), rows));
      const Vector central = block.predictions().view().row(0);
      const Vector ratios = (block.values().array() == 0).select(0, central.cwiseQuotient(block.values()));
      const Matrix additive_shifts = multiply_transposed(block_errors.correlated.view(), rows),
                   multiplicative_shifts = multiply_transposed(block_errors.correlated.view(),
                                                               Matrix(ratios.asDiagonal() * rows));
      for (Index j = 0; j < block.n_sources(); ++j) {
        shifts.row(errors.blocks.empty() ? j : errors.blocks[block_index].sources[j]) +=
            (block_errors.multiplicative[j] ? multiplicative_shifts : additive_shifts).row(j);
      }
      ++block_index;
    });
    for (Index j = 0; j < data.n_sources() - n_pdf_systematics; ++j) {
      const Vector shift = shifts.row(j);
      if (const std::string& name = errors.source_names[j]; name.empty()) {
        parts.correlated += shift * shift.transpose();
      } else {
        named_shifts.try_emplace(name, Vector::Zero(g.rows())).first->second += shift;
      }
    }
  });
  for (const auto& [name, shift] : named_shifts)
    (scale_names.count(name) ? parts.scale : parts.correlated) += shift * shift.transpose();
  return parts;
}

void assign_parameter_errors(const ParameterCovariances& parts, FittedParameters& fitted) {
  const Matrix other_covariance =
      parts.uncorrelated + parts.correlated + parts.matrix + parts.scale + parts.prior;
  fitted.covariance = parts.pdf + other_covariance;
  fitted.errors = fitted.covariance.diagonal().cwiseSqrt();
  fitted.pdf_errors = parts.pdf.diagonal().cwiseSqrt();
  fitted.other_errors = other_covariance.diagonal().cwiseSqrt();
}

}  // namespace pdfreweight
