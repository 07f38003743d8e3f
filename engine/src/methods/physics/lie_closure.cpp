#include <cmath>
#include <map>
#include <stdexcept>
#include <unordered_map>

#include "paulium/engine/algebra.hpp"
#include "sums/basis.hpp"

namespace paulium {
namespace {

/// What is left of a unit vector after projection is rounding if it is shorter than this.
constexpr double kDependent = 1e-8;
/// A coefficient of a unit vector that is smaller than this is rounding.
constexpr double kNegligible = 1e-13;

/// Many small sums over one list of strings, where a sum's own storage would cost more than its
/// arithmetic.
class OrthonormalBasis {
 public:
  using Vector = std::map<std::size_t, Complex>;

  std::size_t size() const { return vectors_.size(); }

  Vector vector_of(const PauliSum& sum) {
    Vector vector;
    const double norm = sum.norm();
    for (const Term& term : sum.gather().terms())
      vector[number(term.string)] = term.coefficient / norm;
    return vector;
  }

  /// i[a, b] / 2 for two members.
  Vector bracket(std::size_t a, std::size_t b) {
    Vector result;
    for (const auto& [p, x] : vectors_[a]) {
      for (const auto& [q, y] : vectors_[b]) {
        if (strings_[p].commutes(strings_[q])) continue;
        const auto [string, phase] = strings_[p] * strings_[q];
        result[number(string)] += x * y * engine::i_to_the(phase + 1);
      }
    }
    return result;
  }

  /// Adds the part of a vector that is outside the span, if there is one.
  void extend(Vector vector) {
    // Projecting twice removes what rounding left the first time.
    for (int pass = 0; pass < 2; ++pass) {
      Vector overlaps;
      for (const auto& [string, value] : vector) {
        for (const auto& [member, entry] : users_[string])
          overlaps[member] += std::conj(entry) * value;
      }
      for (const auto& [member, overlap] : overlaps) {
        for (const auto& [string, entry] : vectors_[member]) vector[string] -= overlap * entry;
      }
      double squares = 0;
      for (const auto& [string, value] : vector) squares += std::norm(value);
      if (std::sqrt(squares) < kDependent) return;
      for (auto& [string, value] : vector) value /= std::sqrt(squares);
    }
    std::erase_if(vector, [](const auto& entry) { return std::abs(entry.second) < kNegligible; });
    for (const auto& [string, value] : vector) users_[string].emplace_back(size(), value);
    vectors_.push_back(std::move(vector));
  }

  std::vector<PauliSum> sums(Width width) const {
    std::vector<PauliSum> all;
    for (const Vector& vector : vectors_) {
      std::vector<Term> terms;
      for (const auto& [string, value] : vector) terms.push_back({strings_[string], value});
      all.push_back(PauliSum(terms).with_width(width));
    }
    return all;
  }

 private:
  struct Hash {
    std::size_t operator()(const PauliString& string) const { return string.hash(); }
  };

  std::size_t number(const PauliString& string) {
    const auto [entry, added] = numbers_.try_emplace(string, strings_.size());
    if (added) strings_.push_back(string);
    users_.resize(strings_.size());
    return entry->second;
  }

  std::vector<PauliString> strings_;
  std::unordered_map<PauliString, std::size_t, Hash> numbers_;
  std::vector<Vector> vectors_;
  /// For each string, the members that have it.
  std::vector<std::vector<std::pair<std::size_t, Complex>>> users_;
};

}  // namespace

std::vector<PauliSum> lie_closure(std::span<const PauliSum> generators,
                                  std::optional<std::size_t> max_dimension) {
  Width width;
  for (const PauliSum& generator : generators) width = common_width(width, generator.width());
  OrthonormalBasis basis;
  const auto extend = [&](OrthonormalBasis::Vector vector) {
    InterruptHook::poll();
    basis.extend(std::move(vector));
    if (basis.size() > max_dimension.value_or(SIZE_MAX)) {
      throw std::invalid_argument("the Lie algebra is larger than max_dimension = " +
                                  std::to_string(*max_dimension));
    }
  };
  for (const PauliSum& generator : generators) extend(basis.vector_of(generator));
  // Brackets with the generators alone span the algebra.
  const std::size_t seeds = basis.size();
  for (std::size_t member = 0; member < basis.size(); ++member) {
    for (std::size_t seed = 0; seed < std::min(seeds, member); ++seed)
      extend(basis.bracket(seed, member));
  }
  return basis.sums(width);
}

}  // namespace paulium
