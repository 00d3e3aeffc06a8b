// The chi2 of data for any predictions.
#pragma once

#include "pdfreweight/dataset.hpp"

namespace pdfreweight {

class Likelihood;

/// Factorises the covariance once. Multiplicative systematics remain scaled to each data set's first
/// prediction. Evaluation is thread-safe.
class PDFREWEIGHT_API DataChi2 {
 public:
  explicit DataChi2(std::vector<Dataset> datasets, const Execution& execution = {});

  /// The total point count of all data sets.
  Index n_points() const;

  /// One chi2 for each row of `predictions`, whose columns are the concatenated points of all data sets.
  Vector operator()(const MatrixView& predictions, const Execution& execution = {}) const;

 private:
  std::shared_ptr<const std::vector<Dataset>> datasets_;
  std::shared_ptr<const Likelihood> likelihood_;
};

}  // namespace pdfreweight
