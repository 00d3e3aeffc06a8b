#include <algorithm>
#include <cmath>

#include "members/checks.hpp"
#include "members/deviations.hpp"
#include "numerics/dense.hpp"
#include "pdfreweight/members.hpp"
#include "support/message.hpp"

namespace pdfreweight {
namespace {

using Row = Eigen::Array<double, 1, Eigen::Dynamic>;

void check_observable(const MemberLayout& layout, const MatrixView& values) {
  if (layout.type() == ErrorType::none)
    throw_input_error("the set has no error type, so it defines no uncertainty");
  if (layout.type() == ErrorType::replicas && layout.n_core() < 2) {
    throw_input_error("an uncertainty needs at least 2 replicas, but the set has ", layout.n_core());
  }
  check_member_count(values, layout.n_members(), layout.n_members(), "the observable");
  check_finite(values, "the observable");
}

/// Throws InputError if a variance has overflowed.
Row compute_standard_deviations(const Row& variances) {
  if (!variances.allFinite())
    throw_input_error("the observable's variance overflows; give it in other units");
  return variances.sqrt();
}

}  // namespace

Matrix compute_unit_deviations(const MemberLayout& layout, const MatrixView& values) {
  check_observable(layout, values);
  Matrix normalised = compute_deviations(layout, values);
  const Row norms = compute_standard_deviations(compute_squared_column_norms(normalised).transpose());
  // An observable whose members differ only by rounding is treated as constant.
  const Row rounding_threshold = 1e-14 * values.row(0).array().abs();
  const Row scale = (norms > rounding_threshold).select(norms.inverse(), 0);
  normalised.array().rowwise() *= scale;
  return normalised;
}

Vector compute_central_values(const MemberLayout& layout, const MatrixView& values) {
  if (layout.type() != ErrorType::replicas) return values.row(0);
  // Summing offsets makes the mean of equal replicas exact for any replica count.
  Vector sum = Vector::Zero(values.cols());
  for (Index member = 2; member <= layout.n_core(); ++member) sum += values.row(member) - values.row(1);
  return values.row(1).transpose() + sum / double(layout.n_core());
}

Matrix compute_deviations(const MemberLayout& layout, const MatrixView& values) {
  const Index n = layout.n_core() / layout.members_per_direction();
  const Vector central = compute_central_values(layout, values);
  const double scale = layout.type() == ErrorType::replicas ? 1 / std::sqrt(double(n - 1)) : 1;
  Matrix rows(n, values.cols());
  for (Index k = 0; k < n; ++k) {
    if (layout.type() == ErrorType::hessian) {
      rows.row(k) = (values.row(2 * k + 1) - values.row(2 * k + 2)) / 2;
    } else {
      rows.row(k) = scale * (values.row(k + 1) - central.transpose());
    }
  }
  return rows;
}

Uncertainty uncertainty(const MemberLayout& layout, const MatrixView& values,
                        std::optional<double> confidence_level) {
  check_observable(layout, values);
  const double scale = confidence_level ? layout.rescaling_to(*confidence_level) : 1;
  const Row central = compute_central_values(layout, values).transpose(), zero = Row::Zero(values.cols());
  Row symmetric = zero, plus = zero, minus = zero, up = zero, down = zero;
  const auto widen_envelope = [&](Index member, double sign) {
    up = up.max(sign * (values.row(member).array() - central));
    down = down.max(sign * (central - values.row(member).array()));
  };
  const auto close_envelope = [&] {
    plus += up.square();
    minus += down.square();
    up = down = zero;
  };

  const Matrix rows = compute_deviations(layout, values);
  for (Index k = 0; k < rows.rows(); ++k) symmetric += rows.row(k).array().square();
  if (layout.type() == ErrorType::hessian) {
    for (Index member = 1; member <= layout.n_core(); ++member) {
      widen_envelope(member, 1);
      if (member % 2 == 0) close_envelope();
    }
  } else {
    plus = minus = symmetric;
  }

  const auto& variations = layout.variations();
  for (std::size_t i = 0; i < variations.size(); ++i) {
    widen_envelope(variations[i].member, 1);
    if (variations[i].mirrored) widen_envelope(variations[i].member, -1);
    if (i + 1 < variations.size() && variations[i + 1].group == variations[i].group) continue;
    symmetric += ((up + down) / 2).square();
    close_envelope();
  }
  const auto compute_scaled_uncertainty = [&](const Row& variance) -> Vector {
    return scale * compute_standard_deviations(variance).transpose();
  };
  return {central.transpose(), compute_scaled_uncertainty(plus), compute_scaled_uncertainty(minus),
          compute_scaled_uncertainty(symmetric)};
}

Matrix interval(const MemberLayout& layout, const MatrixView& values,
                std::optional<double> confidence_level) {
  const Uncertainty uncertainties = uncertainty(layout, values, confidence_level);
  Matrix bounds(2, values.cols());
  bounds << (uncertainties.central - uncertainties.minus).transpose(),
      (uncertainties.central + uncertainties.plus).transpose();
  if (layout.type() != ErrorType::replicas) return bounds;
  const Index n = layout.n_core();
  const double position = (1 - confidence_level.value_or(one_sigma) / 100) / 2 * double(n - 1);
  const Index rank = Index(position);
  for (Index j = 0; j < values.cols(); ++j) {
    Vector sorted = values.col(j).segment(1, n);
    std::sort(sorted.begin(), sorted.end());
    const auto interpolate_ranks = [&](Index outer, Index inner) {
      return sorted[outer] + (position - double(rank)) * (sorted[inner] - sorted[outer]);
    };
    bounds.col(j) << interpolate_ranks(rank, rank + 1), interpolate_ranks(n - 1 - rank, n - 2 - rank);
  }
  return bounds;
}

Matrix correlation(const MemberLayout& layout, const MatrixView& a, const MatrixView& b,
                   const Execution& execution) {
  return multiply_transposed(compute_unit_deviations(layout, a), compute_unit_deviations(layout, b),
                             execution);
}

}  // namespace pdfreweight
