// Concatenation of the points of several data sets.
#pragma once

#include "numerics/memory.hpp"
#include "pdfreweight/dataset.hpp"

namespace pdfreweight {

inline Index count_points(const std::vector<Dataset>& datasets) {
  Index count = 0;
  for (const Dataset& data : datasets) count += data.n_points();
  return count;
}

/// Calls visitor(data set, index of its first point).
template <class Visitor>
void for_each_stacked(const std::vector<Dataset>& datasets, Visitor visitor) {
  Index first = 0;
  for (const Dataset& data : datasets) visitor(data, std::exchange(first, first + data.n_points()));
}

inline Vector stack_values(const std::vector<Dataset>& datasets) {
  Vector values(count_points(datasets));
  for_each_stacked(datasets, [&](const Dataset& data, Index first) {
    values.segment(first, data.n_points()) = data.values();
  });
  return values;
}

/// Concatenates the predictions of the first `n_members` members.
inline Matrix stack_predictions(const std::vector<Dataset>& datasets, Index n_members) {
  Matrix predictions = allocate_matrix(n_members, count_points(datasets));
  for_each_stacked(datasets, [&](const Dataset& data, Index first) {
    predictions.middleCols(first, data.n_points()) = data.predictions().view().topRows(n_members);
  });
  return predictions;
}

/// Copies `datasets` with their columns of the concatenated `predictions`.
inline std::vector<Dataset> replace_predictions(const std::vector<Dataset>& datasets,
                                                const MatrixView& predictions) {
  std::vector<Dataset> result;
  for_each_stacked(datasets, [&](const Dataset& data, Index first) {
    result.push_back(data.with_predictions(predictions.middleCols(first, data.n_points())));
  });
  return result;
}

}  // namespace pdfreweight
