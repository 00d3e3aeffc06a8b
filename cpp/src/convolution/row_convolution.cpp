// The rows that share a scale are one task and one matrix product.
#include <map>

#include "lhapdf/scale_evaluator.hpp"
#include "numerics/dense.hpp"
#include "numerics/parallel.hpp"
#include "pdfreweight/convolution.hpp"
#include "support/message.hpp"

namespace pdfreweight {
namespace {

/// `rows` x members. The PDFs are evaluated only at the nodes that have a weight.
Matrix convolve_at_scale(const MatrixView& weights, const std::vector<Index>& rows,
                         const ScaleEvaluator& evaluator, const std::vector<int>& flavours,
                         const VectorView& x, double scale) {
  const Index n_flavours = Index(flavours.size());
  const auto get_weights = [&](Index row) {
    return Eigen::Map<const Matrix>(weights.row(row).data(), n_flavours, x.size());
  };
  Matrix magnitudes = Matrix::Zero(n_flavours, x.size());
  for (const Index row : rows) magnitudes += get_weights(row).cwiseAbs();
  std::vector<Index> node_indices;
  std::vector<double> nodes;
  for (Index node = 0; node < x.size(); ++node) {
    if (magnitudes.col(node).sum() == 0) continue;
    node_indices.push_back(node);
    nodes.push_back(x[node]);
  }
  if (nodes.empty()) return Matrix::Zero(rows.size(), evaluator.n_members());

  // The columns get the order of the evaluator's rows: x, then flavour.
  Matrix reordered(rows.size(), nodes.size() * flavours.size());
  for (Index index = 0; index < reordered.rows(); ++index) {
    Eigen::Map<Matrix> target(reordered.row(index).data(), nodes.size(), n_flavours);
    const auto source = get_weights(rows[index]);
    for (Index node = 0; node < target.rows(); ++node) target.row(node) = source.col(node_indices[node]);
  }
  return multiply_matrices(reordered, evaluator.evaluate(flavours, nodes, scale));
}

}  // namespace

Matrix convolve_rows(const MatrixView& weights, const std::vector<int>& flavours, const VectorView& x,
                     const VectorView& scales, const PDFSet& set, const std::vector<Index>& members,
                     BeyondLastX beyond, const Execution& execution) {
  if (weights.rows() != scales.size() || weights.cols() != Index(flavours.size()) * x.size()) {
    throw_input_error("weights has the shape ", weights.rows(), " x ", weights.cols(), ", but there are ",
                      scales.size(), " scales, ", flavours.size(), " flavours and ", x.size(), " nodes");
  }
  for (const Index member : members) set.info().layout().role(member);  // throws if out of range
  std::map<double, std::vector<Index>> rows_by_scale;
  for (Index row = 0; row < scales.size(); ++row) {
    if (!(scales[row] > 0)) throw_input_error("the scale of row ", row, " is not positive");
    rows_by_scale[scales[row]].push_back(row);
  }
  const std::vector<std::pair<double, std::vector<Index>>> groups(rows_by_scale.begin(), rows_by_scale.end());

  const ScaleEvaluator evaluator(set, members, beyond);
  Matrix result(weights.rows(), evaluator.n_members());
  const double nanoseconds = estimate_product_nanoseconds(result.rows(), result.cols(), weights.cols()) +
                             5 * double(groups.size()) * double(weights.cols() * result.cols());
  const int threads = choose_thread_count(nanoseconds, execution);
  parallel_for(Index(groups.size()), threads, execution, "convolving", [&](Index group, int) {
    const auto& [scale, rows] = groups[group];
    const Matrix values = convolve_at_scale(weights, rows, evaluator, flavours, x, scale);
    for (Index index = 0; index < values.rows(); ++index) result.row(rows[index]) = values.row(index);
  });
  return result;
}

}  // namespace pdfreweight
