// The convolution of PDFs with the leading-order splitting matrix.
#pragma once

#include "lhapdf/scale_evaluator.hpp"

namespace pdfreweight {

/// x (P0 (x) f) in the layout of ScaleEvaluator::evaluate, where df / dln Q^2 = alpha_s / 2 pi P0 (x) f for
/// five flavours. It is zero for any flavour but those quarks and the gluon, whose id must be 21.
Matrix evaluate_splitting(const ScaleEvaluator& evaluator, const std::vector<int>& flavours,
                          const std::vector<double>& x, double q);

}  // namespace pdfreweight
