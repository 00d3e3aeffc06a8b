#include "pdfreweight/write_set.hpp"

#include <algorithm>
#include <cmath>

#include "lhapdf/keys.hpp"
#include "lhapdf/member_writer.hpp"
#include "lhapdf/new_headers.hpp"
#include "numerics/hash.hpp"
#include "numerics/parallel.hpp"
#include "support/message.hpp"
#include "support/text.hpp"

namespace pdfreweight {
namespace {

void check_set_name(const std::string& name) {
  if (!is_plain_word(name) || name[0] == '.') {
    throw_input_error("'", name,
                      "' cannot name a PDF set; use letters, digits and _ + - . only, and no dot first");
  }
}

/// The last line of a written .info file, from the text before it.
std::string format_checksum_line(std::string_view text) {
  std::uint64_t hash = 0;
  for (const char character : text) hash = mix_bits(hash + static_cast<unsigned char>(character));
  return format_message(keys::checksum, ": \"", std::hex, hash, "\"\n");
}

std::string format_info_file(Header header, const Provenance& provenance) {
  if (!provenance.data_fingerprints.empty()) {
    Header::Entry data{keys::data, Header::Entry::Kind::list, {}, {}};
    if (const Header::Entry* previous_data = header.find(keys::data)) data.items = previous_data->items;
    data.items.insert(data.items.end(), provenance.data_fingerprints.begin(),
                      provenance.data_fingerprints.end());
    // The oldest entries give way, so that the file stays within the reader's limit.
    auto first_kept = data.items.end();
    for (std::size_t size = 0; first_kept != data.items.begin() && size < Header::max_bytes / 2;)
      size += (--first_kept)->size();
    data.items.erase(data.items.begin(), first_kept);
    header.set(std::move(data));
  }
  header.erase(keys::checksum);
  const std::string text = header.to_yaml();
  return text + format_checksum_line(text);
}

/// False also if there is no checksum, as in the sets of earlier releases.
bool is_info_file_edited(const fs::path& file) {
  std::string buffer;
  const std::string_view text = read_file(file, Header::max_bytes, buffer);
  const std::size_t line_start = text.rfind(keys::checksum);
  return line_start != text.npos &&
         text.substr(line_start) != format_checksum_line(text.substr(0, line_start));
}

/// Whether `directory` contains only a set written by this library.
bool is_earlier_output(const fs::path& directory, const std::string& name) {
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(directory, error)) {
    const std::string file = entry.path().filename().string();
    const bool is_member =
        file.size() == name.size() + 9 && starts_with(file, name + "_") && entry.path().extension() == ".dat";
    if (!entry.is_regular_file(error) || !(is_member || file == name + ".info")) return false;
  }
  try {
    return SetInfo(directory / (name + ".info")).header().find(keys::format) != nullptr;
  } catch (const InputError&) {
    return false;
  }
}

/// Compares canonical paths. Neither needs to exist.
bool is_same_path(const fs::path& a, const fs::path& b) {
  std::error_code error, other_error;
  const fs::path canonical_path = fs::weakly_canonical(fs::absolute(a), error);
  return canonical_path == fs::weakly_canonical(fs::absolute(b), other_error) && !error;
}

/// Throws InputError unless `directory` is missing, empty, or an earlier output that may be replaced.
void check_target(const std::vector<fs::path>& source_directories, const fs::path& directory,
                  bool overwrite) {
  std::error_code error;
  if (!fs::exists(directory, error) || (fs::is_directory(directory, error) && fs::is_empty(directory, error)))
    return;
  for (const fs::path& source_directory : source_directories) {
    if (fs::equivalent(directory, source_directory, error))
      throw_input_error(directory.string(),
                        " is the input set, which is never overwritten; choose another name");
  }
  if (!is_earlier_output(directory, directory.filename().string())) {
    throw_input_error(
        directory.string(),
        " exists and is not just a set written by pdfreweight; choose another name, or remove it");
  }
  if (const fs::path file = directory / (directory.filename().string() + ".info"); is_info_file_edited(file))
    throw_input_error(file.string(),
                      " was edited, so its set is not replaced; choose another name, or remove it");
  if (!overwrite)
    throw_input_error(directory.string(),
                      " exists; choose another name, or replace it with `overwrite=True`");
}

void check_mixing(const MemberLayout& source, const std::string& name, const Mixing& mixing) {
  const MemberLayout& old_layout = mixing.old_layout;
  if (mixing.coefficients.cols() != source.n_members() || old_layout.type() != source.type() ||
      old_layout.n_core() != source.n_core()) {
    throw_input_error("the result was made for another set, with ", old_layout.n_members(),
                      " members of the error type '", old_layout.error_type(), "'; ", name, " has ",
                      source.n_members(), " of the type '", source.error_type(), "', so use its own prior");
  }
  const double assumed_confidence_level = old_layout.confidence_level().value_or(one_sigma);
  if (mixing.layout.confidence_level() &&
      std::abs(assumed_confidence_level - *source.confidence_level()) > 1e-3) {
    throw_input_error("the result assumes that the members are at ", assumed_confidence_level,
                      "% confidence, but ", name, " is at ", *source.confidence_level(),
                      "%; use its own prior");
  }
}

void write_set_files(const NewSet& set, const fs::path& directory, const fs::path& target,
                     const WriteOptions& options, const Execution& execution) {
  const std::string name = target.filename().string();
  const Mixing mixing = options.drop_variations ? set.mixing->without_variations() : *set.mixing;
  const MemberBasis basis(*set.source, mixing.coefficients, execution);
  const NewHeaders headers = build_new_headers(*set.source, mixing);
  std::error_code error;
  fs::create_directory(directory, error);
  if (error) throw_output_error(target, error);
  write_members(basis, headers.members, directory, target, execution);
  // The .info file is written last, so that the partial set of a killed process cannot be loaded.
  OutputFile info(directory / (name + ".info"), target);
  info.write(format_info_file(headers.set, mixing.provenance));
  info.close();
  report_progress(execution, "writing " + name, 1, 1);  // lets the callback cancel before the commit
}

}  // namespace

void write_sets(const std::vector<NewSet>& sets, const WriteOptions& options, StagedOutput& staged_output,
                const Execution& execution) {
  std::vector<fs::path> source_directories, targets;
  for (const NewSet& set : sets) source_directories.push_back(set.source->info().file().parent_path());
  for (const auto& [source, mixing, directory] : sets) {
    check_mixing(source->info().layout(), source->info().name(), *mixing);
    mixing->provenance.check_same_set(source->info().name(), source->fingerprint());
    if (!mixing->objection.empty() && !options.force)
      throw_input_error(mixing->objection, ". To write the set anyway, use `force=True`");
    const fs::path target = directory.has_filename() ? directory : directory.parent_path();
    check_set_name(target.filename().string());
    check_target(source_directories, target, options.overwrite);
    for (const fs::path& other : targets) {
      if (is_same_path(other, target))
        throw_input_error("two of the new sets would be ", target.string(), "; choose another name");
    }
    targets.push_back(target);
  }

  for (std::size_t i = 0; i < sets.size(); ++i) {
    // The target may change while the set is written. The closure outlives this call, so it holds copies.
    const auto recheck_target = [source_directories, target = targets[i], overwrite = options.overwrite] {
      check_target(source_directories, target, overwrite);
    };
    write_set_files(sets[i], staged_output.add(targets[i], recheck_target), targets[i], options, execution);
  }
}

void write_sets(const std::vector<NewSet>& sets, const WriteOptions& options, const Execution& execution) {
  StagedOutput staged_output;
  write_sets(sets, options, staged_output, execution);
  staged_output.commit(execution);
}

void remove_set(const fs::path& directory, StagedOutput& staged_output) {
  check_target({}, directory, true);
  staged_output.remove(directory);
}

void write_set(const PDFSet& source, const Mixing& mixing, const fs::path& directory,
               const WriteOptions& options, const Execution& execution) {
  write_sets({{&source, &mixing, directory}}, options, execution);
}

}  // namespace pdfreweight
