#include "convolution/factorisation.hpp"

#include <algorithm>
#include <tuple>

namespace pdfreweight {
namespace {

int get_set_flavour(const Beam& beam, int parton) {
  if (parton == 0) return 21;
  const bool is_own_antiparticle = (parton >= 21 && parton <= 23) || parton == 25;
  return beam.conjugate && !is_own_antiparticle ? -parton : parton;
}

}  // namespace

bool SubgridFactoriser::ChannelLess::operator()(const std::vector<PartonPair>& a,
                                                const std::vector<PartonPair>& b) const {
  if (a.size() != b.size()) return a.size() < b.size();
  return std::lexicographical_compare(a.begin(), a.end(), b.begin(), b.end(),
                                      [](const PartonPair& left, const PartonPair& right) {
                                        return std::tie(left.first, left.second, left.factor) <
                                               std::tie(right.first, right.second, right.factor);
                                      });
}

FactorisedSubgrid SubgridFactoriser::factorise_subgrid(const Subgrid& subgrid) {
  const auto [entry, is_new] = products_by_channel_.try_emplace(subgrid.channel);
  if (is_new) entry->second = factorise_channel(subgrid.channel);
  const auto intern_nodes = [&](const Vector& x) {
    return &*node_lists_.insert(std::vector<double>(x.data(), x.data() + x.size())).first;
  };
  return {&subgrid, &entry->second, {intern_nodes(subgrid.x1), intern_nodes(subgrid.x2)}};
}

std::vector<Product> SubgridFactoriser::factorise_channel(const std::vector<PartonPair>& channel) {
  const auto intern_combination = [&](const Combination& sum) { return &*combinations_.insert(sum).first; };
  if (beams_.size() == 1) {
    Combination sum;
    for (const PartonPair& pair : channel) sum[get_set_flavour(beams_[0], pair.first)] += pair.factor;
    return {{intern_combination(sum), nullptr}};
  }
  std::map<int, Combination> second_by_first_flavour;
  for (const PartonPair& pair : channel) {
    Combination& second = second_by_first_flavour[get_set_flavour(beams_[0], pair.first)];
    second[get_set_flavour(beams_[1], pair.second)] += pair.factor;
  }
  std::map<Combination, Combination> first_by_second;
  for (const auto& [flavour, second] : second_by_first_flavour) first_by_second[second][flavour] = 1;
  std::vector<Product> products;
  for (const auto& [second, first] : first_by_second)
    products.push_back({intern_combination(first), intern_combination(second)});
  return products;
}

}  // namespace pdfreweight
