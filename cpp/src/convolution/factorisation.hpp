// Subgrids in terms of shared node lists and flavour combinations, so that equal ones are evaluated once.
#pragma once

#include <array>
#include <map>
#include <set>

#include "pdfreweight/convolution.hpp"

namespace pdfreweight {

/// A linear combination of the flavours of a set, after any conjugation. The gluon is 21.
using Combination = std::map<int, double>;

/// A channel is a short sum of products of one combination for each beam.
using Product = std::array<const Combination*, 2>;

struct FactorisedSubgrid {
  const Subgrid* subgrid;
  const std::vector<Product>* products;
  std::array<const std::vector<double>*, 2> nodes;  ///< for each beam
};

/// Owns the values that the factorised subgrids point to. Equal values have equal addresses.
class SubgridFactoriser {
 public:
  explicit SubgridFactoriser(const std::vector<Beam>& beams) : beams_(beams) {}

  FactorisedSubgrid factorise_subgrid(const Subgrid& subgrid);

 private:
  struct ChannelLess {
    bool operator()(const std::vector<PartonPair>& a, const std::vector<PartonPair>& b) const;
  };

  std::vector<Product> factorise_channel(const std::vector<PartonPair>& channel);

  const std::vector<Beam>& beams_;
  std::set<Combination> combinations_;
  std::set<std::vector<double>> node_lists_;
  std::map<std::vector<PartonPair>, std::vector<Product>, ChannelLess> products_by_channel_;
};

}  // namespace pdfreweight
