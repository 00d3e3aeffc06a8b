#include "lhapdf/scale_evaluator.hpp"

#include <utility>

namespace pdfreweight {
namespace {

std::array<double, 4> compute_knot_weights(const AxisWeights& weights) {
  return {weights(1, 0, 0, 0), weights(0, 1, 0, 0), weights(0, 0, 1, 0), weights(0, 0, 0, 1)};
}

/// Fills `result`, flavours x members, at the x knot `knot_index` of the stencil.
void interpolate_in_q(const Stencil& stencil, int knot_index, const std::vector<int>& columns,
                      const double* const* member_values, Matrix& result) {
  const auto [w0, w1, w2, w3] = compute_knot_weights(stencil.q_weights);
  for (Index member = 0; member < result.cols(); ++member) {
    const auto get_row = [&](int j) { return member_values[member] + stencil.offset[j][knot_index]; };
    const double *v0 = get_row(0), *v1 = get_row(1), *v2 = get_row(2), *v3 = get_row(3);
    for (Index flavour = 0; flavour < result.rows(); ++flavour) {
      const int c = columns[flavour];
      result(flavour, member) = c < 0 ? 0 : w0 * v0[c] + w1 * v1[c] + w2 * v2[c] + w3 * v3[c];
    }
  }
}

}  // namespace

ScaleEvaluator::ScaleEvaluator(const PDFSet& set, std::vector<Index> members, BeyondLastX beyond)
    : set_(&set), members_(std::move(members)) {
  for (const Index member : members_) {
    EvaluationSettings settings(set, member);
    if (ranges_.empty() || !(ranges_.back().planner.settings() == settings))
      ranges_.push_back({Planner(std::move(settings), beyond), Index(values_.size()), 0});
    ++ranges_.back().count;
    values_.push_back(set.members()[member].values.get());
  }
}

Matrix ScaleEvaluator::evaluate(const std::vector<int>& flavours, const std::vector<double>& x,
                                double q) const {
  Matrix result(x.size() * flavours.size(), members_.size());
  for (const MemberRange& range : ranges_) evaluate_range(range, flavours, x, q, result);
  return result;
}

void ScaleEvaluator::evaluate_range(const MemberRange& range, const std::vector<int>& flavours,
                                    const std::vector<double>& x, double q, Matrix& result) const {
  const Planner& planner = range.planner;
  const Index n_flavours = Index(flavours.size());
  const double* const* member_values = values_.data() + range.first;
  std::vector<int> columns;
  for (const int flavour : flavours) columns.push_back(planner.find_flavour_column(flavour));

  // A direct-mapped cache. The knots of a stencil are consecutive, so they never evict each other, and
  // with ascending x no knot is interpolated twice.
  std::array<Matrix, 4> knot_values;
  std::array<std::size_t, 4> cached_knots;
  knot_values.fill(Matrix(n_flavours, range.count));
  cached_knots.fill(SIZE_MAX);
  std::vector<Stencil> stencils;
  for (Index node = 0; node < Index(x.size()); ++node) {
    auto values = result.block(node * n_flavours, range.first, n_flavours, range.count);
    stencils.clear();
    const Plan plan = planner.build_plan(x[node], q, stencils);
    if (plan.is_zero) {
      values.setZero();
      continue;
    }
    if (plan.low_x || plan.q != Plan::Q::inside) {
      values = Matrix::NullaryExpr(n_flavours, range.count, [&](Index flavour, Index member) {
        const int column = columns[flavour];
        return column < 0 ? 0 : evaluate_plan(plan, stencils.data(), member_values[member] + column);
      });
    } else {
      const std::array<std::size_t, 4>& knots = stencils[0].x_weights.knot;
      for (int i = 0; i < 4; ++i) {
        if (std::exchange(cached_knots[knots[i] % 4], knots[i]) != knots[i])
          interpolate_in_q(stencils[0], i, columns, member_values, knot_values[knots[i] % 4]);
      }
      const std::array<double, 4> w = compute_knot_weights(stencils[0].x_weights);
      values = w[0] * knot_values[knots[0] % 4] + w[1] * knot_values[knots[1] % 4] +
               w[2] * knot_values[knots[2] % 4] + w[3] * knot_values[knots[3] % 4];
    }
    if (!std::isfinite(values.sum())) {
      for (Index member = 0; member < range.count; ++member) {
        if (!values.col(member).allFinite())
          throw_non_finite_member(*set_, members_[range.first + member], x[node], q);
      }
    }
    if (const double floor = planner.settings().floor; floor >= 0) {
      for (Index flavour = 0; flavour < n_flavours; ++flavour) {
        if (columns[flavour] >= 0) values.row(flavour) = values.row(flavour).cwiseMax(floor);
      }
    }
  }
}

}  // namespace pdfreweight
