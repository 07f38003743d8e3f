#pragma once

#include <array>
#include <vector>

#include "methods/estimate/question.hpp"

namespace paulium::engine {

/// The product formula with which to start.
Integration first_integration(const PauliSum& hamiltonian, std::span<const double> times);
/// The next, whose error is about a tenth.
Integration finer(const Integration& integration, const Integration& first);
/// With half the steps. Its distance tells the error.
Integration coarser(const Integration& integration);

/// Takes the curves of a product formula, and of the coarser one, to the times that were asked for.
class TimeGrid {
 public:
  TimeGrid(const Integration& integration, std::span<const double> times);

  /// The steps after which it reads each curve.
  const std::vector<bool>& wanted() const { return wanted_; }
  const std::vector<bool>& wanted_of_coarser() const { return wanted_of_coarser_; }

  /// Each has this many numbers for each of its steps. The rest of the result is that of `fine`.
  Answer read(const Answer& fine, const Answer& coarse, std::size_t numbers) const;

 private:
  /// Weights for the steps from `first` on.
  struct Stencil {
    std::size_t first = 0;
    std::vector<double> weights{};
  };
  struct Point {
    Stencil best;
    /// Of one and two orders less. Their distances tell the error, and do not cross zero together.
    std::array<Stencil, 2> rougher;
    /// The first step of the coarser curve that is not earlier.
    std::size_t coarse_step = 0;
  };
  Stencil stencil(double place, std::size_t size) const;

  Integration integration_;
  std::vector<Point> points_;
  std::vector<bool> wanted_;
  std::vector<bool> wanted_of_coarser_;
};

}  // namespace paulium::engine
