#include "hessian/gaussian_approximation.hpp"

#include <cmath>

#include "data/stacked.hpp"
#include "data/unfitted_uncertainty.hpp"
#include "data/validation.hpp"
#include "members/deviations.hpp"
#include "members/member_algebra.hpp"
#include "numerics/dense.hpp"
#include "numerics/parallel.hpp"

namespace pdfreweight {

std::vector<Dataset> convert_to_hessian_datasets(const Prior& prior, const std::vector<Dataset>& datasets,
                                                 const Execution& execution) {
  check_datasets(prior, datasets);
  const MemberLayout& layout = prior.layout();
  if (layout.type() != ErrorType::replicas) return add_unfitted_uncertainty(prior, datasets);
  std::vector<Dataset> result;
  for (const Dataset& data : datasets) {
    const auto members = data.predictions().view().topRows(1 + layout.n_core());
    Matrix predictions = allocate_matrix(members.rows(), members.cols());
    parallel_for_ranges(
        members.cols(), 512, 3 * double(members.rows()), execution, "centring the replicas",
        [&](Index first, Index count) {
          const Vector mean = compute_central_values(layout, members.middleCols(first, count));
          predictions.block(0, first, 1, count) = mean.transpose();
          predictions.block(1, first, layout.n_core(), count) =
              compute_deviations(layout, members.middleCols(first, count)).rowwise() + mean.transpose();
        });
    result.push_back(data.with_predictions(std::move(predictions)));
  }
  return result;
}

Mixing transform_replicas(const MemberLayout& layout, const Vector& w, const Matrix& contraction) {
  // Replica k lies at sqrt(N - 1) along axis k. The axes sum to zero, so w and the rows of V do so up to
  // rounding, which is removed here.
  const Index n = layout.n_core(), rank = contraction.rows();
  const Vector shift = (w.array() - w.mean()) / std::sqrt(double(n - 1));
  Vector central = Vector::Zero(layout.n_members());
  central.segment(1, n) = shift.array() + 1 / double(n);
  MixingMatrix::Factors factors =
      build_selection_factors(layout, central, list_replica_indices(layout), Vector::Ones(n), Vector::Zero(n),
                              compute_one_sigma_scale(layout));

  const Index first = factors.left.rows();
  for (Matrix* factor : {&factors.left, &factors.right})
    factor->conservativeResizeLike(Matrix::Zero(first + 1 + rank, layout.n_members()));
  factors.left.row(first).segment(1, n).setOnes();
  factors.right.row(first).segment(1, n) = shift;
  factors.right.block(first + 1, 1, rank, n) = contraction.colwise() - contraction.rowwise().mean();
  factors.left.bottomRows(rank) = -factors.right.bottomRows(rank);
  return assemble_factored_mixing(layout, ErrorType::replicas, std::move(factors));
}

}  // namespace pdfreweight
