// Interpolation grids, such as PineAPPL's, convolved with all members of a set in one pass.
#pragma once

#include "pdfreweight/pdf_set.hpp"

namespace pdfreweight {

/// One term of a partonic channel: factor f1(first) f2(second).
struct PartonPair {
  int first, second;
  double factor;
};

/// Adds to its bin the sum over scales s, nodes i and j, and pairs of
///
///     factor alpha_s(mu_r[s])^power weights[s][i][j] pair.factor f1(x1[i], mu_f[s]) f2(x2[j], mu_f[s])
///
/// With one hadron, x2 is empty, j has one value and f2 is 1.
struct Subgrid {
  Index bin = 0;
  int power = 0;
  double factor = 1;
  std::vector<PartonPair> channel;
  Vector mu_r, mu_f;  ///< in GeV
  Vector x1, x2;
  SharedMatrix weights;  ///< (scales x nodes of x1) x nodes of x2
  /// The beam whose f is replaced by P0 (x) f, the convolution with the leading-order splitting matrix for
  /// five flavours. It is normalised so that df / dln Q^2 = alpha_s / 2 pi P0 (x) f.
  std::optional<std::size_t> splitting_beam = {};
};

struct Beam {
  const PDFSet* set;
  std::vector<Index> members;  ///< the member index for each prediction
  bool conjugate = false;      ///< the beam is the antiparticle of the set's hadron
};

/// Predictions x bins, for one or two beams. alpha_s is that of the members of beams[coupling_beam].
PDFREWEIGHT_API Matrix convolve(const std::vector<Subgrid>& subgrids, Index n_bins,
                                const std::vector<Beam>& beams, std::size_t coupling_beam = 0,
                                BeyondLastX beyond = BeyondLastX::error, const Execution& execution = {});

/// Rows x members: for each row of `weights`, whose columns are (flavours x nodes), the sum of
///
///     weights[row][f][i] x[i] f(flavours[f], x[i], scales[row])
PDFREWEIGHT_API Matrix convolve_rows(const MatrixView& weights, const std::vector<int>& flavours,
                                     const VectorView& x, const VectorView& scales, const PDFSet& set,
                                     const std::vector<Index>& members,
                                     BeyondLastX beyond = BeyondLastX::error,
                                     const Execution& execution = {});

}  // namespace pdfreweight
