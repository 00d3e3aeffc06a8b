// Processor time of the main calls on one thread, through C++ and through C, at the sizes of functions.py.
#include <pdfreweight/pdfreweight.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <pdfreweight/pdfreweight.hpp>
#include <random>

namespace pr = pdfreweight;
namespace fs = std::filesystem;

namespace {

constexpr int drawn_replicas = 10000;

struct Sizes {
  const char* name;
  int points, systematics, datasets, members;
  bool paired = true;
};

constexpr Sizes all_sizes[] = {
    {"300 points, 30 sources", 300, 30, 1, 57}, {"50,000 points", 50000, 30, 1, 57},
    {"2,000 sources", 5000, 2000, 1, 57},       {"200 data sets", 300, 30, 200, 57},
    {"300 directions", 300, 30, 1, 601},        {"1,000 replicas", 300, 30, 1, 1001, false}};

pr::Matrix draw_gaussian_matrix(int rows, int columns, double sigma) {
  static std::mt19937_64 engine;
  std::normal_distribution<double> normal(0, sigma);
  return pr::Matrix::NullaryExpr(rows, columns, [&] { return normal(engine); });
}

struct Arrays {
  pr::Vector values, sigma;
  pr::Matrix predictions, by_point, by_systematic;  // C++ and C take the systematics in transposed layouts

  explicit Arrays(const Sizes& n)
      : values(10 + draw_gaussian_matrix(n.points, 1, 0.2).array()),
        sigma(pr::Vector::Constant(n.points, 0.2)),
        predictions(draw_gaussian_matrix(n.members, n.points, 0.02)),
        by_point(draw_gaussian_matrix(n.points, n.systematics, 0.02)),
        by_systematic(by_point.transpose()) {
    predictions.row(0).setZero();
    for (int m = 2; n.paired && m < n.members; m += 2)
      predictions.row(m) = 0.1 * predictions.row(m) - predictions.row(m - 1);
    predictions.array() += 10;
  }
};

/// 40 x 12 knots and 11 flavours for each member.
void write_synthetic_set(const fs::path& directory, const Sizes& n) {
  fs::create_directory(directory);
  std::ofstream(directory / "Set.info")
      << "Format: lhagrid1\nFlavors: [-5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 21]\n"
      << "NumMembers: " << n.members << "\nErrorType: " << (n.paired ? "hessian\n" : "replicas\n");
  for (int m = 0; m < n.members; ++m) {
    std::ofstream file(directory / ("Set_" + std::to_string(10000 + m).substr(1) + ".dat"));
    file.precision(8);
    file << std::scientific << "Format: lhagrid1\n---\n";
    for (int i = 39; i >= 0; --i) file << std::pow(0.75, i) << (i ? ' ' : '\n');
    for (int i = 1; i <= 12; ++i) file << std::pow(2, i) << (i < 12 ? ' ' : '\n');
    file << "-5 -4 -3 -2 -1 1 2 3 4 5 21\n"
         << 1 + draw_gaussian_matrix(40 * 12, 11, 0.01).array() << "\n---\n";
  }
}

/// Prints the minimum time of `call`, which is repeated for at least 100 ms.
template <class Call>
void print_time(const Call& call) {
  double min_time = INFINITY;
  for (double total_time = 0; total_time < 100;) {
    const std::clock_t start = std::clock();
    call();
    const double ms = 1e3 * double(std::clock() - start) / CLOCKS_PER_SEC;
    min_time = std::min(min_time, ms);
    total_time += ms;
  }
  std::printf(" %.*f ms |", min_time < 1 ? 3 : min_time < 100 ? 1 : 0, min_time);
}

pr::SharedMatrix borrow_matrix(const pr::Matrix& matrix) {
  return {matrix.data(), matrix.rows(), matrix.cols(), matrix.cols()};
}

/// Returns the profiled chi2 of `theory`, to be compared between the interfaces.
double benchmark_cpp(const Sizes& n, const std::vector<Arrays>& arrays, const pr::Vector& predictions,
                     const fs::path& directory) {
  const pr::Execution one_thread{1, {}};
  std::optional<pr::PDFSet> pdf;
  print_time([&] { pdf.emplace((directory / "Set").string(), one_thread); });
  const pr::Prior prior = pdf->prior({{pr::Vector::Constant(1, n.paired ? 10 : 1), {}}, {}});

  std::vector<pr::Dataset> data;
  print_time([&] {
    data.clear();
    for (const Arrays& dataset_arrays : arrays) {
      pr::Errors errors;
      errors.uncorrelated = dataset_arrays.sigma;
      errors.correlated = borrow_matrix(dataset_arrays.by_point);
      data.emplace_back("", dataset_arrays.values, borrow_matrix(dataset_arrays.predictions), errors, 1,
                        one_thread);
    }
  });

  pr::ProfileResult result;
  print_time([&] { result = pr::profile(prior, data, {}, one_thread); });
  pr::ReweightOptions options;
  if (n.paired) options.n_replicas = drawn_replicas;
  print_time([&] { pr::reweight(prior, data, options, one_thread); });

  pr::ProfiledChi2 term(prior, data, one_thread);
  pr::Vector gradient(predictions.size());
  double chi2 = 0;
  print_time([&] { chi2 = term(predictions, gradient); });
  print_time([&] { pr::write_set(*pdf, result.mixing, directory / "FromCpp", {true}, one_thread); });
  return chi2;
}

void check_status(int status) {
  if (status != PDFRW_OK) throw std::runtime_error(pdfrw_last_error());
}

double benchmark_c(const Sizes& n, const std::vector<Arrays>& arrays, const pr::Vector& predictions,
                   const fs::path& directory) {
  check_status(pdfrw_use_threads(1));
  pdfrw_set* pdf = nullptr;
  print_time([&] {
    pdfrw_set_free(pdf);
    check_status(pdfrw_set_open((directory / "Set").c_str(), nullptr, &pdf));
  });
  pdfrw_prior* prior = nullptr;
  const double tolerance = n.paired ? 10 : 1;
  check_status(pdfrw_set_prior(pdf, 1, &tolerance, 0, &prior));

  pdfrw_data* data = nullptr;
  print_time([&] {
    pdfrw_data_free(data);
    check_status(pdfrw_data_create(&data));
    for (const Arrays& dataset_arrays : arrays) {
      const pdfrw_errors errors{dataset_arrays.sigma.data(),
                                nullptr,
                                dataset_arrays.by_systematic.data(),
                                nullptr,
                                nullptr,
                                n.systematics,
                                0};
      check_status(pdfrw_data_add(data, "", n.points, dataset_arrays.values.data(), n.members,
                                  dataset_arrays.predictions.data(), &errors, 1));
    }
  });

  pdfrw_result *result = nullptr, *weighted = nullptr;
  print_time([&] {
    pdfrw_result_free(result);
    check_status(pdfrw_profile(prior, data, PDFRW_HIGHEST, 0, &result));
  });
  pdfrw_reweight_options options{};
  if (n.paired) options.n_replicas = drawn_replicas;
  print_time([&] {
    check_status(pdfrw_reweight(prior, data, &options, &weighted));
    pdfrw_result_free(weighted);
  });

  pdfrw_chi2* term = nullptr;
  check_status(pdfrw_chi2_create(prior, data, &term));
  pr::Vector gradient(predictions.size());
  double chi2 = 0;
  print_time([&] {
    check_status(
        pdfrw_chi2_gradient(term, int(predictions.size()), predictions.data(), &chi2, gradient.data()));
  });
  print_time(
      [&] { check_status(pdfrw_result_write(result, pdf, (directory / "FromC").c_str(), PDFRW_OVERWRITE)); });

  pdfrw_chi2_free(term);
  pdfrw_result_free(result);
  pdfrw_data_free(data);
  pdfrw_prior_free(prior);
  pdfrw_set_free(pdf);
  return chi2;
}

void print_rows(const Sizes& n, const fs::path& directory) {
  fs::remove_all(directory / "Set");
  write_synthetic_set(directory / "Set", n);
  std::vector<Arrays> arrays;
  for (int i = 0; i < n.datasets; ++i) arrays.emplace_back(n);
  const pr::Vector predictions = pr::Vector::Constant(n.datasets * n.points, 10);
  std::printf("| %s | C++ |", n.name);
  const double chi2 = benchmark_cpp(n, arrays, predictions, directory);
  std::printf("\n| | C |");
  if (std::abs(benchmark_c(n, arrays, predictions, directory) / chi2 - 1) > 1e-12)
    throw std::runtime_error("C and C++ disagree");
  std::printf("\n");
}

}  // namespace

int main() {
  std::string directory = fs::temp_directory_path() / "linked-XXXXXX";
  if (!mkdtemp(directory.data())) {
    std::perror(directory.c_str());
    return 1;
  }
  int status = 0;
  std::puts("| Input | Interface | Load | Data sets | Profile | Reweight | chi2 and gradient | Write |");
  std::puts("|---|---|---|---|---|---|---|---|");
  try {
    for (const Sizes& sizes : all_sizes) print_rows(sizes, directory);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    status = 1;
  }
  fs::remove_all(directory);
  return status;
}
