// The chi2 of data against the original set, in the parts that LHC papers print.
//
// With r = prediction - data, the slopes D of the members rescaled to 68%, the correlated systematics beta,
// and each data set's remaining covariance V, the total is
//
//     min over s and w of   sum over data sets (r + D w - beta s)^T V^-1 (r + D w - beta s) + |s|^2 + |w|^2
//       = r^T (V + beta beta^T + D D^T)^-1 r.
//
// It depends on neither the tolerances nor the weights of the data sets. Members that the prior holds fixed
// are not in D.
#pragma once

#include <vector>

#include "pdfreweight/execution.hpp"

namespace pdfreweight {

class Dataset;
class Prior;

struct Chi2Parts {
  Vector partial;          ///< the term of each data set
  double correlated = 0;   ///< |s|^2
  double pdf_penalty = 0;  ///< |w|^2
  double total = 0;
  double p_value = 1;  ///< of `total`, with one degree of freedom for each point
};

struct Chi2Table {
  /// For each data set, without the points of infinite uncertainty and the modes that were projected out.
  std::vector<Index> n_points;
  Chi2Parts with_pdf_uncertainty;
  Chi2Parts without_pdf_uncertainty;  ///< at w = 0
};

/// Needs no fit, and accepts data that the set contains. After a fit, Verdict::chi2_table may have it.
PDFREWEIGHT_API Chi2Table compute_chi2_table(const Prior& prior, const std::vector<Dataset>& datasets,
                                             const Execution& execution = {});

}  // namespace pdfreweight
