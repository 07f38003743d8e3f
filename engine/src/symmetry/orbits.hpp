#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "runtime/run.hpp"
#include "symmetry/image_tables.hpp"

namespace paulium::engine {

/// The orbits of strings under a group. It chooses one string of each, near a home qubit, and
/// writes those in a layout that holds only the qubits which they have needed so far.
///
/// That layout grows by whole words, so the rows of an earlier one only lack the last. A solver
/// stores an invariant sum as its chosen strings, each with its own coefficient.
class Orbits {
 public:
  /// It refers to the run.
  Orbits(Run& run, std::shared_ptr<const SymmetryInUse> symmetry, Qubit home = 0);

  const SymmetryInUse& symmetry() const { return *symmetry_; }
  double order() const { return static_cast<double>(symmetry_->order); }
  bool has_momentum() const { return phases_.size() > 1; }
  /// Whether a real operator stays real.
  bool has_real_phases() const { return phases_.size() <= 2; }
  /// An image's coefficient over its string's, by `ChosenImage::turn`.
  std::span<const Complex> phases() const { return phases_; }

  const Layout& layout() const { return layout_; }
  /// Gives them slots. All ranks must do alike.
  void include(std::span<const Qubit> qubits);
  /// Collective. Includes the qubits that images have lacked, and returns whether there were any.
  bool widen();

  /// From now on `choose` reads strings in `source`, and goes by their labels in a layer.
  void read_from(const Layout& source, const Layer* layer);
  /// Or whole strings in `layout()`, as it does at first.
  void read_own_layout();

  /// Any thread may call these.
  void choose(const ImageBatch& batch) const;
  /// The elements that leave a string as it is.
  double fixers(const ChosenImage& found) const {
    return found.fixers > 0 ? found.fixers : order();
  }
  double orbit_size(const Word* string, std::size_t words) const;

  /// The term that the chosen string has, in an invariant sum with this one. Its coefficient is 0
  /// if no such sum has the string. All ranks must do alike.
  Term chosen(const Term& term);
  /// The same for any image near home.
  Term brought_near(const Term& term);

  /// Sets `Stats::wrapped` if chosen strings on this qubit reach half way round the torus, or
  /// would after `steps` more couplings.
  void note_reach(Qubit qubit, std::uint32_t steps = 0);

 private:
  bool include_marked(std::span<const Word> marks);

  Run& run_;
  std::shared_ptr<const SymmetryInUse> symmetry_;
  ImageTables tables_;
  std::uint32_t half_way_;
  std::vector<Complex> phases_;
  Layout layout_;
  const ImageTable* table_ = nullptr;
  bool reads_own_layout_ = true;
  /// A bit for each qubit.
  mutable std::vector<std::atomic<Word>> lacking_;
};

}  // namespace paulium::engine
