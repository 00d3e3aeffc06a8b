// A complete reweighting, as for the CMS dijets of arXiv:1903.09832, section 3.1:
//
//     dijets CT14nlo data.csv predictions.csv out/CT14nlo_dijets
//
// Each table has a header and a row for each point: value and uncertainty, or the prediction of each member.
#include <algorithm>
#include <fstream>
#include <iostream>
#include <pdfreweight/pdfreweight.hpp>
#include <sstream>

namespace pr = pdfreweight;

pr::Matrix read_table(const std::string& file) {
  std::ifstream in(file);
  std::string line;
  if (!std::getline(in, line)) throw pr::InputError("cannot read " + file);
  const pr::Index columns = 1 + std::count(line.begin(), line.end(), ',');
  std::vector<double> numbers;
  pr::Index rows = 0;
  while (std::getline(in >> std::ws, line)) {
    std::replace(line.begin(), line.end(), ',', ' ');
    std::istringstream row(line);
    for (double number; row >> number;) numbers.push_back(number);
    if (pr::Index(numbers.size()) != ++rows * columns)
      throw pr::InputError(file + ": row " + std::to_string(rows) +
                           " does not have one number for each column");
  }
  return Eigen::Map<pr::Matrix>(numbers.data(), rows, columns);
}

int main(int argc, char** argv) try {
  if (argc != 5) throw pr::InputError("usage: dijets SET DATA.csv PREDICTIONS.csv OUTPUT_DIRECTORY");
  const pr::PDFSet pdf(argv[1]);
  const pr::Matrix table = read_table(argv[2]), predictions = read_table(argv[3]).transpose();
  if (table.cols() != 2) throw pr::InputError("the data need two columns: value and uncorrelated error");
  pr::Errors errors;
  errors.uncorrelated = table.col(1);
  const pr::Dataset data("dijets", table.col(0), predictions, errors);

  const pr::ProfileResult result = pr::profile(pdf.prior(), {data});
  pr::write_set(pdf, result.mixing, argv[4]);

  const pr::Uncertainty after = pr::uncertainty(result.mixing.layout, result.mixing.apply(predictions));
  std::cout.precision(15);
  std::cout << "chi2 " << result.chi2_before << ' ' << result.chi2_after << "\npenalty " << result.penalty
            << "\nw " << result.w.transpose() << "\nplus " << after.plus.transpose() << '\n';
  for (const std::string& reason : result.verdict.reasons) std::cerr << reason << '\n';
} catch (const pr::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
