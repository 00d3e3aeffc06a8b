// Hashes of data points, by which a written set recognises the data that it already contains.
//
// An entry is "added S HEX" or "removed S HEX". HEX has 16 digits for each sampled point: a hash of its value
// and total uncertainty, and one of its value and the next point's, which still matches if the uncertainty
// scales with the prediction. A point is sampled if the lowest S bits of the hash of its value are zero.
// Users' sets hold these entries, so the hashes must not change between releases.
#pragma once

#include "pdfreweight/dataset.hpp"
#include "pdfreweight/prior.hpp"

namespace pdfreweight {

/// Throws InputError if the set of `prior` records that points of `datasets` were already added or, with
/// `is_removal`, already removed. Asimov pseudodata are exempt.
void check_new_to_set(const Prior& prior, const std::vector<Dataset>& datasets, bool is_removal = false);

/// Calls check_new_to_set, and returns the provenance of the mixing matrix that the fit will give.
Provenance build_fit_provenance(const Prior& prior, const std::vector<Dataset>& datasets,
                                bool is_removal = false);

}  // namespace pdfreweight
