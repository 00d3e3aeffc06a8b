// PDFSet::xf, for arbitrary points.
#include "lhapdf/evaluation_plan.hpp"
#include "numerics/memory.hpp"
#include "numerics/parallel.hpp"

namespace pdfreweight {

Matrix PDFSet::xf(const std::vector<int>& flavours, const VectorView& x, const VectorView& q,
                  BeyondLastX beyond, const Execution& execution) const {
  const Index n_points = x.size(), n_members = Index(members_.size());
  if (q.size() != n_points || Index(flavours.size()) != n_points) {
    throw_input_error("there are ", flavours.size(), " flavours, ", n_points, " values of x and ", q.size(),
                      " of Q; give one of each per point");
  }
  Matrix result = allocate_matrix(n_members, n_points);
  for (Index first_member = 0, end_member = 0; first_member < n_members; first_member = end_member) {
    const Planner planner(EvaluationSettings(*this, first_member), beyond);
    while (end_member < n_members && EvaluationSettings(*this, end_member) == planner.settings())
      ++end_member;

    const double nanoseconds = 100 + 10 * double(end_member - first_member);
    parallel_for_ranges(n_points, 2048, nanoseconds, execution, "evaluating", [&](Index first, Index count) {
      std::vector<Stencil> stencils;
      std::vector<Plan> plans;
      std::vector<int> columns;
      for (Index i = first; i < first + count; ++i) {
        const bool is_same_point = i > first && x[i] == x[i - 1] && q[i] == q[i - 1];
        plans.push_back(is_same_point ? Plan(plans.back()) : planner.build_plan(x[i], q[i], stencils));
        columns.push_back(plans.back().is_zero ? -1 : planner.find_flavour_column(flavours[i]));
      }
      for (Index member = first_member; member < end_member; ++member) {
        const double* values = members_[member].values.get();
        for (Index i = 0; i < count; ++i) {
          const double value =
              columns[i] < 0 ? 0 : evaluate_plan(plans[i], stencils.data(), values + columns[i]);
          if (!std::isfinite(value)) throw_non_finite_member(*this, member, x[first + i], q[first + i]);
          result(member, first + i) = columns[i] < 0 ? 0 : std::max(value, planner.settings().floor);
        }
      }
    });
  }
  return result;
}

}  // namespace pdfreweight
