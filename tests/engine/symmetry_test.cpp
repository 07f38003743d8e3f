#include <numbers>
#include <numeric>
#include <set>

#include "paulium/transport/loopback.hpp"
#include "support/reference.hpp"
#include "support/switches.hpp"
#include "symmetry/orbits.hpp"

namespace paulium::test {
namespace {

std::vector<Qubit> all_of(std::size_t qubits) {
  std::vector<Qubit> all(qubits);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

Circuit quench_on(const std::vector<Edge>& edges, std::size_t qubits, std::size_t steps) {
  return Circuit(qubits).rxx(0.3, edges).rz(0.5, all_of(qubits)).ry(0.2, all_of(qubits)) * steps;
}

/// By applying the generators until nothing is new.
std::vector<PauliString> images_of(const PauliString& string, const Symmetry& group) {
  std::vector<PauliString> images{string};
  std::set<std::string> seen{string.sparse_label()};
  for (std::size_t k = 0; k < images.size(); ++k) {
    for (const Permutation& generator : group.generators()) {
      PauliString image = permuted(images[k], generator);
      if (seen.insert(image.sparse_label()).second) images.push_back(std::move(image));
    }
  }
  return images;
}

/// All images of a string choose one of them, and know how many they are.
void expect_one_choice(const std::vector<Edge>& edges, const Symmetry& group) {
  const std::size_t qubits = group.num_qubits();
  engine::Couplings couplings(qubits);
  for (const Term& term : models::ising(edges).terms()) couplings.add(term.string);
  engine::Run run;
  engine::Orbits orbits(run, std::make_shared<engine::SymmetryInUse>(group, couplings), 3);
  Random random(qubits);
  for (std::size_t weight = 0; weight < 12; ++weight) {
    PauliString string;
    // Few letters on few qubits often have a symmetry of their own.
    for (std::size_t k = 0; k < weight; ++k) {
      string.set(random.below(weight % 2 == 0 ? 6 : qubits),
                 static_cast<Letter>(1 + random.below(1 + weight / 4)));
    }
    const std::vector<PauliString> images = images_of(string, group);
    const PauliString chosen = orbits.chosen({string, 1}).string;
    EXPECT_NE(std::ranges::find(images, chosen), images.end());
    for (std::size_t k = 0; k < images.size(); k += 1 + images.size() / 40)
      EXPECT_EQ(orbits.chosen({images[k], 1}).string, chosen);
    std::vector<Word> row(orbits.layout().words());
    orbits.layout().pack(chosen, row.data());
    EXPECT_EQ(orbits.orbit_size(row.data(), row.size()), images.size());
  }
}

Symmetry group_of(const std::vector<Edge>& edges) {
  return find_symmetry({.sums = {models::ising(edges)}});
}

TEST(Symmetry, EveryImageChoosesTheSameString) {
  for (const std::size_t anchored : {std::size_t{2}, method_switches.anchored_order.size}) {
    const ShrunkSwitches shrunk{{&method_switches.anchored_order, anchored}};
    for (const auto& edges :
         {lattices::chain(7, true), lattices::square(6, 6), lattices::square(4, 4, true),
          lattices::square(3, 20, {false, true}), lattices::cubic(3, 3, 5, true)})
      expect_one_choice(edges, group_of(edges));
    expect_one_choice(lattices::honeycomb(9, 9, true), Translation({9, 9}, 2));
    expect_one_choice(lattices::kagome(2, 3, true), Translation({2, 3}, 3));
  }
}

TEST(Symmetry, ValuesAreThoseWithoutItFromAnchorsToo) {
  for (const auto& edges : {lattices::square(2, 3, {false, true}), lattices::chain(6)}) {
    const Circuit circuit = quench_on(edges, 6, 3);
    const Complex plain = expectation(PauliSum("Z1 X2"), circuit, "r").value;
    const ShrunkSwitches shrunk{{&method_switches.anchored_order, 2}};
    for (const Basis basis : {Basis::pauli, Basis::centered}) {
      const Expectation merged = expectation(PauliSum("Z1 X2"), circuit, "r",
                                             {.basis = basis, .symmetry = Symmetry::automatic()});
      EXPECT_EQ(merged.stats.symmetry_order, edges.size() == 5 ? 2 : 12);
      EXPECT_LT(std::abs(merged.value - plain), 1e-12);
    }
  }
}

TEST(Symmetry, AMomentumChangesNoSolverFromAnchorsToo) {
  const PauliSum h = models::heisenberg(lattices::honeycomb(1, 3, true), 1, 0.5, 0.2, 0.3);
  const double k = 2 * std::numbers::pi / 3;
  std::vector<Term> terms;
  for (Qubit qubit = 0; qubit < 6; ++qubit)
    terms.push_back(
        {{Letter::X, qubit}, std::polar(1.0 + qubit % 2, k * static_cast<int>(qubit / 2))});
  const PauliSum op(terms);
  const std::array times{0.2};
  const Lanczos chain = lanczos(h, op, 5);
  const Series series = evolve(op, h, times, {.tolerance = 1e-11});
  const ShrunkSwitches shrunk{{&method_switches.anchored_order, 2},
                              {&speed_switches.class_products, 16}};
  const Translation group({3}, 2, {k});
  EXPECT_NEAR(lanczos(h, op, 5, group).b.back(), chain.b.back(), 1e-11);
  EXPECT_LT((evolve(op, h, times, {.tolerance = 1e-11, .symmetry = group}).op - series.op).norm(),
            1e-9);
}

TEST(Symmetry, RowsWidenAsStringsGrow) {
  const PauliSum h = models::ising(lattices::square(13, 13, true));
  std::vector<Term> terms;
  for (Qubit qubit = 0; qubit < 169; ++qubit) {
    PauliString pair(Letter::X, qubit);
    pair.set((qubit + 4 * 13) % 169, Letter::X);
    terms.push_back({pair, 1});
  }
  const PauliSum op(terms);
  const ShrunkSwitches shrunk{{&speed_switches.class_products, 16}};
  EXPECT_EQ(moments(h, op, 3, Symmetry::automatic()).values, moments(h, op, 3).values);
}

TEST(Symmetry, TheBitsAreTheSameOnAnyRanksAndSmallBuckets) {
  const Circuit circuit = quench_on(lattices::square(9, 9, true), 81, 3);
  for (const Basis basis : {Basis::pauli, Basis::centered}) {
    const auto value_on = [&](const Comm& comm) {
      return expectation(PauliSum("Z40"), circuit, "0",
                         {.threshold = 2e-4,
                          .comm = comm,
                          .basis = basis,
                          .symmetry = Symmetry::automatic()})
          .value;
    };
    const Complex alone = value_on({});
    const ShrunkSwitches shrunk{{&speed_switches.bucket_rows, 8},
                                {&speed_switches.staging_words, 32}};
    run_loopback(3, [&](const Comm& comm) { EXPECT_EQ(value_on(comm), alone); });
  }
}

TEST(Symmetry, ASearchThatIsCutShortGivesASubgroup) {
  const PauliSum h = models::ising(lattices::cubic(3, 3, 3, true));
  EXPECT_EQ(find_symmetry({.sums = {h}}).order(), 1296);
  const ShrunkSwitches shrunk{{&method_switches.search_work, 5000}};
  const Symmetry part = find_symmetry({.sums = {h}});
  EXPECT_GT(part.order(), 1);
  EXPECT_LT(part.order(), 1296);
  EXPECT_EQ(trace_power(h, 4, part).value, trace_power(h, 4).value);
}

}  // namespace
}  // namespace paulium::test
