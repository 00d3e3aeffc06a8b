#include "pdfreweight/pdf_set.hpp"

#include <algorithm>
#include <numeric>

#include "io/files.hpp"
#include "lhapdf/file_names.hpp"
#include "lhapdf/keys.hpp"
#include "lhapdf/known_tolerance.hpp"
#include "lhapdf/member_parser.hpp"
#include "lhapdf/set_info.hpp"
#include "lhapdf/value_store.hpp"
#include "numerics/hash.hpp"
#include "numerics/parallel.hpp"
#include "support/message.hpp"

namespace pdfreweight {
namespace {

/// Returns the first member of each pair (2k - 1, 2k) whose offsets from the central member are antiparallel.
std::vector<Index> find_mirrored_pairs(const std::vector<Member>& members, Index n_core) {
  const Index n_values = members[0].knots->n_values(), stride = n_values / 2000 | 1;
  Matrix offsets = Matrix::Zero(n_core, n_values / stride);
  for (Index i = 0; i < n_core; ++i) {
    if (members[i + 1].knots != members[0].knots) continue;
    const double *values = members[i + 1].values.get(), *central = members[0].values.get();
    for (Index j = 0; j < offsets.cols(); ++j) offsets(i, j) = values[j * stride] - central[j * stride];
  }
  // Each knot is normalised, because the gluon at small x would otherwise dominate.
  for (Index j = 0; j < offsets.cols(); ++j) offsets.col(j).normalize();
  std::vector<Index> pairs;
  for (Index i = 0; i + 1 < n_core; i += 2) {
    if (offsets.row(i).normalized().dot(offsets.row(i + 1).normalized()) < -0.95) pairs.push_back(i + 1);
  }
  return pairs;
}

/// A file truncated at a subgrid boundary parses correctly, so only a comparison with other members detects
/// it.
void check_subgrids(const Knots& shorter, const Knots& longer, const fs::path& file) {
  if (shorter.q.size() < longer.q.size() &&
      std::equal(shorter.q.begin(), shorter.q.end(), longer.q.begin())) {
    throw_input_error(file.string(), " ends after ", shorter.q.size(), " of the ", longer.q.size(),
                      " subgrids that other members have; the file is truncated");
  }
}

fs::file_time_type get_modification_time(const fs::path& file) {
  std::error_code ignored;
  return fs::last_write_time(file, ignored);
}

}  // namespace

PDFSet::PDFSet(SetInfo info, const Execution& execution) : info_(std::move(info)) {
  const Index n_members = info_.layout().n_members();
  const fs::file_time_type modification_time = get_modification_time(info_.file());
  std::vector<fs::path> files;
  double bytes = 0;
  for (Index i = 0; i < n_members; ++i) {
    std::error_code error;
    files.push_back(info_.file().parent_path() / format_member_file_name(info_.name(), i));
    bytes += double(fs::file_size(files[i], error));
    if (error) {
      throw_input_error(files[i].string(), ": ", error.message(), "; the set should have ", n_members,
                        " members. Download or unpack it again");
    }
  }

  const int threads = choose_thread_count(bytes, execution);
  std::vector<MemberParser> parsers(threads);
  members_.resize(n_members);
  members_[0] = parsers[0].read(files[0]);
  const std::shared_ptr<const Knots> knots = members_[0].knots;
  const Index n_values = knots->n_values();
  // One block for the members with member 0's knots. The total file size bounds their number.
  const Index block_capacity = std::min(n_members, Index(bytes / 2) / n_values);
  const auto block = allocate_value_store(block_capacity * n_values);

  const auto store_values = [&](Index i, const std::vector<double>& values) {
    Member& member = members_[i];
    check_subgrids(*member.knots, *knots, files[i]);
    check_subgrids(*knots, *member.knots, files[0]);
    if (*member.knots == *knots) member.knots = knots;
    const bool in_block = member.knots == knots && i < block_capacity;
    const auto storage = in_block ? block : allocate_value_store(Index(values.size()));
    double* start = storage.get() + (in_block ? i * n_values : 0);
    std::copy(values.begin(), values.end(), start);
    member.values = {storage, start};
  };
  store_values(0, parsers[0].values());
  parallel_for(n_members - 1, threads, execution, "reading " + info_.name(), [&](Index i, int worker) {
    members_[i + 1] = parsers[worker].read(files[i + 1]);
    store_values(i + 1, parsers[worker].values());
  });
  if (get_modification_time(info_.file()) != modification_time)
    throw_input_error(info_.name(),
                      " was replaced while it was being read; try again when the other run has ended");
}

const Header::Entry* PDFSet::find(Index member, std::string_view key) const {
  const Header::Entry* member_entry = members_.at(member).header.find(key);
  return member_entry ? member_entry : info_.header().find(key);
}

// Stored results record the fingerprint, so the sampling and the hash must not change between releases.
std::uint64_t PDFSet::fingerprint() const {
  constexpr Index sample_size = 64;
  std::uint64_t hash = mix_bits(members_.size());
  for (const Member& member : members_) {
    const Index n_values = member.knots->n_values();
    Index stride = std::max<Index>(1, n_values / sample_size);
    // A stride that is coprime to the flavour count samples every flavour.
    while (std::gcd(stride, Index(member.knots->flavours.size())) > 1) ++stride;
    for (Index i = 0; i < n_values; i += stride) hash = update_hash(hash, member.values.get()[i]);
  }
  return hash;
}

const MemberLayout& PDFSet::checked_layout() const {
  check_declared_layout(info_);
  const MemberLayout& layout = info_.layout();
  const bool is_error_type_trusted = info_.error_type_was_given() || info_.header().find(keys::history);
  if (layout.type() != ErrorType::symmhessian || is_error_type_trusted) return layout;
  const std::vector<Index> pairs = find_mirrored_pairs(members_, layout.n_core());
  if (pairs.size() < 2) return layout;
  throw_input_error(info_.name(), " declares the ErrorType symmhessian, but members ", format_list(pairs),
                    " are each mirrored by the next, as pairs are. As symmhessian, each such eigenvector "
                    "would count twice; ",
                    "give `error_type`: hessian or symmhessian");
}

Prior PDFSet::prior(PriorOptions options) const {
  const MemberLayout& layout = checked_layout();
  const std::optional<KnownTolerance> known = info_.known_tolerance();
  const Index per_direction = layout.members_per_direction(), n_own = known ? known->n_own : layout.n_core();
  const Index n_directions =
      options.n_directions.value_or((options.fit_baseline ? layout.n_core() : n_own) / per_direction);
  const Index n_fitted = std::clamp<Index>(n_directions, 0, layout.n_core() / per_direction) * per_direction;

  Tolerances& tolerances = options.tolerances;
  if (known && known->delta_chi2.size() >= n_fitted) {
    Vector delta_chi2 = known->delta_chi2.head(n_fitted);
    if (tolerances.delta_chi2.size() == 0) {
      tolerances = {delta_chi2, tolerances.steps, known->origin};
    } else if (tolerances.delta_chi2.size() == 1 && n_fitted > n_own) {
      delta_chi2.head(n_own).setConstant(tolerances.delta_chi2[0]);  // the baseline keeps its known tolerance
      tolerances.delta_chi2 = delta_chi2;
    }
  }

  const auto fitted = members_.begin() + 1;
  const auto has_step = [](const Member& member) { return member.header.find(keys::step) != nullptr; };
  if (tolerances.steps.size() == 0 && std::all_of(fitted, fitted + n_fitted, has_step)) {
    tolerances.steps.resize(n_fitted);
    for (Index i = 0; i < n_fitted; ++i) tolerances.steps[i] = fitted[i].header.find(keys::step)->number();
  }
  const bool has_uncertain_baseline = !options.fix_baseline && layout.type() == ErrorType::hessian && known &&
                                      known->delta_chi2.size() > std::max(n_own, n_fitted);
  const Header::Entry* data = info_.header().find(keys::data);
  const bool lacks_tolerance = tolerances.delta_chi2.size() == 0;
  try {
    return Prior(layout, std::move(tolerances), n_directions)
        .with_uncertain_tolerances(has_uncertain_baseline
                                       ? Vector(known->delta_chi2.tail(known->delta_chi2.size() - n_fitted))
                                       : Vector())
        .with_provenance({info_.name(), fingerprint(), data ? data->items : std::vector<std::string>()});
  } catch (const InputError& error) {
    throw_input_error(info_.name(), ": ", error.what(),
                      lacks_tolerance ? format_tolerance_suggestion(info_.name()) : "");
  }
}

}  // namespace pdfreweight
