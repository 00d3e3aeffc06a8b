#include "data/joint_group.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/symmetric_eigen.hpp"

namespace pdfreweight {
namespace {

/// Projects out the singular modes of C, and attributes them to the members. Each member that contributes to
/// them must allow the projection.
void project_group(JointGroup& group, const CovarianceTerms& terms, CovarianceDefect defect,
                   const Execution& execution) {
  const auto allows_projection = [](const JointGroup::Member& member) {
    return member.data->errors().project;
  };
  if (std::none_of(group.members.begin(), group.members.end(), allows_projection))
    throw_covariance_defect(terms, defect);
  const Vector shares = group.covariance.project(terms, execution);
  double cumulative_share = 0;
  for (JointGroup::Member& member : group.members) {
    const auto member_shares = shares.segment(member.first_point, member.data->n_points());
    if (member_shares.sum() > 0.01 && !allows_projection(member)) {
      defect.point = member.first_point + member.data->n_points() - 1;
      throw_covariance_defect(terms, defect);
    }
    const Index previous_count = std::lround(cumulative_share);
    member.n_projected_out = std::lround(cumulative_share += member_shares.sum()) - previous_count;
  }
}

}  // namespace

JointGroup::JointGroup(std::vector<Member> input_members, const Vector& shared_prior, Matrix input_design,
                       const Execution& execution)
    : members(std::move(input_members)), design(std::move(input_design)) {
  CovarianceTerms terms;
  Index n_points = 0, n_local = 0;
  for (Member& member : members) {
    member.first_point = std::exchange(n_points, n_points + member.data->n_points());
    n_local += member.n_local();
    shared.insert(shared.end(), member.shared.begin(), member.shared.end());
    terms.parts.push_back({member.data, member.first_point, 1 / member.data->weight()});
  }
  std::sort(shared.begin(), shared.end());
  shared.erase(std::unique(shared.begin(), shared.end()), shared.end());

  Vector prior_sigma(n_local + Index(shared.size()));
  prior_sigma.tail(shared.size()) = shared_prior(shared).cwiseSqrt().cwiseInverse();
  Matrix systematics = Matrix::Zero(n_points, prior_sigma.size());
  Index first_local = 0;
  for (const Member& member : members) {
    auto rows = systematics.middleRows(member.first_point, member.data->n_points());
    const auto beta = member.systematics.view();
    rows.middleCols(first_local, member.n_local()) = beta.leftCols(member.n_local());
    prior_sigma.segment(first_local, member.n_local()).setConstant(1 / std::sqrt(member.data->weight()));
    first_local += member.n_local();
    for (std::size_t j = 0; j < member.shared.size(); ++j) {
      const Index column = std::lower_bound(shared.begin(), shared.end(), member.shared[j]) - shared.begin();
      rows.col(n_local + column) = beta.col(member.n_local() + Index(j));
    }
  }
  systematics *= prior_sigma.asDiagonal();
  terms.systematics = std::move(systematics);
  const std::string label = members[0].data->label() + ", with the data sets that share its systematics,";
  if (const auto defect = covariance.factorise(terms, label, execution))
    project_group(*this, terms, *defect, execution);

  whitened.resize(covariance.n_modes(), design.cols());
  covariance.whiten(design, whitened, execution);
  covariance.remove_projected_modes(design, execution);
  gain.resize(covariance.n_modes(), prior_sigma.size());
  covariance.whiten(terms.systematics.view(), gain, execution);

  // In units of the prior, the conditional covariance is 1 - beta^T C^-1 beta.
  const Spectrum spectrum = compute_spectrum(
      Matrix(Matrix::Identity(gain.cols(), gain.cols()) - compute_gram(gain, execution)), execution);
  const Index rank = (spectrum.values.array() > 1e-14).count();
  is_indefinite = spectrum.values[0] < -0.01;
  conditional_factor = spectrum.values.tail(rank).cwiseSqrt().asDiagonal() *
                       spectrum.vectors.bottomRows(rank) * prior_sigma.asDiagonal();
  gain *= prior_sigma.asDiagonal();
}

Index JointGroup::count_degrees_of_freedom() const {
  Index count = -covariance.n_projected_out();
  for (const Member& member : members) count += member.data->n_data();
  return count;
}

}  // namespace pdfreweight
