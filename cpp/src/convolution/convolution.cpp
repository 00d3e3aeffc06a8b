// The subgrids are split into slices of one scale. The slices of each factorisation scale are one task.
#include "pdfreweight/convolution.hpp"

#include <cmath>

#include "convolution/scale_group.hpp"
#include "convolution/sorted.hpp"
#include "numerics/parallel.hpp"
#include "support/message.hpp"

namespace pdfreweight {
namespace {

void check_beams(const std::vector<Beam>& beams, std::size_t coupling_beam) {
  if (beams.size() > 2 || coupling_beam >= beams.size())
    throw_input_error("an interpolation grid needs one or two beams, but has ", beams.size());
  for (const Beam& beam : beams) {
    if (beam.members.size() != beams[0].members.size())
      throw_input_error("both beams need a member for each prediction");
    for (const Index member : beam.members) beam.set->info().layout().role(member);  // throws if out of range
  }
}

void check_subgrid(const Subgrid& subgrid, Index n_bins, std::size_t n_beams) {
  const Index n_scales = subgrid.mu_f.size();
  if (subgrid.bin < 0 || subgrid.bin >= n_bins || subgrid.mu_r.size() != n_scales ||
      (subgrid.x2.size() == 0) != (n_beams == 1) || subgrid.weights.rows() != n_scales * subgrid.x1.size() ||
      subgrid.weights.cols() != std::max<Index>(1, subgrid.x2.size()) ||
      subgrid.splitting_beam.value_or(0) >= n_beams) {
    throw_input_error("a subgrid of bin ", subgrid.bin, " does not match its nodes, the ", n_bins,
                      " bins or the ", n_beams, " beams");
  }
  if (subgrid.power < 0)
    throw_input_error("a subgrid of bin ", subgrid.bin, " has a negative power of alpha_s");
  // NaN cannot be a key of the sorted containers.
  const auto has_nan_factor = [](const PartonPair& pair) { return std::isnan(pair.factor); };
  if (subgrid.x1.hasNaN() || subgrid.x2.hasNaN() ||
      std::any_of(subgrid.channel.begin(), subgrid.channel.end(), has_nan_factor)) {
    throw_input_error("a subgrid of bin ", subgrid.bin, " has NaN as an x node or as a channel's factor");
  }
}

using ScaleGroup = std::pair<double, std::vector<Slice>>;

/// The slices that have a nonzero weight, by ascending factorisation scale.
std::vector<ScaleGroup> group_slices(const std::vector<FactorisedSubgrid>& subgrids) {
  std::map<double, std::vector<Slice>> slices_by_scale;
  for (const FactorisedSubgrid& factorised : subgrids) {
    const Subgrid& subgrid = *factorised.subgrid;
    for (Index scale = 0; scale < subgrid.mu_f.size(); ++scale) {
      const Slice slice{&factorised, scale};
      if (slice.get_weights().isZero(0)) continue;
      if (!(subgrid.mu_f[scale] > 0) || std::isnan(subgrid.mu_r[scale]))
        throw_input_error("an interpolation grid's scale is not positive");
      slices_by_scale[subgrid.mu_f[scale]].push_back(slice);
    }
  }
  return {std::make_move_iterator(slices_by_scale.begin()), std::make_move_iterator(slices_by_scale.end())};
}

/// alpha_s of a beam's members at the renormalisation scales of the slices.
class Couplings {
 public:
  Couplings(const Beam& beam, const std::vector<ScaleGroup>& groups) {
    for (const ScaleGroup& group : groups) {
      for (const Slice& slice : group.second) {
        const Subgrid& subgrid = *slice.factorised->subgrid;
        const double mu_r = subgrid.mu_r[slice.scale];
        if (subgrid.power != 0 && (scales_.empty() || scales_.back() != mu_r)) scales_.push_back(mu_r);
      }
    }
    if (scales_.empty()) return;
    sort_unique(scales_);
    const Matrix all_members = beam.set->alpha_s(Eigen::Map<Vector>(scales_.data(), Index(scales_.size())));
    values_ = all_members(beam.members, Eigen::seqN(0, all_members.cols())).transpose();
  }

  auto get_row(double mu_r) const { return values_.row(find_sorted_index(scales_, mu_r)); }

 private:
  std::vector<double> scales_;
  Matrix values_;  ///< scales x predictions
};

using BinSums = std::map<Index, Vector>;

BinSums sum_terms_by_bin(const std::vector<Slice>& slices, Matrix terms, const Couplings& couplings) {
  BinSums sums;
  for (Index index = 0; index < terms.rows(); ++index) {
    const Subgrid& subgrid = *slices[index].factorised->subgrid;
    auto term = terms.row(index);
    for (int power = 0; power < subgrid.power; ++power)
      term.array() *= couplings.get_row(subgrid.mu_r[slices[index].scale]).array();
    sums.try_emplace(subgrid.bin, Vector::Zero(terms.cols())).first->second += subgrid.factor * term;
  }
  return sums;
}

}  // namespace

Matrix convolve(const std::vector<Subgrid>& subgrids, Index n_bins, const std::vector<Beam>& beams,
                std::size_t coupling_beam, BeyondLastX beyond, const Execution& execution) {
  check_beams(beams, coupling_beam);
  const Index n_predictions = Index(beams[0].members.size());
  SubgridFactoriser factoriser(beams);
  std::vector<FactorisedSubgrid> factorised;
  double n_slices = 0;
  for (const Subgrid& subgrid : subgrids) {
    check_subgrid(subgrid, n_bins, beams.size());
    factorised.push_back(factoriser.factorise_subgrid(subgrid));
    n_slices += double(subgrid.mu_f.size());
  }
  const std::vector<ScaleGroup> groups = group_slices(factorised);
  const Couplings couplings(beams[coupling_beam], groups);

  const ScaleEvaluator first_evaluator(*beams[0].set, beams[0].members, beyond);
  std::optional<ScaleEvaluator> second_evaluator;
  std::vector<const ScaleEvaluator*> evaluators(beams.size(), &first_evaluator);
  if (beams.back().set != beams[0].set || beams.back().members != beams[0].members)
    evaluators[1] = &second_evaluator.emplace(*beams[1].set, beams[1].members, beyond);

  // The sums are added in the order of the groups, so that the result does not depend on the thread count.
  std::vector<BinSums> sums(groups.size());
  const int threads = choose_thread_count(n_slices * (2000 + 100 * double(n_predictions)), execution);
  parallel_for(Index(groups.size()), threads, execution, "convolving", [&](Index index, int) {
    const auto& [mu_f, slices] = groups[index];
    sums[index] = sum_terms_by_bin(slices, convolve_scale_group(slices, mu_f, evaluators), couplings);
  });
  Matrix result = Matrix::Zero(n_predictions, n_bins);
  for (const BinSums& group_sums : sums) {
    for (const auto& [bin, sum] : group_sums) result.col(bin) += sum;
  }
  if (!result.allFinite())
    throw_input_error(
        "the convolution is not finite; the interpolation grid contains NaN or infinite weights");
  return result;
}

}  // namespace pdfreweight
