// One propagation, recorded, that gives values and derivatives for a whole region of parameters.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "paulium/algebra/circuit.hpp"
#include "paulium/engine/options.hpp"
#include "paulium/engine/pauli_sum.hpp"
#include "paulium/engine/state.hpp"

namespace paulium {

namespace engine {
struct SurrogateData;
}

struct Region {
  /// A value for each parameter, in the circuit's order. Empty means zeros.
  std::vector<double> around{};
  /// How far each parameter may be from its value. It may be infinite.
  double radius = 0.05;
};

/// Values at several points, and if asked for, their gradients one after another.
struct Replayed {
  std::vector<double> values;
  std::vector<double> gradients;
};

/// It never changes, copies share their record, and any thread may call it. A point lists a value
/// for each of `parameters()`. Its results have the same bits alone and in any batch.
class Surrogate {
 public:
  explicit Surrogate(std::shared_ptr<const engine::SurrogateData> data) : data_(std::move(data)) {}

  double operator()(std::span<const double> point) const;
  /// Fills `gradient` with the exact derivatives of the value that it returns.
  double value_and_gradient(std::span<const double> point, std::span<double> gradient) const;
  /// Its exact second derivatives, row by row. That costs about as much as a gradient for each
  /// parameter.
  std::vector<double> hessian(std::span<const double> point,
                              std::optional<std::size_t> threads = {}) const;
  /// `count` points, one after another, on SIMD lanes and on the options' threads. Their ranks
  /// share the points, and all get all results.
  Replayed batch(std::span<const double> points, std::size_t count, bool with_gradients = false,
                 const Options& options = {}) const;

  /// Whether the point is in the region. Values elsewhere lack terms that matter there.
  bool covers(std::span<const double> point) const;
  const Region& region() const;
  const std::vector<std::string>& parameters() const;
  /// The multiplications of one value.
  std::size_t size() const;
  /// Of the recording. The error figures hold at its points, and are estimates between them.
  const Outcome& outcome() const;

  /// With `comm`, it is collective, and writes one file.
  void save(const std::filesystem::path& path, const Comm& comm = {}) const;
  /// The content of that file. `from_words` throws std::invalid_argument if it is not valid.
  std::vector<Word> to_words() const;
  static Surrogate from_words(std::vector<Word> words);

 private:
  std::shared_ptr<const engine::SurrogateData> data_;
};

/// Propagates a Hermitian operator at eight points of the region at once, keeps what any of them
/// needs, and prunes what adds too little to the value. Ranks share that work, and each gets the
/// whole result. Throws OutOfMemory, with the size of the record, if that passes `max_memory`.
Surrogate surrogate(const PauliSum& op, const Circuit& circuit, const State& state = "0",
                    const Region& region = {}, const Options& options = {});

/// Whether a saved file holds a surrogate, and not a sum.
bool holds_surrogate(const std::filesystem::path& path);
Surrogate load_surrogate(const std::filesystem::path& path, const Comm& comm = {});

}  // namespace paulium
