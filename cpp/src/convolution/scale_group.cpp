// The PDFs are evaluated once, with the member index contiguous, so that each slice is a small matrix
// product.
#include "convolution/scale_group.hpp"

#include <utility>

#include "convolution/sorted.hpp"
#include "convolution/splitting.hpp"
#include "numerics/dense.hpp"

namespace pdfreweight {
namespace {

using Nodes = std::vector<double>;

/// x f or x (P0 (x) f) at one scale, for the flavours and nodes that have a weight.
class PDFTable {
 public:
  /// The flags with which the caller marks the nodes that it needs, before evaluate().
  std::vector<char>& get_node_flags(const Nodes* nodes) {
    return node_flags_.try_emplace(nodes, nodes->size()).first->second;
  }

  void require_combination(const Combination* combination) { combinations_.insert(combination); }

  void evaluate(const ScaleEvaluator& evaluator, double scale, bool applies_splitting) {
    for (const auto& [nodes, flags] : node_flags_) {
      for (std::size_t i = 0; i < flags.size(); ++i) {
        if (flags[i]) x_.push_back((*nodes)[i]);
      }
    }
    if (x_.empty()) return;
    for (const Combination* combination : combinations_) {
      for (const auto& term : *combination) flavours_.push_back(term.first);
    }
    sort_unique(x_);
    sort_unique(flavours_);
    values_ = applies_splitting ? evaluate_splitting(evaluator, flavours_, x_, scale)
                                : evaluator.evaluate(flavours_, x_, scale);
  }

  /// The combination of f as nodes x predictions. The rows of nodes that were not marked are zero.
  Matrix combine_flavours(const Nodes* nodes, const Combination& combination) const {
    const std::vector<char>& flags = node_flags_.at(nodes);
    Matrix sum = Matrix::Zero(nodes->size(), values_.cols());
    if (combination.empty()) return sum;
    // The factors of a contiguous range of flavours_, which lets the vector kernel form the sum.
    const Index first = find_sorted_index(flavours_, combination.begin()->first);
    Vector factors = Vector::Zero(find_sorted_index(flavours_, combination.rbegin()->first) - first + 1);
    for (const auto& [flavour, factor] : combination)
      factors[find_sorted_index(flavours_, flavour) - first] = factor;
    for (Index i = 0; i < sum.rows(); ++i) {
      if (!flags[i]) continue;
      const double x = (*nodes)[i];
      const Index first_row = find_sorted_index(x_, x) * Index(flavours_.size()) + first;
      add_transposed_product(sum.row(i).data(), 1 / x, values_.middleRows(first_row, factors.size()),
                             factors.data());
    }
    return sum;
  }

 private:
  std::map<const Nodes*, std::vector<char>> node_flags_;
  std::set<const Combination*> combinations_;
  std::vector<double> x_;
  std::vector<int> flavours_;
  Matrix values_;
};

/// The combinations on one list of nodes. The subgrids of a bin are consecutive, and mostly share that list.
template <class Value>
class CombinationCache {
 public:
  const Value& get_values(const PDFTable& table, const Nodes* nodes, const Combination* combination) {
    if (std::exchange(nodes_, nodes) != nodes) entries_.clear();
    const auto [entry, is_new] = entries_.try_emplace({&table, combination});
    if (is_new) {
      if constexpr (std::is_same_v<Value, Panels>) {
        entry->second.pack(table.combine_flavours(nodes, *combination));
      } else {
        entry->second = table.combine_flavours(nodes, *combination);
      }
    }
    return entry->second;
  }

 private:
  const Nodes* nodes_ = nullptr;
  std::map<std::pair<const PDFTable*, const Combination*>, Value> entries_;
};

/// The smallest block of a slice that holds all its nonzero weights.
struct BoundingBox {
  Index top, left, rows, cols;
};

/// Also marks the nodes that have a weight. `column_flags` is null for one beam.
BoundingBox find_bounding_box(const MatrixView& weights, char* row_flags, char* column_flags) {
  Index top = weights.rows(), bottom = 0, left = weights.cols(), right = 0;
  for (Index i = 0; i < weights.rows(); ++i) {
    const double* row = weights.row(i).data();
    Index first = 0, end = weights.cols();
    while (first < end && row[first] == 0) ++first;
    if (first == end) continue;
    while (row[end - 1] == 0) --end;
    row_flags[i] = true;
    for (Index j = first; column_flags && j < end; ++j) column_flags[j] |= row[j] != 0;
    top = std::min(top, i), bottom = i + 1, left = std::min(left, first), right = std::max(right, end);
  }
  return {top, left, bottom - top, right - left};
}

/// c = a^T b, with the rows of b from `first_row` on.
void write_partial_product(Matrix& c, const Panels& a, const Panels& b, Index first_row) {
  const Kernels& kernels = get_kernels();
  const Index width = kernels.width;
  c.setZero(a.cols(), b.cols());
  for (Index j = 0; j < c.cols(); j += width) {
    for (Index i = 0; i < c.rows(); i += width) {
      kernels.add_panel_product(a.depth(), 1, a.panel_at(i), b.panel_at(j) + first_row * width, &c(i, j),
                                c.cols(), std::min(width, c.rows() - i), std::min(width, c.cols() - j));
    }
  }
}

}  // namespace

Matrix convolve_scale_group(const std::vector<Slice>& slices, double mu_f,
                            const std::vector<const ScaleEvaluator*>& evaluators) {
  const std::size_t n_beams = evaluators.size();
  PDFTable tables[2][2];  // by beam, then without and with the splitting matrix
  const auto get_table = [&](const Slice& slice, std::size_t beam) -> PDFTable& {
    return tables[evaluators[beam] != evaluators[0]][slice.factorised->subgrid->splitting_beam == beam];
  };

  std::vector<BoundingBox> boxes;
  for (const Slice& slice : slices) {
    char* flags[2] = {};
    for (std::size_t beam = 0; beam < n_beams; ++beam) {
      PDFTable& table = get_table(slice, beam);
      flags[beam] = table.get_node_flags(slice.factorised->nodes[beam]).data();
      for (const Product& product : *slice.factorised->products) table.require_combination(product[beam]);
    }
    boxes.push_back(find_bounding_box(slice.get_weights(), flags[0], flags[1]));
  }
  for (std::size_t beam = 0; beam < n_beams; ++beam) {
    for (const bool applies_splitting : {false, true})
      tables[beam][applies_splitting].evaluate(*evaluators[beam], mu_f, applies_splitting);
  }

  Matrix terms = Matrix::Zero(slices.size(), evaluators[0]->n_members()), weighted_second;
  CombinationCache<Matrix> first_cache;
  CombinationCache<Panels> second_cache;
  Panels packed_weights;
  for (Index index = 0; index < terms.rows(); ++index) {
    const Slice& slice = slices[index];
    const BoundingBox& box = boxes[index];
    const auto& nodes = slice.factorised->nodes;
    const MatrixView weights = slice.get_weights().block(box.top, box.left, box.rows, box.cols);
    auto term = terms.row(index);
    if (n_beams == 2) packed_weights.pack_transposed(weights);
    for (const Product& product : *slice.factorised->products) {
      const auto first =
          first_cache.get_values(get_table(slice, 0), nodes[0], product[0]).middleRows(box.top, box.rows);
      if (n_beams == 1) {
        add_transposed_product(term.data(), 1, first, weights.data(), weights.outerStride());
        continue;
      }
      const Panels& second = second_cache.get_values(get_table(slice, 1), nodes[1], product[1]);
      write_partial_product(weighted_second, packed_weights, second, box.left);
      for (Index i = 0; i < box.rows; ++i) term += first.row(i).cwiseProduct(weighted_second.row(i));
    }
  }
  return terms;
}

}  // namespace pdfreweight
