// Seeded mutations of a small set. Each must give finite values or throw InputError. PDFREWEIGHT_FUZZ_CASES
// sets the case count.
#include <cstdlib>
#include <fstream>
#include <random>

#include "helpers.hpp"
#include "pdfreweight/pdfreweight.hpp"

using namespace pdfreweight;
namespace fs = std::filesystem;

namespace {

using Files = std::vector<std::string>;  // the .info file, then the members

const std::string info = R"(SetDesc: 'It''s a seed,
  on two lines' # remark
Authors: "A \"B\" \
  C"
Note: |
  block
Extra: {a: 1}
Format: lhagrid1
NumMembers: 3
ErrorType: hessian
ErrorConfLevel: 90
Flavors:
  - 1
  - 21
Interpolator: logcubic
Extrapolator: continuation
ForcePositive: 0
AlphaS_Type: ipol
AlphaS_Qs: [1, 4.5, 4.5,
  100]
AlphaS_Vals: [0.4, 0.22, 0.21, 0.11]
AlphaS_Lambda4: 0.3
AlphaS_Lambda5: 0.2
AlphaS_OrderQCD: 3
NumFlavors: 5
MBottom: 4.5
)";

Files build_seed_files() {
  Files files{info};
  for (const char* header : {"PdfType: central", "ParamVal: 1", "ParamVal: -1\nAlphaS_Type: analytic"}) {
    std::string text = std::string(header) + "\nFormat: lhagrid1\n---\n";
    for (const auto& [q, n_q] : {std::pair{"1 2 4.5", 3}, {"4.5 100", 2}}) {
      text += std::string("1e-3 0.1 1\n") + q + "\n1 21\n";
      for (int row = 0; row < 3 * n_q; ++row)
        text += std::to_string(files.size() + 0.25 * row) + " " + std::to_string(9 - row) + ".5D-01\n";
      text += "---\n";
    }
    files.push_back(text);
  }
  return files;
}

void mutate_text(std::string& text, std::mt19937& random) {
  // clang-format off
  static const std::vector<std::string> tokens{
      "", "0", "-1", "1", "2", "4.5", "100", "1e308", "-1e308", "1e200", "1e-200", "1e-320", "1e999", "nan", "inf",
      "9999", "2147483648", "0.10000000000000002", std::string(400, '9'), std::string(1, '\0'), "\xEF\xBB\xBF",
      "\n", "\r", "\t", "\n  ", "\n- ", "---", "#", ": ", "'", "\"", "\\", "[", "]", "{", ",", "|", ">-",
      "replicas", "symmhessian+as", "linear", "cubic", "nearest", "error", "analytic"};
  // clang-format on
  const std::size_t position = random() % (text.size() + 1);
  const auto find_span = [&](const char* separators) {
    const std::size_t first = position == 0 ? 0 : text.find_last_of(separators, position - 1) + 1;
    return std::pair{first, std::min(text.find_first_of(separators, position), text.size()) - first};
  };
  const auto [token, token_size] = find_span(" \n,[]");
  const auto [line, line_size] = find_span("\n");
  const std::string& replacement = tokens[random() % tokens.size()];
  const auto kind = random() % 12;
  if (kind == 0) text.resize(position);
  if (kind == 1) text.erase(position, 1 + random() % 8);
  if (kind == 2) text.replace(position, 1, 1, char(random()));
  if (kind == 3) text.erase(line, line_size + 1);
  if (kind == 4) text.insert(line, text.substr(line, line_size + 1));
  if (kind == 5 || kind == 6) text.insert(position, replacement);
  if (kind > 6) text.replace(token, token_size, replacement);
}

template <class Call>
bool throws_input_error(Call call) {
  try {
    call();
  } catch (const InputError&) {
    return true;
  }
  return false;
}

struct SetDirectory {
  const TemporaryDirectory directory;
  const std::string path = directory.path();

  PDFSet load_set(const Files& files) const {
    for (std::size_t i = 0; i < files.size(); ++i) {
      const std::string file = path + (i ? "/S_000" + std::to_string(i - 1) + ".dat" : "/S.info");
      fs::remove(file);  // some file systems flush a file that is rewritten in place
      std::ofstream(file) << files[i];
    }
    return PDFSet(path);
  }

  /// Returns whether all steps succeed. An InputError in one evaluation does not skip the others.
  bool evaluate_set(const Files& files) const {
    std::optional<PDFSet> set;
    if (throws_input_error([&] { set = load_set(files); })) return false;
    int error_count = throws_input_error([&] {
      PriorOptions options;
      options.tolerances.delta_chi2 = Vector::Ones(1);
      set->prior(options);
    });
    for (const double q : {0.5, 1.5, 4.5, 30.0, 100.0, 1e4}) {
      const Vector x = Eigen::Vector4d(1e-7, 0.01, 0.1, 1), scales = Vector::Constant(4, q);
      error_count += throws_input_error([&] { CHECK(set->xf({21, 1, 21, 1}, x, scales).allFinite()); });
      error_count += throws_input_error([&] { CHECK(set->alpha_s(scales).allFinite()); });
    }
    return error_count == 0;
  }
};

Files build_edited_files(std::size_t file, const std::string& old_text, const std::string& replacement) {
  Files files = build_seed_files();
  files[file].replace(files[file].find(old_text), old_text.size(), replacement);
  return files;
}

}  // namespace

TEST_CASE("mutated sets give finite values or throw InputError") {
  const char* setting = std::getenv("PDFREWEIGHT_FUZZ_CASES");
  const int count = setting ? std::atoi(setting) : 1000;
  const SetDirectory set_directory;
  CHECK(set_directory.evaluate_set(build_seed_files()));
  int accepted_count = 0;
  for (int case_index = 0; case_index < count; ++case_index) {
    std::mt19937 random(case_index);
    Files files = build_seed_files();
    std::string& text = files[case_index % 2 ? 0 : 1 + random() % 3];
    do mutate_text(text, random);
    while (random() % 2);
    INFO("case ", case_index, ":\n", text);
    REQUIRE_NOTHROW(accepted_count += set_directory.evaluate_set(files));
  }
  CHECK(accepted_count > 0);
  CHECK(accepted_count < count);
  if (setting) MESSAGE(count, " mutated sets, ", accepted_count, " accepted");
}

TEST_CASE("values that overflow are rejected") {
  const SetDirectory set_directory;
  CHECK(!set_directory.evaluate_set(build_edited_files(1, "1.250000", std::string(400, '9'))));
  CHECK(!set_directory.evaluate_set(build_edited_files(1, "1.250000", std::string(400, '9') + ".5")));
  CHECK(!set_directory.evaluate_set(build_edited_files(1, "9.5D-01", "1e308")));
  CHECK(!set_directory.evaluate_set(build_edited_files(1, "4.5 100", "4.5 1e200")));
  CHECK(!set_directory.evaluate_set(build_edited_files(1, "1 2 4.5", "1e-200 2 4.5")));
  CHECK(!set_directory.evaluate_set(
      build_edited_files(0, "1, 4.5, 4.5,\n  100", "1e200, 2e200, 3e200, 4e200")));
  CHECK(!set_directory.evaluate_set(build_edited_files(0, "0.4, 0.22", "1e308, 1e-300")));
  CHECK(set_directory.evaluate_set(build_edited_files(1, "1.250000", "0." + std::string(400, '0') + "1")));
}

TEST_CASE("oversized counts are rejected before allocation") {
  std::string knots;
  for (int i = 1; i <= 20000; ++i) knots += std::to_string(i) + " ";
  const SetDirectory set_directory;
  CHECK(!set_directory.evaluate_set(
      build_edited_files(1, "1e-3 0.1 1\n1 2 4.5\n1 21", knots + "\n" + knots + "\n" + knots)));
  CHECK(!set_directory.evaluate_set(build_edited_files(0, "NumMembers: 3", "NumMembers: 1e18")));
}
