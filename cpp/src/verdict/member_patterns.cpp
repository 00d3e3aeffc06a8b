// The tests rest on the arbitrary sign of an eigenvector: in a true Hessian set, the members' offsets from
// member 0 have random signs.
#include "verdict/member_patterns.hpp"

#include <algorithm>
#include <cmath>

#include "data/data_verdict.hpp"
#include "support/message.hpp"
#include "verdict/significance.hpp"

namespace pdfreweight {
namespace {

constexpr Index max_sampled_points = 8;

/// Sampled points x error members: the offsets from member 0, with each row normalised to unit length. Points
/// whose members differ only by rounding are omitted.
Matrix sample_member_offsets(const Dataset& data, Index member_count) {
  const auto members = data.predictions().view();
  const Index sample_count = std::min(max_sampled_points, data.n_points());
  Matrix offsets(sample_count, member_count);
  Index row_count = 0;
  for (Index sample = 0; sample < sample_count; ++sample) {
    const Index point = (2 * sample + 1) * data.n_points() / (2 * sample_count);
    auto row = offsets.row(row_count);
    row = members.col(point).segment(1, member_count).transpose().array() - members(0, point);
    const double norm = row.norm();
    if (norm > 1e-6 * std::abs(members(0, point))) row *= 1 / norm, ++row_count;
  }
  offsets.conservativeResize(row_count, Eigen::NoChange);
  return offsets;
}

/// The number of consecutive pairs whose midpoint is much closer to member 0 than its members are.
Index count_mirrored_pairs(const Matrix& offsets) {
  Index count = 0;
  for (Index k = 0; k + 1 < offsets.cols(); k += 2) {
    count += 4 * (offsets.col(k) + offsets.col(k + 1)).squaredNorm() <
             (offsets.col(k) - offsets.col(k + 1)).squaredNorm();
  }
  return count;
}

/// For a row of unit length, sum^2 / size is the fraction of its squared norm that is a common offset.
/// `min_count` is the number of eigenvectors from which equal signs are no coincidence.
bool has_common_offset(const Matrix& offsets, bool is_paired, double min_count) {
  const Index eigenvector_count = offsets.cols() / (is_paired ? 2 : 1);
  const bool has_enough_eigenvectors = double(eigenvector_count) >= min_count;
  Index point_count = 0;
  for (Index i = 0; i < offsets.rows(); ++i) {
    const double squared_sum = std::pow(offsets.row(i).sum(), 2),
                 common_fraction = squared_sum / double(offsets.cols());
    if (!is_paired) {
      point_count += has_enough_eigenvectors && (common_fraction > 0.8 || squared_sum > 30);
    } else if (common_fraction > 0.8) {
      point_count += eigenvector_count > 1;
    } else if (common_fraction > 0.05 && has_enough_eigenvectors) {
      // The slopes cancel in the midpoints of pairs, which therefore reveal a smaller offset.
      double midpoint_fraction = 0;
      for (Index k = 0; k < offsets.cols(); k += 2)
        midpoint_fraction += std::pow(offsets(i, k) + offsets(i, k + 1), 2) / 2;
      point_count += common_fraction > 0.8 * midpoint_fraction;
    }
  }
  return 2 * point_count > offsets.rows();
}

/// Whether member 0 is closer to the mean of the others than random signs allow at `p_value`. The sum of each
/// orthonormalised row is then a standard Gaussian.
bool is_centred_on_mean(Matrix& offsets, double p_value) {
  double chi2 = 0;
  for (Index rank = 0; rank < offsets.rows(); ++rank) {
    Index pivot = 0;
    auto remainder = offsets.bottomRows(offsets.rows() - rank);
    const double squared_norm = remainder.rowwise().squaredNorm().maxCoeff(&pivot);
    if (squared_norm < 1e-4) break;
    remainder.row(0).swap(remainder.row(pivot));
    remainder.row(0) *= 1 / std::sqrt(squared_norm);
    chi2 += std::pow(remainder.row(0).sum(), 2);
    if (chi2 > 0.5) break;  // too large for any rank up to max_sampled_points
    if (compute_upper_tail(-compute_chi2_significance(chi2, double(rank + 1))) < p_value) return true;
    for (Index i = 1; i < remainder.rows(); ++i)
      remainder.row(i) -= remainder.row(i).dot(remainder.row(0)) * remainder.row(0);
  }
  return false;
}

}  // namespace

void add_member_verdict(const Prior& prior, const std::vector<Dataset>& datasets, Verdict& verdict) {
  const ErrorType type = prior.layout().type();
  const bool is_paired = type == ErrorType::hessian;
  const Index member_count = prior.n_fitted(), pair_count = member_count / 2;
  const double dataset_count = double(datasets.size());
  std::vector<std::string> mirrored_labels, offset_labels, replica_labels;
  for (std::size_t d = 0; d < datasets.size(); ++d) {
    const Dataset& data = datasets[d];
    Matrix offsets = sample_member_offsets(data, member_count);
    if (offsets.rows() == 0) continue;
    // A pair of independent members is mirrored with a probability of at most 0.3.
    const double mirrored_count = double(count_mirrored_pairs(offsets));
    if (!is_paired && mirrored_count >= std::max(0.8 * double(pair_count), 10 + std::log2(dataset_count))) {
      mirrored_labels.push_back(format_dataset_label(datasets, d));
    } else if (type == ErrorType::replicas) {
      continue;
    } else if (has_common_offset(offsets, is_paired, 8 + std::log2(dataset_count))) {
      offset_labels.push_back(format_dataset_label(datasets, d));
    } else if (member_count >= 10 && mirrored_count < 0.6 * double(pair_count) &&
               is_centred_on_mean(offsets, 1e-4 / dataset_count)) {
      replica_labels.push_back(format_dataset_label(datasets, d));
    }
  }

  const auto report = [&](const std::vector<std::string>& labels, Trust level, std::string_view finding) {
    if (!labels.empty())
      verdict.doubt(level, format_message("in the predictions for ", format_list(labels), ", ", finding));
  };
  report(mirrored_labels, Trust::caution,
         "consecutive members mirror each other, as the pairs of a Hessian set do; if they are such pairs, "
         "use `error_type=hessian`");
  report(offset_labels, Trust::unreliable,
         "the error members have a common offset from the central member, which inflates the PDF "
         "uncertainty; compute member 0 with the same settings and normalisation as the others");
  report(replica_labels, Trust::unreliable,
         "member 0 is the mean of the others, as in a replica set, so the PDF uncertainty is far too large; "
         "use `error_type=replicas`");
}

}  // namespace pdfreweight
