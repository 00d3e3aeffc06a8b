#include "data/data_verdict.hpp"

#include "support/message.hpp"

namespace pdfreweight {

void add_data_notes(const DataDescription& description, Verdict& verdict) {
  for (const DatasetFit& fit : description.datasets) {
    if (fit.n_projected_out == 0) continue;
    verdict.notes.push_back(format_message(
        fit.n_projected_out, " singular or negative modes were projected out of the covariance of ",
        fit.name.empty() ? "a data set" : "'" + fit.name + "'"));
  }
  const Nuisances& nuisances = description.nuisances;
  std::vector<std::string_view> shared;
  for (std::size_t j = 0; j < nuisances.names.size(); ++j) {
    if (nuisances.shared[j]) shared.push_back(nuisances.names[j]);
  }
  if (!shared.empty())
    verdict.notes.push_back("systematics shared between data sets by name: " + format_list(shared));
}

std::string format_dataset_label(const std::vector<Dataset>& datasets, std::size_t index) {
  const bool needs_number = datasets.size() > 1 && datasets[index].name().empty();
  return needs_number ? format_message("data set ", index + 1) : datasets[index].label();
}

std::string format_dataset_names(const std::vector<Dataset>& datasets) {
  std::string names;
  for (const Dataset& data : datasets)
    names += (names.empty() ? "" : ", ") + (data.name().empty() ? "unnamed data" : data.name());
  if (datasets.size() > 8) return format_message(datasets.size(), " data sets");
  return names.empty() ? "no data" : names;
}

}  // namespace pdfreweight
