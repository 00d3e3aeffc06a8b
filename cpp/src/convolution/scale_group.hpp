// The convolution of all weights that share a factorisation scale.
#pragma once

#include "convolution/factorisation.hpp"
#include "lhapdf/scale_evaluator.hpp"

namespace pdfreweight {

/// The weights of a subgrid at one scale.
struct Slice {
  const FactorisedSubgrid* factorised;
  Index scale;

  auto get_weights() const {
    const Subgrid& subgrid = *factorised->subgrid;
    return subgrid.weights.view().middleRows(scale * subgrid.x1.size(), subgrid.x1.size());
  }
};

/// slices x predictions, without the subgrid's factor and the coupling. `evaluators` has an entry for each
/// beam; beams with the same entry share their PDF values. Every slice must have a nonzero weight.
Matrix convolve_scale_group(const std::vector<Slice>& slices, double mu_f,
                            const std::vector<const ScaleEvaluator*>& evaluators);

}  // namespace pdfreweight
