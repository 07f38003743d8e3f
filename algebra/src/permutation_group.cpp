#include "paulium/algebra/permutation_group.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "paulium/algebra/interrupt.hpp"

namespace paulium {
namespace {

/// Nearly uniform elements of a group, by product replacement.
class RandomElements {
 public:
  explicit RandomElements(std::span<const Permutation> generators) : product_(generators[0]) {
    for (std::size_t k = 0; k < generators.size() + kSpare; ++k)
      pool_.push_back(generators[k % generators.size()]);
    for (std::size_t k = 0; k < 2 * pool_.size() * std::bit_width(pool_.size()); ++k) next();
  }

  const Permutation& next() {
    InterruptHook::poll();
    const std::size_t first = draw(pool_.size());
    const Permutation& factor = pool_[(first + 1 + draw(pool_.size() - 1)) % pool_.size()];
    for (Qubit& qubit : pool_[first]) qubit = factor[qubit];
    const Permutation& any = pool_[draw(pool_.size())];
    for (Qubit& qubit : product_) qubit = any[qubit];
    return product_;
  }

 private:
  static constexpr std::size_t kSpare = 10;

  std::size_t draw(std::size_t count) { return (mix(1, ++draws_) >> 32) * count >> 32; }

  std::vector<Permutation> pool_;
  Permutation product_;
  Word draws_ = 1;
};

}  // namespace

PauliString permuted(const PauliString& string, const Permutation& permutation) {
  PauliString image;
  string.for_each_letter([&](Qubit qubit, Letter letter) {
    image.set(qubit < permutation.size() ? permutation[qubit] : qubit, letter);
  });
  return image;
}

PermutationGroup::Level::Level(Qubit root, std::size_t qubits)
    : base(root), orbit{root}, parent(qubits) {}

void PermutationGroup::Level::follow_to_base(Qubit from, Permutation& element) const {
  for (; from != base; from = parent[from][from]) {
    const Qubit* const step = parent[from];
    for (Qubit& qubit : element) qubit = step[qubit];
  }
}

std::size_t PermutationGroup::Level::grow_tree() {
  for (const Qubit qubit : orbit) parent[qubit] = nullptr;
  orbit = {base};
  const auto reach = [&](Qubit qubit, const Permutation& way_back) {
    if (reaches(qubit)) return;
    parent[qubit] = way_back.data();
    orbit.push_back(qubit);
  };
  std::size_t depth = 0;
  for (std::size_t k = 0; k < orbit.size(); ++depth) {
    for (const std::size_t end = orbit.size(); k < end; ++k) {
      for (const auto& move : moves) {
        reach(move->forward[orbit[k]], move->back);
        reach(move->back[orbit[k]], move->forward);
      }
    }
  }
  return depth;
}

void PermutationGroup::Level::add(std::shared_ptr<const Move> move) {
  const Permutation& forward = moves.emplace_back(std::move(move))->forward;
  if (std::ranges::all_of(orbit, [&](Qubit qubit) { return reaches(forward[qubit]); })) return;
  // A way to the furthest qubit becomes a single step, which about halves the depth.
  // Each step of it costs a pass over all qubits, so a long ring starts with shorter ways.
  constexpr std::size_t kLongestWay = 256;
  for (std::size_t depth = grow_tree(); depth > std::bit_width(orbit.size()) + 2U;
       depth = grow_tree()) {
    Permutation shortcut(parent.size());
    std::iota(shortcut.begin(), shortcut.end(), 0);
    follow_to_base(depth > kLongestWay ? orbit[kLongestWay] : orbit.back(), shortcut);
    moves.push_back(move_of(std::move(shortcut)));
  }
}

PermutationGroup::PermutationGroup(std::span<const Permutation> generators, std::size_t qubits,
                                   Qubit root, double most)
    : qubits_(qubits), levels_{Level(root, qubits)} {
  constexpr int kSureAfter = 64;
  if (generators.empty()) return;
  for (const Permutation& generator : generators) levels_[0].add(move_of(generator));
  for (const Permutation& generator : generators) {
    if (order() <= most) absorb(generator);
  }
  RandomElements random(generators);
  for (int members = 0; members < kSureAfter && order() <= most;)
    members = absorb(random.next()) ? 0 : members + 1;
}

std::shared_ptr<const PermutationGroup::Move> PermutationGroup::move_of(Permutation forward) {
  Permutation back(forward.size());
  for (Qubit qubit = 0; qubit < forward.size(); ++qubit) back[forward[qubit]] = qubit;
  return std::make_shared<const Move>(Move{std::move(forward), std::move(back)});
}

Permutation PermutationGroup::identity() const {
  Permutation same(qubits_);
  std::iota(same.begin(), same.end(), 0);
  return same;
}

std::size_t PermutationGroup::sift(Permutation& element) const {
  for (std::size_t k = 0; k < levels_.size(); ++k) {
    const Qubit image = element[levels_[k].base];
    if (!levels_[k].reaches(image)) return k;
    levels_[k].follow_to_base(image, element);
  }
  return levels_.size() + (std::ranges::is_sorted(element) ? 0 : 1);
}

/// Returns whether the chain had to grow.
bool PermutationGroup::absorb(Permutation element) {
  InterruptHook::poll();
  std::size_t last = sift(element);
  if (last == levels_.size()) return false;
  if (last > levels_.size()) {
    Qubit moved = 0;
    while (element[moved] == moved) ++moved;
    last = levels_.size();
    levels_.emplace_back(moved, qubits_);
  }
  const auto move = move_of(std::move(element));
  for (std::size_t k = 1; k <= last; ++k) levels_[k].add(move);
  return true;
}

std::vector<std::size_t> PermutationGroup::factors() const {
  std::vector<std::size_t> sizes;
  sizes.reserve(levels_.size());
  for (const Level& level : levels_) sizes.push_back(level.orbit.size());
  return sizes;
}

double PermutationGroup::order() const {
  double product = 1;
  for (const Level& level : levels_) product *= static_cast<double>(level.orbit.size());
  return product;
}

void PermutationGroup::multiply_out(const Permutation& so_far, std::size_t level,
                                    const Visit& visit) const {
  if (level == levels_.size()) return visit(so_far);
  for (const Qubit from : levels_[level].orbit) {
    Permutation element = so_far;
    levels_[level].follow_to_base(from, element);
    multiply_out(element, level + 1, visit);
  }
}

}  // namespace paulium
