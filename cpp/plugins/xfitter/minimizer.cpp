// The minimizer "Reweight" for xFitter 2.2. Only this file needs xFitter's headers.
#include <LHAPDF/Paths.h>

#include <fstream>
#include <iostream>

#include "run.hpp"

// xFitter's headers come last because they open the namespace std.
#include <BaseEvolution.h>
#include <BaseMinimizer.h>
#include <TheorEval.h>
#include <xfitter_cpp.h>
#include <xfitter_pars.h>

// Fortran symbols of xFitter that its C++ headers omit. Only the leading fields of a common block are
// declared.
extern "C" {
void update_theory_iteration_();
extern struct {
  int in_matrix[NTOT_C];
} cstatcovar_;
extern struct {
  int n_fitted, n_control, is_fitted[NTOT_C], is_split;
} coverfit_;
}

namespace pdfreweight::plugin {
namespace {

namespace fs = std::filesystem;

/// Returns a const node, because a lookup in a mutable node inserts the key.
const YAML::Node& get_parameters() { return XFITTER_PARS::rootNode; }

Options read_yaml_options() {
  const YAML::Node node = get_parameters()["Reweight"];
  if (!node || node.IsNull()) return {};
  if (!node.IsMap())
    throw_input_error("parameters.yaml: Reweight must contain indented lines such as 'DeltaChi2: 100'");
  std::vector<Header::Entry> entries;
  for (const auto& option : node) {
    const YAML::Node value = option.second;
    Header::Entry entry{option.first.Scalar(), Header::Entry::Kind::plain, {}, "parameters.yaml, Reweight"};
    if (value.IsSequence()) {
      entry.kind = Header::Entry::Kind::list;
      for (const YAML::Node& item : value) entry.items.push_back(item.Scalar());
    } else {
      entry.items.push_back(value.Scalar());
    }
    entries.push_back(entry);
  }
  return read_options(entries);
}

void check_other_tasks() {
  const YAML::Node profiler = get_parameters()["Profiler"], chain = get_parameters()["Minimizers"];
  if (profiler && !(profiler.IsMap() && profiler["Status"].as<std::string>("") == "Off")) {
    throw_input_error(
        "the Profiler is on, so the PDF errors would count twice; remove it, or give it Status: \"Off\"");
  }
  if (chain && chain.size() > 1)
    throw_input_error("other minimizers would not receive the result; use Minimizer: Reweight");
}

/// For each LHAPDF set, the names of the entries of `section` that read it.
std::map<std::string, std::vector<std::string>> find_set_readers(const char* section) {
  std::map<std::string, std::vector<std::string>> readers;
  for (const auto& entry : get_parameters()[section]) {
    const YAML::Node node = entry.second;
    if (node["class"].as<std::string>("") != "LHAPDF") continue;
    readers[node["set"].as<std::string>()].push_back(entry.first.Scalar());
  }
  return readers;
}

std::vector<Systematic> read_host_systematics() {
  std::vector<Systematic> systematics;
  for (int k = 0; k < systema_.nsys; ++k) {
    Systematic systematic{stringFromFortran(systema_.system[k], sizeof systema_.system[k]),
                          SystematicForm(systscal_.sysform[k]), csystprior_.syspriorscale[k]};
    for (int i = 0; steering_.asymerrorsiterations != 0 && i < cndatapoints_.npoints; ++i) {
      systematic.quadratic |= systasym_.omega[i][k] != 0;
    }
    systematics.push_back(systematic);
  }
  return systematics;
}

HostSettings read_host_settings(const std::vector<std::string>& free_parameters) {
  const auto has_nonzero = [](const auto* values) {
    return std::any_of(values, values + cndatapoints_.npoints, [](auto value) { return value != 0; });
  };
  HostSettings settings{read_host_systematics(), free_parameters};
  settings.correlation_files = has_nonzero(cstatcovar_.in_matrix);
  settings.fixed_predictions = has_nonzero(c_theo_.theo_fix);
  settings.extra_rescaling = chi2options_.chi2extrasystrescale;
  settings.control_sample = coverfit_.is_split;
  return settings;
}

Vector copy_point_array(const double* values) { return Vector::Map(values, cndatapoints_.npoints); }

HostChi2 read_host_chi2() {
  HostChi2 host;
  host.total = chi2data_theory_(1);  // fills the arrays below; with pseudodata, also the data
  host.log_term = cdatapoi_.chi2_poi_tot;
  host.data = copy_point_array(indata2_.daten_);
  host.predictions = copy_point_array(c_theo_.theo);
  host.uncorrelated = copy_point_array(systexport_.scerrors_);
  host.shifts = Matrix::Map(systexport_.scgamma_[0], host.data.size(), NSYSMAX_C).leftCols(systema_.nsys);
  host.systematics = read_host_systematics();
  host.dataset_of_point.assign(indata2_.jset_, indata2_.jset_ + host.data.size());
  for (const auto& [number, evaluator] : gTEmap) host.dataset_names[number] = evaluator->_ds_name;
  return host;
}

Vector predict_member(const std::vector<std::string>& evolutions, Index member) {
  for (const std::string& name : evolutions) {
    XFITTER_PARS::getEvolutionNode(name)["member"] = int(member);
    XFITTER_PARS::gEvolutions.at(name)->atConfigurationChange();
  }
  update_theory_iteration_();
  return copy_point_array(c_theo_.theo);
}

/// Returns the name of the set to reweight, and the evolutions that read it.
std::pair<std::string, std::vector<std::string>> select_set_and_evolutions(const Options& options) {
  const auto evolutions = find_set_readers("Evolutions");
  std::set<std::string> evolution_sets;
  for (const auto& entry : evolutions) evolution_sets.insert(entry.first);
  const std::string set = select_set(options, evolution_sets);
  if (find_set_readers("Decompositions").count(set)) {
    throw_input_error("a decomposition reads ", set,
                      " and would not follow its members; use EvolutionCopy instead");
  }
  for (const std::string& name : evolutions.at(set)) {
    if (XFITTER_PARS::getEvolutionNode(name)["member"].as<int>() == 0) continue;
    throw_input_error("the evolution ", name, " does not start from the central member; give it member: 0");
  }
  return {set, evolutions.at(set)};
}

Trust run_reweighting(const Options& options, const std::vector<std::string>& free_parameters) {
  check_settings(read_host_settings(free_parameters));
  const auto selection = select_set_and_evolutions(options);
  const std::string& name = selection.first;
  // LHAPDF's lookup returns the same files that xFitter reads.
  const PDFSet set(SetInfo(LHAPDF::findpdfsetinfopath(name), options.error_type));
  const Prior prior = build_prior(set, options);
  const HostChi2 host = read_host_chi2();
  const ProfileResult result = reweight_host(
      prior, options.profile, host, [&](Index member) { return predict_member(selection.second, member); });

  const std::string summary = format_summary(name, prior, host, result);
  std::cout << "\n" << summary << std::endl;
  const fs::path output = xfitter::getOutDirName(), summary_file = output / "reweight_summary.txt";
  const fs::path set_directory =
      output / (options.output_set.empty() ? name + "_reweighted" : options.output_set);
  write_set(set, result.mixing, set_directory, options.write);
  if (!(std::ofstream(summary_file) << summary << std::flush)) {
    throw OutputError("cannot write " + summary_file.string());
  }
  std::cout << "Wrote " << set_directory.string() << " and " << summary_file.string() << std::endl;
  return result.verdict.trust;
}

/// Exits with EXIT_FAILURE if `function` throws: no exception may unwind into Fortran, and xFitter's own
/// error handler exits with status 0.
template <class Function>
auto call_or_exit(Function function) {
  try {
    return function();
  } catch (const std::exception& error) {
    std::cerr << "[ERROR] Reweight: " << error.what() << std::endl;
    std::ofstream(fs::path(xfitter::getOutDirName()) / "Status.out") << "Failed";
    std::exit(EXIT_FAILURE);
  }
}

class Minimizer : public xfitter::BaseMinimizer {
 public:
  Minimizer() : BaseMinimizer("Reweight") {}

  void atStart() override {
    call_or_exit(check_other_tasks);  // here, since the Profiler runs before doMinimization
    options_ = call_or_exit(read_yaml_options);
  }

  void doMinimization() override {
    const Trust trust = call_or_exit([&] { return run_reweighting(options_, _allParameterNames); });
    if (trust != Trust::reliable)
      hf_errlog(14026623, "W: Reweight's verdict is not 'reliable'; see its summary");
  }

  /// Every failure exits the process before this is called.
  xfitter::ConvergenceStatus convergenceStatus() override { return xfitter::ConvergenceStatus::SUCCESS; }

 private:
  Options options_;
};

}  // namespace
}  // namespace pdfreweight::plugin

extern "C" PDFREWEIGHT_API xfitter::BaseMinimizer* create() { return new pdfreweight::plugin::Minimizer; }
