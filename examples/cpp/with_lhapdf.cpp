// Predictions from code that uses LHAPDF's objects, fitted to pseudodata: with_lhapdf CT14nlo
#include <iostream>
#include <pdfreweight/lhapdf.hpp>
#include <pdfreweight/pdfreweight.hpp>

namespace pr = pdfreweight;

int main(int argc, char** argv) {
  const std::string name = argc > 1 ? argv[1] : "CT14nlo";
  LHAPDF::setVerbosity(0);
  const LHAPDF::PDFSet set(name);
  const pr::Matrix gluon = pr::predict(set, [](const LHAPDF::PDF& pdf) {
    return std::vector{pdf.xfxQ(21, 0.01, 100), pdf.xfxQ(21, 0.1, 100)};
  });
  const pr::Matrix up = pr::predict(set, [](const LHAPDF::PDF& pdf) { return pdf.xfxQ(2, 0.3, 100); });

  pr::Errors errors;
  errors.uncorrelated = Eigen::Vector2d(0.02, 0.004);
  const pr::Dataset data("gluon", Eigen::Vector2d(7.9, 0.87), gluon, errors);
  const pr::ProfileResult result = pr::profile(pr::PDFSet(name).prior(), {data});
  std::cout.precision(15);
  std::cout << "w " << result.w.transpose() << "\nup " << result.mixing.apply(up).transpose() << '\n';
}
