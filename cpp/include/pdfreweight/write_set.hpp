// Writing a mixture of a set's members as a new LHAPDF set.
#pragma once

#include "pdfreweight/mixing.hpp"
#include "pdfreweight/pdf_set.hpp"
#include "pdfreweight/staged_output.hpp"

namespace pdfreweight {

struct WriteOptions {
  /// Replace a set that this library wrote earlier. The source set and foreign files are never replaced.
  bool overwrite = false;

  /// Omit the parameter variations from the new set. This is required if they have different knots.
  bool drop_variations = false;

  /// Write the set even if Mixing::objection is not empty.
  bool force = false;
};

/// Writes the set, named after `directory`, completely or not at all. It keeps every subgrid and at least
/// nine digits, and records tolerances, steps and history so that it can be reweighted again. Couplings and
/// masses that differ between members are mixed like the knot values.
PDFREWEIGHT_API void write_set(const PDFSet& source, const Mixing& mixing,
                               const std::filesystem::path& directory, const WriteOptions& options = {},
                               const Execution& execution = {});

struct NewSet {
  const PDFSet* source;
  const Mixing* mixing;
  std::filesystem::path folder;
};

/// Writes `sets` in one transaction: no target changes until all are written, and a failure changes nothing.
PDFREWEIGHT_API void write_sets(const std::vector<NewSet>& sets, const WriteOptions& options = {},
                                const Execution& execution = {});

/// Adds the sets to `staged_output` without committing it. Its commit() checks their targets again. After an
/// exception, `staged_output` may hold an incomplete set and must be discarded.
PDFREWEIGHT_API void write_sets(const std::vector<NewSet>& sets, const WriteOptions& options,
                                StagedOutput& staged_output, const Execution& execution);

/// Stages the removal of a set. Throws InputError unless WriteOptions::overwrite would replace it.
PDFREWEIGHT_API void remove_set(const std::filesystem::path& directory, StagedOutput& staged_output);

}  // namespace pdfreweight
