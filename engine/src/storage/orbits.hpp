#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "paulium/engine/solvers.hpp"
#include "storage/layout.hpp"

namespace paulium::engine {

/// The orbits of strings under translation. An invariant sum is stored as one string for each
/// orbit, in `layout()`, with the coefficient that each string of the orbit has.
///
/// The string that stands for an orbit is the one moved so that, along each axis, its widest empty
/// gap comes last. Where gaps tie, it is the least of the candidates.
class Orbits {
 public:
  explicit Orbits(const Translation& translation);

  const Layout& layout() const { return layout_; }
  std::size_t num_qubits() const { return qubits_; }

  /// Replaces a string by the one that stands for its orbit. Returns how many translations leave
  /// it as it is.
  std::size_t choose(Word* string) const { return is_plainly_chosen(string) ? 1 : search(string); }
  /// That number, for a string that is chosen.
  std::size_t stabilizer(const Word* string) const;
  double orbit_size(const Word* string) const {
    return static_cast<double>(sites_) / static_cast<double>(stabilizer(string));
  }

  std::size_t sites() const { return sites_; }
  /// The string, moved so that this site comes to site 0.
  void translate(const Word* string, std::size_t site, Word* image) const;
  /// The string, moved by one site along each axis.
  std::vector<PauliString> neighbours(const PauliString& string) const;

 private:
  static constexpr std::size_t kAxes = 3;
  struct Axis {
    std::uint32_t length;
    /// In qubits.
    std::uint32_t stride;
    /// The qubits at coordinate 0, and those in the far half.
    std::vector<Word> first_slice;
    std::vector<Word> far_half;
  };
  using Point = std::array<std::uint32_t, kAxes>;

  /// A string that starts at 0 and ends before halfway on every axis.
  bool is_plainly_chosen(const Word* string) const {
    bool chosen = true;
    for (const Axis& axis : axes_) {
      Word first = 0;
      Word far = 0;
      for (std::size_t w = 0; w < words_; ++w) {
        first |= string[w] & axis.first_slice[w];
        far |= string[w] & axis.far_half[w];
      }
      chosen &= first != 0 && far == 0;
    }
    return chosen;
  }
  std::size_t search(Word* string) const;
  /// Moves `origin` to coordinate 0.
  Qubit moved(Qubit qubit, const Point& origin) const;

  Layout layout_;
  std::size_t qubits_;
  std::size_t words_;
  std::size_t sites_;
  /// Those longer than one site.
  std::vector<Axis> axes_;
  std::vector<Point> points_;
};

}  // namespace paulium::engine
