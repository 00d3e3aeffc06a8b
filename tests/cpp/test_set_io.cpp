// Reading, writing and fingerprinting of a small set, for coverage under the sanitizers.
#include <fstream>
#include <thread>

#include "helpers.hpp"
#include "pdfreweight/pdfreweight.h"
#include "pdfreweight/pdfreweight.hpp"

using namespace pdfreweight;
namespace fs = std::filesystem;

namespace {

constexpr int n_members = 5, n_x = 900;

double get_member_value(int member) { return 1 + 0.125 * ((member + 1) / 2) * (member % 2 ? 1 : -1); }

/// Each member is constant in x and Q. The files are large enough to be processed by two threads.
struct FlatSet {
  const TemporaryDirectory directory;
  const fs::path root = directory.path(), set_directory = root / "Flat";

  FlatSet() {
    fs::create_directory(set_directory);
    std::ofstream(set_directory / "Flat.info")
        << "SetDesc: 'flat'\nFormat: lhagrid1\nNumMembers: " << n_members
        << "\nErrorType: hessian\nFlavors: [1, 2, 21]\n";
    for (int member = 0; member < n_members; ++member) {
      std::ofstream out(get_member_path(member));
      out << "PdfType: " << (member ? "error" : "central") << "\nFormat: lhagrid1\n---\n";
      for (const char* q : {"1 2 3 4 5 6 7 8", "8 10 20 30 40 50 60 100"}) {
        for (int i = 1; i <= n_x; ++i) out << double(i) / n_x << ' ';
        out << '\n' << q << "\n1 2 21\n";
        const std::string row = "0 -1.5e-03 " + std::to_string(get_member_value(member)) + '\n';
        for (int i = 0; i < 8 * n_x; ++i) out << row;
        out << "---\n";
      }
    }
  }

  fs::path get_member_path(int member) const {
    return set_directory / ("Flat_000" + std::to_string(member) + ".dat");
  }
};

Matrix evaluate_gluon(const PDFSet& set) {
  return set.xf({21}, Vector::Constant(1, 0.3), Vector::Constant(1, 15));
}

}  // namespace

TEST_CASE("two threads write sets from one source set") {
  const FlatSet flat;
  const PDFSet set(flat.set_directory, {2, {}});
  for (int m = 0; m < n_members; ++m)
    CHECK(std::abs(evaluate_gluon(set)(m, 0) - get_member_value(m)) < 1e-12);
  Errors errors;
  errors.uncorrelated = Vector::Constant(1, 0.1);
  const Mixing mixing = profile(set.prior({{Vector::Ones(1), {}}, {}}),
                                {{"", Vector::Constant(1, 1.1), evaluate_gluon(set), errors}})
                            .mixing;

  std::thread other_thread([&] { write_set(set, mixing, flat.root / "A", {}, {2, {}}); });
  write_set(set, mixing, flat.root / "B", {}, {2, {}});
  other_thread.join();
  const double variance = 0.125 * 0.125 + 0.25 * 0.25;
  for (const char* name : {"A", "B"}) {
    const Matrix after = evaluate_gluon(PDFSet(flat.root / name));
    CHECK(std::abs(after(0, 0) - (1 + 0.1 * variance / (variance + 0.01))) < 1e-8);
    CHECK((after - mixing.apply(evaluate_gluon(set))).norm() < 1e-7);
  }
  CHECK_THROWS_AS(write_set(set, mixing, flat.set_directory, {true}), Error);
}

TEST_CASE("truncated member file is rejected") {
  const FlatSet flat;
  const long size = long(fs::file_size(flat.get_member_path(3)));
  for (const auto truncated_size : {size - 9, size / 2 + 3, size / 4, size / 100, 20L, 0L}) {
    fs::resize_file(flat.get_member_path(3), truncated_size);
    pdfrw_set* set;
    CHECK(pdfrw_set_open(flat.set_directory.c_str(), nullptr, &set) == PDFRW_INPUT_ERROR);
    CHECK(std::string(pdfrw_last_error()).find("Flat_0003.dat") != std::string::npos);
  }
}

TEST_CASE("write_sets stages into the caller's transaction") {
  const FlatSet flat;
  const PDFSet set(flat.set_directory);
  const Mixing mixing = identity_mixing(set.info().layout());
  const fs::path target = flat.root / "Copy";
  StagedOutput output;
  write_sets({{&set, &mixing, target}}, {true}, output, {});
  CHECK(!fs::exists(target));

  SUBCASE("commit moves the set to its target") {
    output.commit();
    CHECK(evaluate_gluon(PDFSet(target)) == evaluate_gluon(set));
  }
  SUBCASE("commit rejects a target that appeared after staging") {
    fs::create_directory(target);
    std::ofstream(target / "notes.txt") << "user data";
    CHECK_INPUT_ERROR(output.commit(), "exists");
    CHECK(fs::exists(target / "notes.txt"));
  }
}

TEST_CASE("fingerprint depends on each member and the member count but not on the name") {
  const FlatSet flat;
  const PDFSet set(flat.set_directory);
  write_set(set, identity_mixing(set.info().layout()), flat.root / "Copy");
  CHECK(PDFSet(flat.root / "Copy").fingerprint() == set.fingerprint());
  // From a separate implementation of the sampling and the hash. Stored results rely on this value.
  CHECK(set.fingerprint() == 15275394400272047421u);

  const Matrix identity = Matrix::Identity(n_members, n_members);
  CHECK(set.mixed(identity.topRows(n_members - 1)).fingerprint() != set.fingerprint());
  for (int member = 0; member < n_members; ++member) {
    Matrix coefficients = identity;
    coefficients.row(member) = identity.row((member + 1) % n_members);
    CHECK(set.mixed(coefficients).fingerprint() != set.fingerprint());
  }
}
