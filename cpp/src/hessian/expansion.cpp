#include "hessian/expansion.hpp"

#include <algorithm>
#include <cmath>

namespace pdfreweight {

Expansion::Expansion(const Prior& prior, Approximation approximation)
    : linear_(approximation == Approximation::linear),
      cubic_(approximation == Approximation::cubic),
      global_tolerance_(prior.global_tolerance()) {
  const Tolerances& tolerances = prior.tolerances();
  const bool is_paired = prior.layout().type() == ErrorType::hessian;
  eigenvectors_.reserve(prior.n_directions());
  for (Index k = 0; k < prior.n_directions(); ++k) {
    Eigenvector d{};
    d.plus = is_paired ? 2 * k + 1 : k + 1;
    d.minus = is_paired ? 2 * k + 2 : 0;
    d.tolerance_plus = tolerances.delta_chi2[d.plus - 1];
    d.tolerance_minus = is_paired ? tolerances.delta_chi2[d.minus - 1] : d.tolerance_plus;
    d.scale = (std::sqrt(d.tolerance_plus) + std::sqrt(d.tolerance_minus)) / 2;
    if (linear_) {
      d.w_plus = 1, d.w_minus = -1;
      d.d_plus = is_paired ? 0.5 : 1, d.d_minus = is_paired ? -0.5 : 0;
    } else {
      // Without steps, a quadratic chi2 puts the members at dz = T+ and -T-.
      const double r = cubic_ ? std::abs(tolerances.steps[d.plus - 1] / tolerances.steps[d.minus - 1])
                              : std::sqrt(d.tolerance_plus / d.tolerance_minus);
      d.w_plus = 2 * r / (1 + r), d.w_minus = -2 / (1 + r);
      d.d_plus = 1 / (2 * r), d.d_minus = -r / 2;
      d.e_plus = (1 + 1 / r) / 4, d.e_minus = (1 + r) / 4;
    }
    eigenvectors_.push_back(d);
  }
}

PenaltyTerm Expansion::build_penalty_term(Index k) const {
  const Eigenvector& d = eigenvectors_[k];
  if (!cubic_) return PenaltyTerm::build_cubic(d.scale * d.scale, 0);
  // chi2 / w^2 = A + B w is the straight line through its values at the two members.
  const double curvature_plus = d.tolerance_plus / (d.w_plus * d.w_plus),
               curvature_minus = d.tolerance_minus / (d.w_minus * d.w_minus);
  const double b = (curvature_plus - curvature_minus) / (d.w_plus - d.w_minus);
  return PenaltyTerm::build_cubic(
      (curvature_minus * d.w_plus - curvature_plus * d.w_minus) / (d.w_plus - d.w_minus), b);
}

PenaltyTerm Expansion::build_half_parabolas(Index k) const {
  const Eigenvector& d = eigenvectors_[k];
  return PenaltyTerm::build_half_parabolas(d.tolerance_minus / (d.w_minus * d.w_minus),
                                           d.tolerance_plus / (d.w_plus * d.w_plus));
}

std::vector<PenaltyTerm> Expansion::build_penalty_terms(std::vector<Index>& replaced_indices) const {
  std::vector<PenaltyTerm> terms;
  terms.reserve(size());
  Matrix members(2, size());
  for (Index k = 0; k < size(); ++k) {
    terms.push_back(std::binary_search(replaced_indices.begin(), replaced_indices.end(), k)
                        ? build_half_parabolas(k)
                        : build_penalty_term(k));
    members.col(k) << eigenvectors_[k].w_plus, eigenvectors_[k].w_minus;
  }
  replace_cubics_past_turnover(members, terms, replaced_indices);
  return terms;
}

bool Expansion::replace_cubics_past_turnover(const MatrixView& points, std::vector<PenaltyTerm>& terms,
                                             std::vector<Index>& replaced_indices) const {
  const std::size_t previous_count = replaced_indices.size();
  for (Index k = 0; k < size() && cubic_; ++k) {
    if (!terms[k].is_past_turnover(points.col(k).minCoeff()) &&
        !terms[k].is_past_turnover(points.col(k).maxCoeff()))
      continue;
    terms[k] = build_half_parabolas(k);
    replaced_indices.insert(std::lower_bound(replaced_indices.begin(), replaced_indices.end(), k), k);
  }
  return replaced_indices.size() > previous_count;
}

Design Expansion::build_design() const {
  const Index n = size(), n_columns = (linear_ ? n : 2 * n) + 1;
  Vector chi2_scale(n_columns);
  for (Index j = 0; j + 1 < n_columns; ++j)
    chi2_scale[j] = eigenvectors_[j % n].scale * eigenvectors_[j % n].scale;
  chi2_scale[n_columns - 1] = chi2_scale.head(n).minCoeff();

  const auto fill = [this, n, n_columns](const Dataset& data, Index first, MatrixSpan columns) {
    const auto y = data.predictions().view().middleCols(first, columns.cols());
    for (Index k = 0; k < n; ++k) {
      const Eigenvector& d = eigenvectors_[k];
      // The row segments are too short for the hardware prefetcher.
      for (Index i = 0; data.n_points() > 1000 && k + 2 < n && i < y.cols(); i += 8) {
        __builtin_prefetch(y.row(eigenvectors_[k + 2].plus).data() + i);
        __builtin_prefetch(y.row(eigenvectors_[k + 2].minus).data() + i);
      }
      if (linear_) {
        columns.row(k) = d.d_plus * (y.row(d.plus) - y.row(d.minus));
      } else {
        const auto p = y.row(d.plus) - y.row(0), m = y.row(d.minus) - y.row(0);
        columns.row(k) = d.d_plus * p + d.d_minus * m;
        columns.row(n + k) = d.e_plus * p + d.e_minus * m;
      }
    }
    columns.row(n_columns - 1) = y.row(0) - data.values().segment(first, columns.cols()).transpose();
  };
  return {fill, chi2_scale};
}

Vector Expansion::compute_powers(const Vector& w) const {
  Vector v = Vector::Ones((linear_ ? 1 : 2) * size() + 1);
  v.head(size()) = w;
  if (!linear_) v.segment(size(), size()) = w.cwiseAbs2();
  return v;
}

void Expansion::write_coefficients(const VectorView& w, double* coefficients) const {
  const double* x = w.data();
  Eigen::Array2d sum = Eigen::Array2d::Zero();
  for (const Eigenvector& d : eigenvectors_) {
    const Eigen::Array2d pair =
        (Eigen::Array2d(d.d_plus, d.d_minus) + Eigen::Array2d(d.e_plus, d.e_minus) * *x) * *x;
    coefficients[d.plus] = pair[0], coefficients[d.minus] = pair[1];
    sum += pair, ++x;
  }
  coefficients[0] = 1 - sum.sum();
}

}  // namespace pdfreweight
