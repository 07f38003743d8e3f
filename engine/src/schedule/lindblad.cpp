#include "schedule/lindblad.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <stdexcept>
#include <unordered_map>

namespace paulium::engine {
namespace {

struct Generator {
  const PauliString* string;
  double rate;
};

/// In the order in which they first come, without those that cancel.
std::vector<Generator> net_rates(std::span<const Gate> gates) {
  std::vector<Generator> all;
  std::unordered_multimap<std::size_t, std::size_t> places;
  for (const Gate& gate : gates) {
    const auto [first, last] = places.equal_range(gate.generator.hash());
    auto same = std::find_if(first, last, [&](const auto& place) {
      return *all[place.second].string == gate.generator;
    });
    if (same == last) {
      same = places.emplace(gate.generator.hash(), all.size());
      all.push_back({&gate.generator, 0});
    }
    all[same->second].rate += gate.channel->probabilities()[0];
  }
  std::erase_if(all,
                [](const Generator& one) { return one.rate == 0 || one.string->is_identity(); });
  return all;
}

double factor_for(double rate) {
  const double factor = std::exp(-2 * rate);
  if (std::isinf(factor))
    throw std::overflow_error("pauli_lindblad: the negative rates pass the range of a double");
  return factor;
}

Noise channel_on(const std::vector<Qubit>& qubits, const std::vector<Generator>& generators) {
  Transfer diagonal(qubits.size());
  for (unsigned code = 0; code < diagonal.size(); ++code) {
    const PauliString string = local_string(code, qubits);
    double rate = 0;
    for (const Generator& one : generators) rate += one.string->commutes(string) ? 0 : one.rate;
    diagonal(code, code) = factor_for(rate);
  }
  return noise_of(diagonal, qubits);
}

}  // namespace

std::vector<Noise> merge_lindblad(std::span<const Gate> gates) {
  const std::vector<Generator> generators = net_rates(gates);
  std::vector<Noise> channels;
  std::map<std::vector<Qubit>, std::vector<Generator>> groups;
  std::map<Qubit, std::vector<Generator>*> pair_of;
  for (const Generator& one : generators) {
    if (one.string->weight() > 2) channels.push_back({{*one.string}, {1, factor_for(one.rate)}});
    if (one.string->weight() != 2) continue;
    const auto group = groups.try_emplace(one.string->support()).first;
    group->second.push_back(one);
    for (const Qubit qubit : group->first) pair_of.try_emplace(qubit, &group->second);
  }
  for (const Generator& one : generators) {
    if (one.string->weight() != 1) continue;
    const auto pair = pair_of.find(one.string->support()[0]);
    (pair != pair_of.end() ? *pair->second : groups[one.string->support()]).push_back(one);
  }
  for (const auto& [qubits, members] : groups) channels.push_back(channel_on(qubits, members));
  std::erase_if(channels, [](const Noise& noise) { return noise.probes.empty(); });
  return channels;
}

bool magnifies(const Circuit& circuit) {
  return std::any_of(circuit.gates().begin(), circuit.gates().end(), [](const Gate& gate) {
    return gate.kind == GateKind::pauli_lindblad && gate.channel->probabilities()[0] < 0;
  });
}

/// The channel is a sum of conjugations by products of its probes. Their weights add up to 1, so
/// their sizes add up to 1 and twice the negative ones.
double log_gain(const Noise& noise) {
  double negative = 0;
  for (std::size_t product = 0; product < noise.factors.size(); ++product) {
    double weight = 0;
    for (std::size_t k = 0; k < noise.factors.size(); ++k)
      weight += parity(product & k) != 0 ? -noise.factors[k] : noise.factors[k];
    negative += std::max(0.0, -weight) / static_cast<double>(noise.factors.size());
  }
  constexpr double kRounding = 1e-15;
  return negative > kRounding ? std::log1p(2 * negative) : 0;
}

}  // namespace paulium::engine
