// A group has no coordinates. So a translation is known by moving all qubits about equally far, and
// the way round the torus by repeating it.
#include "symmetry/wrapping.hpp"

#include <algorithm>

namespace paulium::engine {
namespace {

/// Enough for the shortest translations of a lattice in three dimensions.
constexpr std::size_t kNearestImages = 14;
constexpr std::size_t kProbes = 16;

template <class Element>
bool moves_evenly(const Couplings& couplings, std::span<const Qubit> nearest, std::uint32_t step,
                  Element element) {
  for (std::size_t k = kProbes; k > 0; --k) {
    const Qubit probe = nearest[k * (nearest.size() - 1) / kProbes];
    const std::uint32_t moved = couplings.distances_from(probe, step + 1)[element(probe)];
    if (moved == 0 || moved == Couplings::kApart || moved + 1 < step) return false;
  }
  return true;
}

}  // namespace

std::uint32_t half_way_round(const SymmetryInUse& symmetry, std::span<const Qubit> nearest,
                             std::span<const std::uint32_t> distances) {
  const Qubit home = nearest[0];
  const PermutationGroup group(symmetry.generators, symmetry.qubits(), home);
  if (group.orbit().size() < 3) return Couplings::kApart;
  const auto apart = std::ranges::find_if(
      nearest, [&](Qubit qubit) { return distances[qubit] == Couplings::kApart; });
  nearest = nearest.first(apart - nearest.begin());
  std::vector<Qubit> images;
  for (const Qubit qubit : nearest.subspan(1)) {
    if (symmetry.orbit_of[qubit] == symmetry.orbit_of[home] && images.size() < kNearestImages)
      images.push_back(qubit);
  }
  std::uint32_t least = Couplings::kApart;
  group.for_each_fixing_root([&](const Permutation& fixer) {
    for (const Qubit from : images) {
      const auto element = [&](Qubit qubit) { return fixer[group.towards_root(from, qubit)]; };
      std::uint32_t furthest = 0;
      std::size_t repeats = 1;
      for (Qubit qubit = element(home); qubit != home; qubit = element(qubit), ++repeats)
        furthest = std::max(furthest, distances[qubit]);
      if (repeats > 2 && furthest < least &&
          moves_evenly(symmetry.couplings, nearest, distances[from], element))
        least = furthest;
    }
  });
  return least;
}

}  // namespace paulium::engine
