// The notes and names that describe the data sets of a result.
#pragma once

#include "pdfreweight/data_fit.hpp"
#include "pdfreweight/dataset.hpp"
#include "pdfreweight/verdict.hpp"

namespace pdfreweight {

void add_data_notes(const DataDescription& description, Verdict& verdict);

/// Dataset::label(), or the number of an unnamed data set among several.
std::string format_dataset_label(const std::vector<Dataset>& datasets, std::size_t index);

/// Formats the names of `datasets` for the history of a written set.
std::string format_dataset_names(const std::vector<Dataset>& datasets);

}  // namespace pdfreweight
