// Two ways to accumulate |Z x|^2 over many rows of Z, and to minimise it over the leading part of x.
//
// Both have the same interface. GramForm keeps Z^T Z: it is fast, and loses as many digits as its largest
// entry has. QrForm keeps a triangular factor of Z: it is several times slower, and loses half as many.
#pragma once

#include <functional>
#include <vector>

#include "numerics/dense.hpp"

namespace pdfreweight {

/// Packs rows of Z, from the row `first` on, into the preallocated `slice`. Called from several threads.
using RowSource = std::function<void(Index first, Panels& slice)>;

/// |Z (s, u)|^2 + sum(prior s^2) = |root s + coupling u|^2 + the remaining form in u.
struct Elimination {
  Matrix root;  ///< upper triangular; the rest is unspecified
  Matrix coupling;
};

class GramForm {
 public:
  explicit GramForm(Index size);
  GramForm(Index n_rows, Index size, const RowSource& source, const Execution& execution);

  /// Adds weight * part, whose variable j is this form's variable indices[j].
  void add(const GramForm& part, const std::vector<Index>& indices, double weight,
           const Execution& execution);

  /// Minimises over the leading prior.size() variables and removes them.
  Elimination eliminate(const Vector& prior, const Execution& execution);

  /// f with |f x|^2 equal to the form.
  Matrix compute_factor(const Execution& execution) const;

  /// The squared norms of Z's columns before any elimination, which set the size of rounding errors.
  const Vector& column_scale() const { return column_scale_; }

 private:
  Matrix upper_;
  Vector column_scale_;
};

class QrForm {
 public:
  explicit QrForm(Index size);
  QrForm(Index n_rows, Index size, const RowSource& source, const Execution& execution);

  void add(const QrForm& part, const std::vector<Index>& indices, double weight, const Execution& execution);
  Elimination eliminate(const Vector& prior, const Execution& execution);
  Matrix compute_factor(const Execution& execution) const;

 private:
  void append_rows(const MatrixView& rows, const Execution& execution);

  Matrix rows_;
};

}  // namespace pdfreweight
