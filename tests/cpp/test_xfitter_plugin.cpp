// The parts of the xFitter module that do not depend on xFitter's headers.
#include <fstream>

#include "../../cpp/plugins/xfitter/run.hpp"
#include "helpers.hpp"

using namespace pdfreweight;
using namespace pdfreweight::plugin;

namespace {

Options parse_options(const std::string& yaml) { return read_options(Header::parse(yaml, "card").entries()); }

/// Points 0 and 2 are one data set, and point 1 is another. Its chi2 is
///     (1 - 2 w + b)^2 + (2 + b)^2 + 1 + 4 b^2 + tolerance w^2 - 0.5
HostChi2 build_three_point_host() {
  HostChi2 host;
  host.data = Eigen::Vector3d(32, 22, 11);
  host.predictions = Eigen::Vector3d(30, 20, 10);
  host.uncorrelated = Eigen::Vector3d(2, 1, 1);
  host.shifts = Eigen::Vector3d(0, 1, 1);  // a systematic may be zero at its data set's first point
  host.systematics = {{"lumi", SystematicForm::nuisance, 4}};
  host.dataset_of_point = {1, 2, 1};
  host.dataset_names = {{1, "jets"}};
  host.log_term = -0.5;
  host.total = 4;  // at b = -1/2
  return host;
}

Vector predict_member(Index member) {
  return Eigen::Vector3d(30, 20, member == 0 ? 10 : member == 1 ? 12 : 8);
}

const Prior prior(MemberLayout("hessian", 3), {Vector::Constant(1, 4), {}});

/// A set of three identical members; only its headers are used.
PDFSet build_set(const std::string& error_type) {
  const TemporaryDirectory directory;
  const std::filesystem::path& set_directory = directory.path();
  std::ofstream(set_directory / "toy.info") << "NumMembers: 3\nErrorType: " << error_type << "\n";
  for (const std::string member : {"0", "1", "2"}) {
    std::ofstream(set_directory / ("toy_000" + member + ".dat")) << "Format: lhagrid1\n---\n0.1 1\n1 10\n21\n"
                                                                 << "1\n1\n0\n0\n---\n";
  }
  return PDFSet(SetInfo(set_directory / "toy.info"));
}

}  // namespace

TEST_CASE("xFitter module parses all options") {
  const Options options = parse_options(
      "DeltaChi2: [9, 16]\nSteps: [1, -2]\nMethod: cubic\nEigenvectors: 1\nNewDeltaChi2: 10\nSet: old\n"
      "ErrorType: hessian\nOutputSet: new\nVariations: drop\n");
  CHECK(options.prior.tolerances.delta_chi2 == Eigen::Vector2d(9, 16));
  CHECK(options.prior.tolerances.steps == Eigen::Vector2d(1, -2));
  CHECK(options.prior.n_directions == 1);
  CHECK(options.profile.approximation == Approximation::cubic);
  CHECK(options.profile.new_delta_chi2 == 10);
  CHECK(options.set == "old");
  CHECK(options.error_type == "hessian");
  CHECK(options.output_set == "new");
  CHECK(options.write.drop_variations);
}

TEST_CASE("xFitter module names an invalid option") {
  for (const std::string line :
       {"Tolerance: 10", "DeltaChi2: ten", "DeltaChi2: []", "Method: exact", "Method: [linear, cubic]",
        "Eigenvectors: 1.5", "Eigenvectors: 1e30", "NewDeltaChi2: 0", "OutputSet: ../new", "OutputSet: ''",
        "Variations: yes"}) {
    CHECK_INPUT_ERROR(parse_options(line), line.substr(0, line.find(':')).c_str());
  }
  const Header::Entry entry{"Set", Header::Entry::Kind::plain, {"old"}, "card"};
  CHECK_INPUT_ERROR(read_options({entry, entry}), "twice");
}

TEST_CASE("xFitter module rejects an ambiguous or missing set") {
  CHECK(select_set({}, {"a"}) == "a");
  CHECK(select_set(parse_options("Set: b"), {"a", "b"}) == "b");
  CHECK_INPUT_ERROR(select_set({}, {"a", "b"}), "sets: a b");
  CHECK_INPUT_ERROR(select_set(parse_options("Set: b"), {"a"}), "sets: a");
  CHECK_INPUT_ERROR(select_set({}, {}), "class LHAPDF");
}

TEST_CASE("xFitter module requires a tolerance, steps and an error type") {
  const PDFSet set = build_set("hessian");
  CHECK(build_prior(set, parse_options("DeltaChi2: 7")).global_tolerance() == 7);
  CHECK_INPUT_ERROR(build_prior(set, {}), "give DeltaChi2");
  CHECK_INPUT_ERROR(build_prior(set, parse_options("DeltaChi2: 7\nMethod: cubic")), "give Steps");
  CHECK_INPUT_ERROR(build_prior(build_set("unknown"), {}), "give ErrorType");
}

TEST_CASE("xFitter module rejects unsupported chi2 terms") {
  CHECK_NOTHROW(check_settings({{{"lumi"}}, {}}));
  for (const SystematicForm form :
       {SystematicForm::matrix, SystematicForm::offset, SystematicForm::external}) {
    CHECK_INPUT_ERROR(check_settings({{{"lumi"}, {"jes", form}}, {}}), "jes is not a nuisance");
  }
  CHECK_INPUT_ERROR(check_settings({{{"jes", SystematicForm::nuisance, 0}}, {}}), "PriorScaleFactor");
  CHECK_INPUT_ERROR(check_settings({{{"jes", SystematicForm::nuisance, 1, true}}, {}}),
                    "AsymErrorsIterations");
  CHECK_INPUT_ERROR(check_settings({{{"PDF_nuisance_param_01"}}, {}}), "twice");
  CHECK_INPUT_ERROR(check_settings({{}, {"alphas"}}), "alphas is free");
  CHECK_INPUT_ERROR(check_settings({{}, {}, true}), "&InCorr");
  CHECK_INPUT_ERROR(check_settings({{}, {}, false, true}), "&InTheory");
  CHECK_INPUT_ERROR(check_settings({{}, {}, false, false, true}), "ExtraSystRescale");
  CHECK_INPUT_ERROR(check_settings({{}, {}, false, false, false, true}), "ControlFitSplit");
}

TEST_CASE("xFitter module rejects inconsistent predictions and chi2") {
  HostChi2 host = build_three_point_host();
  CHECK_INPUT_ERROR(reweight_host(prior, {}, host, [](Index) { return predict_member(0); }),
                    "no prediction depends");
  CHECK_INPUT_ERROR(reweight_host(prior, {}, host, [](Index) { return predict_member(1); }),
                    "central predictions changed");
  host.total += 1e-5;
  CHECK_INPUT_ERROR(reweight_host(prior, {}, host, predict_member), "is 4.00001, but");
  CHECK_INPUT_ERROR(check_against_host({}), "no data points");
}

TEST_CASE("xFitter module matches the analytic solution") {
  // The minimum has 8 w - 2 b = 2 and 6 b - 2 w = -3, and the inverse of that matrix is the covariance.
  const HostChi2 host = build_three_point_host();
  const ProfileResult result = reweight_host(prior, {}, host, predict_member);
  CHECK(std::abs(result.w[0] - 3.0 / 22) < 1e-12);
  CHECK(std::abs(result.nuisances.values[0] - 2 * -5.0 / 11) < 1e-12);  // in units of its width, 1/2

  const std::string summary = format_summary("toy", prior, host, result);
  for (const char* line : {"Tolerance: 4 (given by the user)\nVerdict: caution\n", "  1 jets (2 points)\n",
                           "2' do not depend on the set", "4.000000       3.863636  total\n",
                           "0.136364       0.738549  1\n", "  1 lumi\n"}) {
    CHECK(summary.find(line) != std::string::npos);
  }
}
