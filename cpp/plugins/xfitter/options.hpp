// The options under the key Reweight of xFitter's parameters.yaml.
#pragma once

#include <algorithm>
#include <cmath>
#include <set>
#include <sstream>

#include "pdfreweight/errors.hpp"
#include "pdfreweight/pdf_set.hpp"
#include "pdfreweight/profile.hpp"
#include "pdfreweight/write_set.hpp"

namespace pdfreweight::plugin {

template <class... Parts>
[[noreturn]] void throw_input_error(const Parts&... parts) {
  std::ostringstream message;
  message.precision(10);
  (message << ... << parts);
  throw InputError(message.str());
}

struct Options {
  std::string set, error_type, output_set;
  PriorOptions prior;
  ProfileOptions profile;
  WriteOptions write;
};

inline std::string get_single_value(const Header::Entry& entry) {
  if (entry.kind == Header::Entry::Kind::list)
    throw_input_error(entry.place, ": ", entry.key, " takes one value");
  return entry.items[0];
}

inline void apply_option(const Header::Entry& entry, Options& options) {
  const auto require = [&](bool condition, const char* rule) {
    if (!condition) throw_input_error(entry.place, ": ", entry.key, " must be ", rule);
  };
  require(!entry.items.empty() && !entry.items[0].empty(), "given a value, or left out");
  if (entry.key == "DeltaChi2") {
    options.prior.tolerances.delta_chi2 = entry.numbers();
  } else if (entry.key == "Steps") {
    options.prior.tolerances.steps = entry.numbers();
  } else if (entry.key == "Method") {
    const std::string name = get_single_value(entry);
    require(name == "linear" || name == "quadratic" || name == "cubic", "linear, quadratic or cubic");
    options.profile.approximation = approximation_named(name);
  } else if (entry.key == "Eigenvectors") {
    const double count = entry.number();
    require(count == std::trunc(count) && count >= 1 && count < MemberLayout::max_members,
            "a whole number from 1 to the set's number of eigenvectors");
    options.prior.n_directions = Index(count);
  } else if (entry.key == "NewDeltaChi2") {
    options.profile.new_delta_chi2 = entry.number();
    require(*options.profile.new_delta_chi2 > 0, "positive");
  } else if (entry.key == "Set") {
    options.set = get_single_value(entry);
  } else if (entry.key == "ErrorType") {
    options.error_type = get_single_value(entry);
  } else if (entry.key == "OutputSet") {
    const std::string& name = options.output_set = get_single_value(entry);
    require(name[0] != '.' && name.find_first_of("/\\ ") == std::string::npos,
            "a plain name; the set is written into the OutputDirectory");
  } else if (entry.key == "Variations") {
    const std::string choice = get_single_value(entry);
    require(choice == "keep" || choice == "drop", "keep or drop");
    options.write.drop_variations = choice == "drop";
  } else {
    throw_input_error(entry.place, ": there is no option ", entry.key,
                      "; choose from DeltaChi2, Steps, Method, ",
                      "Eigenvectors, NewDeltaChi2, Set, ErrorType, OutputSet and Variations");
  }
}

inline Options read_options(const std::vector<Header::Entry>& entries) {
  Options options;
  std::set<std::string> seen;
  for (const Header::Entry& entry : entries) {
    if (!seen.insert(entry.key).second)
      throw_input_error(entry.place, ": ", entry.key, " is given twice; keep one");
    apply_option(entry, options);
  }
  return options;
}

/// Returns the name of the set to reweight, which must be in `evolution_sets`.
inline std::string select_set(const Options& options, const std::set<std::string>& evolution_sets) {
  if (evolution_sets.empty())
    throw_input_error("no evolution has the class LHAPDF; add one with the set to reweight");
  if (options.set.empty() && evolution_sets.size() == 1) return *evolution_sets.begin();
  if (evolution_sets.count(options.set)) return options.set;
  std::string names;
  for (const std::string& name : evolution_sets) names += " " + name;
  throw_input_error("the option Set must name one of the LHAPDF evolutions' sets:", names);
}

/// Validates before any member is computed, with error messages that name the module's options.
inline Prior build_prior(const PDFSet& set, const Options& options) {
  const SetInfo& info = set.info();
  if (info.layout().type() == ErrorType::none) {
    throw_input_error(info.name(), " has no error type; give ErrorType: hessian, symmhessian or replicas");
  }
  if (info.layout().type() != ErrorType::replicas && options.prior.tolerances.delta_chi2.size() == 0 &&
      !info.known_tolerance()) {
    throw_input_error("the tolerance of ", info.name(),
                      " is not known; give DeltaChi2, the increase of the original fit's chi2 at its error "
                      "members. xFitter's Profiler takes 1");
  }
  Prior prior = set.prior(options.prior);
  if (options.profile.approximation == Approximation::cubic && prior.tolerances().steps.size() == 0) {
    throw_input_error(
        "the cubic method needs the step dz to each error member; give Steps, or use Method: quadratic");
  }
  return prior;
}

}  // namespace pdfreweight::plugin
