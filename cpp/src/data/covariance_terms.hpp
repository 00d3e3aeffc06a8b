// The terms of a dense covariance, over the concatenated points of one or more data sets.
#pragma once

#include <vector>

#include "pdfreweight/dataset.hpp"

namespace pdfreweight {

/// C = blockdiag(scale (covariance + diag(uncorrelated^2))) + systematics systematics^T
struct CovarianceTerms {
  struct Part {
    const Dataset* data;
    Index first;  ///< the index of its first point in C
    double scale;
  };

  std::vector<Part> parts;
  SharedMatrix systematics;

  Index size() const { return systematics.rows(); }
};

inline Matrix select_rows(const MatrixView& matrix, const std::vector<Index>& rows) {
  return matrix(rows, Eigen::seqN(0, matrix.cols()));
}

}  // namespace pdfreweight
