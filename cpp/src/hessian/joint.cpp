#include "pdfreweight/joint.hpp"

#include <algorithm>
#include <cmath>

#include "members/checks.hpp"
#include "members/member_algebra.hpp"
#include "numerics/dense.hpp"
#include "support/message.hpp"

namespace pdfreweight {
namespace {

/// The index in the prior's set of the i-th paired member. A member of a symmetric set supplies both of a
/// pair.
Index get_member_index(const Prior& prior, Index i) {
  return 1 + i * prior.layout().members_per_direction() / 2;
}

double compute_rescaling(const Prior& prior, std::optional<double> confidence_level) {
  const MemberLayout& layout = prior.layout();
  if (layout.type() == ErrorType::replicas)
    throw_input_error("a joint prior needs Hessian sets; convert the replicas first");
  if (confidence_level.has_value() != layout.confidence_level().has_value())
    throw_input_error("give the confidence level of all sets, or of none if they have the same");
  return confidence_level ? layout.rescaling_to(*confidence_level) : 1;
}

Index count_paired_members(const Prior& prior) {
  return 2 * prior.layout().n_core() / prior.layout().members_per_direction();
}

Vector convert_to_vector(const std::vector<double>& values) {
  return Eigen::Map<const Vector>(values.data(), Index(values.size()));
}

}  // namespace

JointPrior::JointPrior(std::vector<std::pair<Prior, Role>> parts) : parts_(std::move(parts)) {
  Index n_members = 1;
  std::vector<std::string> origins;
  bool has_steps = false;
  for (const auto& [prior, role] : parts_) {
    n_members += count_paired_members(prior);
    if (role != Role::fitted) continue;
    has_steps = has_steps || prior.tolerances().steps.size() > 0;
    if (!std::count(origins.begin(), origins.end(), prior.tolerances().origin))
      origins.push_back(prior.tolerances().origin);
  }
  if (origins.empty()) throw_input_error("at least one set of a joint prior must be fitted");
  const std::optional<double> confidence_level = parts_[0].first.layout().confidence_level();
  const MemberLayout layout("hessian", n_members, confidence_level);
  for (const auto& part : parts_)
    offsets_.push_back(Matrix::Zero(n_members, part.first.layout().n_members()));

  std::vector<double> fitted, steps, uncertain;
  Index row = 1;
  for (const Role role : {Role::fitted, Role::uncertainty, Role::fixed}) {
    for (std::size_t s = 0; s < parts_.size(); ++s) {
      const auto& [prior, part_role] = parts_[s];
      const Tolerances& part_tolerances = prior.tolerances();
      const double scale = compute_rescaling(prior, confidence_level);
      for (Index i = 0; i < count_paired_members(prior); ++i) {
        // A set's unfitted eigenvectors, such as those of a baseline, keep the role that its prior gives
        // them.
        const Index unfitted_index = i - 2 * prior.n_directions();
        const bool is_uncertain =
            part_role != Role::fixed && unfitted_index < prior.uncertain_tolerances().size();
        if (role != (unfitted_index < 0 ? part_role : is_uncertain ? Role::uncertainty : Role::fixed))
          continue;
        const Index member = get_member_index(prior, i);
        const double size = i % 2 == 1 && prior.layout().type() == ErrorType::symmhessian ? -scale : scale;
        offsets_[s](row, member) = size, offsets_[s](row++, 0) = -size;
        if (role == Role::fixed) continue;
        const double tolerance = scale * scale *
                                 (unfitted_index < 0 ? part_tolerances.delta_chi2[member - 1]
                                                     : prior.uncertain_tolerances()[unfitted_index]);
        (role == Role::fitted ? fitted : uncertain).push_back(tolerance);
        if (role == Role::fitted && has_steps)
          steps.push_back(part_tolerances.steps.size() > 0 ? scale * part_tolerances.steps[member - 1]
                                                           : std::sqrt(tolerance));
      }
    }
  }
  std::string origin;
  for (const std::string& part_origin : origins) origin += (origin.empty() ? "" : "; ") + part_origin;
  prior_.emplace(layout, Tolerances{convert_to_vector(fitted), convert_to_vector(steps), origin},
                 Index(fitted.size() / 2));
  Provenance provenance{"the fitted sets", 0, {}};
  for (const auto& [prior, role] : parts_) {
    const auto& entries = prior.provenance().data_fingerprints;
    auto& joint_entries = provenance.data_fingerprints;
    if (role == Role::fitted) joint_entries.insert(joint_entries.end(), entries.begin(), entries.end());
  }
  prior_ =
      prior_->with_uncertain_tolerances(convert_to_vector(uncertain)).with_provenance(std::move(provenance));
}

Matrix JointPrior::combine(const std::vector<Matrix>& observables) const {
  if (observables.size() != parts_.size())
    throw_input_error("there are ", observables.size(), " observables for ", parts_.size(), " sets");
  const Matrix& first = observables[0];
  Matrix total = Matrix::Zero(offsets_[0].rows(), first.cols());
  for (std::size_t s = 0; s < parts_.size(); ++s) {
    const Matrix& values = observables[s];
    if (values.rows() != offsets_[s].cols() || values.cols() != first.cols()) {
      throw_input_error("the observable for set ", s + 1, " must have ", offsets_[s].cols(), " members of ",
                        first.cols(), " values, but has ", values.rows(), " of ", values.cols());
    }
    check_finite(values, format_message("the observable for set ", s + 1));
    for (Index j = 0; j < first.cols(); ++j) {
      const double size = std::abs(first(0, j)) + (first.col(j).array() - first(0, j)).abs().maxCoeff();
      if (!(std::abs(values(0, j) - first(0, j)) <= 1e-3 * size))
        throw_input_error("member 0 of set ", s + 1, " does not give the first set's central prediction");
    }
    total += multiply_matrices(offsets_[s], values);
  }
  return total.rowwise() + first.row(0);
}

Mixing JointPrior::part(const Mixing& result, std::size_t index) const {
  if (index >= parts_.size() || parts_[index].second != Role::fitted)
    throw_input_error("set ", index + 1, " was not fitted, so it has not changed");
  const Matrix& offsets = offsets_[index];
  if (result.layout.type() != ErrorType::hessian || result.coefficients.rows() != offsets.rows() ||
      result.coefficients.cols() != offsets.rows()) {
    throw_input_error("the result is not one of profiling this joint prior");
  }
  const MemberLayout& old_layout = parts_[index].first.layout();
  const Index n_fitted = prior_->n_fitted(), n_variations = Index(old_layout.variations().size());
  Matrix part_coefficients = result.coefficients.multiply(offsets, offsets.rows());
  part_coefficients.col(0).array() += 1;

  // Omit the rows of the other sets' unfitted members.
  std::vector<Index> rows;
  for (Index row = 0; row < offsets.rows(); ++row) {
    if (row <= n_fitted || !offsets.row(row).isZero(0)) rows.push_back(row);
  }
  const Index n_core = Index(rows.size()) - 1;
  const double scale = compute_rescaling(parts_[index].first, prior_->layout().confidence_level());
  // The set's unfitted pairs keep their tolerances unless they are rescaled.
  const bool keeps_tolerances = n_core == n_fitted || (scale == 1 && old_layout.type() == ErrorType::hessian);
  const double variation_scale =
      scale * (compute_one_sigma_scale(prior_->layout()) / compute_one_sigma_scale(result.layout));
  Matrix coefficients(1 + n_core + n_variations, old_layout.n_members());
  for (Index i = 0; i < coefficients.rows(); ++i) {
    coefficients.row(i) = part_coefficients.row(i <= n_core ? rows[i] : 0);
    if (i > n_core)
      coefficients(i, 0) -= variation_scale,
          coefficients(i, old_layout.n_core() + i - n_core) += variation_scale;
  }
  const Provenance& source = parts_[index].first.provenance();
  return {std::move(coefficients),
          old_layout,
          old_layout.with_core(ErrorType::hessian, n_core, result.layout.confidence_level()),
          n_variations + (keeps_tolerances ? n_core - n_fitted : 0),
          keeps_tolerances ? result.tolerances : Tolerances{},
          "joint " + result.description,
          0,
          result.objection,
          {source.set_name, source.set_fingerprint, result.provenance.data_fingerprints}};
}

}  // namespace pdfreweight
