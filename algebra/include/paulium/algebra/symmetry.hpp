#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "paulium/algebra/labels.hpp"
#include "paulium/algebra/permutation_group.hpp"

namespace paulium {

/// A group of permutations of qubits. Copies share their data.
class Symmetry {
 public:
  /// Only the identity, on any number of qubits.
  Symmetry() = default;
  /// Throws BadArgument unless they are permutations of one length.
  explicit Symmetry(std::vector<Permutation> generators);
  /// As an option: the largest group that serves the call.
  static Symmetry automatic();

  bool is_automatic() const { return data_->automatic; }
  /// 0 if it has no generator.
  std::size_t num_qubits() const { return generators().empty() ? 0 : generators()[0].size(); }
  std::span<const Permutation> generators() const { return data_->generators; }
  /// Their product is the number of elements.
  std::vector<std::size_t> factors_of_order() const;
  /// It rounds past 2^53.
  double order() const;

  /// Only a `Translation` has these.
  const std::vector<std::size_t>& shape() const { return data_->shape; }
  std::size_t cell() const { return data_->cell; }
  /// Along each axis, in units of 2π over its length. Empty at zero momentum.
  const std::vector<std::size_t>& wave_numbers() const { return data_->wave_numbers; }
  /// The element that takes qubit 0 to `image` multiplies an operator's coefficients by
  /// `phase(turn(image))`. Turns add up, modulo `full_turn()`.
  std::size_t turn(Qubit image) const;
  std::size_t full_turn() const { return data_->full_turn; }
  Complex phase(std::size_t turn) const;

 protected:
  struct Data {
    std::vector<Permutation> generators{};
    bool automatic = false;
    std::vector<std::size_t> shape{};
    std::size_t cell = 1;
    std::vector<std::size_t> wave_numbers{};
    std::size_t full_turn = 1;
  };
  std::shared_ptr<const Data> data_ = std::make_shared<Data>();
};

/// The translations of a periodic lattice. Sites are numbered with the last axis fastest, and
/// qubit `site * cell + k` is the k-th of a site.
class Translation : public Symmetry {
 public:
  /// A `momentum` has an entry for each axis, in radians for each site. It is for operators such
  /// as the sum of exp(i k·r) Z_r.
  explicit Translation(std::vector<std::size_t> shape, std::size_t cell = 1,
                       const std::vector<double>& momentum = {});
};

}  // namespace paulium
