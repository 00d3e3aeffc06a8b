// The result of every operation: new members as linear combinations of old ones.
#pragma once

#include "pdfreweight/mixing_matrix.hpp"
#include "pdfreweight/prior.hpp"

namespace pdfreweight {

/// Each row of `coefficients` sums to one, so the new members satisfy the sum rules and DGLAP evolution.
struct PDFREWEIGHT_API Mixing {
  MixingMatrix coefficients;  ///< new members x old members
  MemberLayout old_layout;
  MemberLayout layout;  ///< of the new members

  /// Number of trailing unfitted members. Each keeps its header and its offset from member 0.
  Index n_carried = 0;

  /// Of the new error members before the unfitted ones; empty for replicas, or if unknown.
  Tolerances tolerances;

  /// One line for the history in a written set.
  std::string description;

  /// Number of trailing new error members that form a baseline, which is not fitted by default.
  Index n_baseline = 0;

  /// If not empty, the reason why the new set is unusable. It is then written only with WriteOptions::force.
  std::string objection = {};

  /// write_set() rejects another set than this one, and records the data in the new set.
  Provenance provenance = {};

  /// Maps `values` from old members x n to new members x n. The last `n_carried` rows may be omitted from
  /// both.
  Matrix apply(const MatrixView& values, const Execution& execution = {}) const;

  /// The mixing without the rows and columns of the parameter variations.
  Mixing without_variations() const;
};

/// Builds a Mixing from stored or edited fields. Throws InputError if they are inconsistent.
PDFREWEIGHT_API Mixing checked_mixing(MixingMatrix coefficients, MemberLayout old_layout, MemberLayout layout,
                                      Index n_carried, Tolerances tolerances, std::string description,
                                      Index n_baseline, std::string objection);

/// Maps each member to itself.
PDFREWEIGHT_API Mixing identity_mixing(const MemberLayout& layout);

}  // namespace pdfreweight
