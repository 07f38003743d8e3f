// Second derivatives: the replay of a gradient, on numbers that carry their own derivatives.
#include <array>
#include <cmath>
#include <stdexcept>

#include "kernels/recording/replay_kernel.hpp"
#include "methods/surrogate/surrogate_data.hpp"

namespace paulium {
namespace {

using namespace engine;

/// A value, and its derivatives by a few parameters. It is its own `Simd` type for the replay.
struct Dual {
  using Batch = Dual;
  static constexpr std::size_t kParameters = 3;
  static constexpr std::size_t kWidth = 1 + kParameters;

  explicit Dual(double constant) : parts{constant} {}

  static Dual load(const double* from) {
    Dual number(0);
    std::copy_n(from, kWidth, number.parts.begin());
    return number;
  }
  static void store(double* to, const Dual& number) { std::ranges::copy(number.parts, to); }

  Dual& operator+=(const Dual& other) {
    for (std::size_t k = 0; k < kWidth; ++k) parts[k] += other.parts[k];
    return *this;
  }
  friend Dual operator*(double factor, Dual a) {
    for (double& part : a.parts) part *= factor;
    return a;
  }
  friend Dual operator*(const Dual& a, Dual b) {
    Dual product = b.parts[0] * a;
    b.parts[0] = 0;
    return product += a.parts[0] * b;
  }
  friend Dual operator+(Dual a, const Dual& b) { return a += b; }
  friend Dual operator-(const Dual& a) { return -1.0 * a; }
  friend Dual operator-(const Dual& a, const Dual& b) { return a + -b; }

  std::array<double, kWidth> parts;
};

/// Adds to the rows of the Hessian from `first` on, as many as a `Dual` serves.
void add_rows(const SurrogateData& data, std::span<const double> point, std::size_t first,
              Buffer<double>& memory, std::span<double> hessian) {
  const Replay room = data.room_for_replay(memory, Dual::kWidth, /*with_slopes=*/true);
  const std::size_t rows = std::min(Dual::kParameters, point.size() - first);
  for (std::size_t k = 0; k < data.angles.size(); ++k) {
    double* const sine = room.sines + k * Dual::kWidth;
    double* const shrink = room.shrinks + k * Dual::kWidth;
    std::tie(*sine, *shrink) = sine_and_shrink(data.angles[k].at(point.data()));
    for (const auto& [parameter, factor] : data.angles[k].multiples) {
      if (parameter < first || parameter >= first + rows) continue;
      sine[1 + parameter - first] = factor * (1 + *shrink);
      shrink[1 + parameter - first] = -factor * *sine;
    }
  }
  ReplayKernel<Dual>(data.tape, room).run();
  for (std::size_t k = 0; k < data.angles.size(); ++k) {
    for (const auto& [parameter, factor] : data.angles[k].multiples) {
      for (std::size_t row = 0; row < rows; ++row) {
        hessian[(first + row) * point.size() + parameter] +=
            factor * room.slopes[k * Dual::kWidth + 1 + row];
      }
    }
  }
}

}  // namespace

std::vector<double> Surrogate::hessian(std::span<const double> point,
                                       std::optional<std::size_t> threads) const {
  data_->check_points(point, 1);
  const std::size_t count = point.size();
  require_memory(count * count * sizeof(double));
  std::vector<double> all(count * count);
  Run run({.threads = threads}, {});
  std::vector<Buffer<double>> memory(run.threads());
  run.parallel((count + Dual::kParameters - 1) / Dual::kParameters,
               [&](std::size_t worker, std::size_t k) {
                 add_rows(*data_, point, k * Dual::kParameters, memory[worker], all);
               });
  for (std::size_t row = 0; row < count; ++row) {
    for (std::size_t column = 0; column <= row; ++column) {
      double& entry = all[row * count + column];
      all[column * count + row] = entry = entry / 2 + all[column * count + row] / 2;
      if (!std::isfinite(entry))
        throw std::overflow_error("a second derivative is past the range of a double");
    }
  }
  return all;
}

}  // namespace paulium
