#include "methods/centered/guide.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <unordered_map>

#include "kernels/centered/spins.hpp"
#include "kernels/kernels.hpp"
#include "paulium/transport/collectives.hpp"

namespace paulium::engine {
namespace {

/// On the accuracy study, half of these to eight times as many do about equally well.
constexpr std::size_t kSamples = 1024;
constexpr std::size_t kGatesInPiece = 1024;

/// The gates as the kernel reads them, on qubits that are numbered as they come up.
class SpinCircuit {
 public:
  explicit SpinCircuit(std::span<const FusedGate> fused) {
    std::unordered_map<Qubit, std::uint32_t> numbers;
    for (const auto& [targets, matrix, count] : fused) {
      SpinGate& gate = gates.emplace_back(
          SpinGate{static_cast<std::uint32_t>(targets.size()), {}, images_of(*matrix), sums});
      for (std::size_t k = 0; k < targets.size(); ++k) {
        const auto [entry, is_new] = numbers.try_emplace(targets[k], qubits.size());
        if (is_new) qubits.push_back(targets[k]);
        gate.qubits[k] = entry->second;
      }
      sums += 3 * targets.size();
    }
  }

  std::vector<SpinGate> gates;
  std::vector<Qubit> qubits;
  std::size_t sums = 0;

 private:
  const float* images_of(const Transfer& matrix) {
    std::vector<float>& images = images_[&matrix];
    if (!images.empty()) return images.data();
    for (unsigned k = 0; k < 3 * matrix.arity(); ++k) {
      for (unsigned to = 0; to < matrix.size(); ++to)
        images.push_back(static_cast<float>(matrix(to, (k % 3 + 1) << 2 * (k / 3))));
    }
    return images.data();
  }

  std::unordered_map<const Transfer*, std::vector<float>> images_;
};

/// Along each axis of the state's basis, a sample has the mean plus or minus the standard
/// deviation. The second half of the batch has the opposite signs, which keeps a state's symmetry
/// under a flip.
void draw_spins(const SiteBasis& basis, Word key, float* rows) {
  std::array<std::array<float, 8>, 3> corners{};
  for (unsigned signs = 0; signs < 8; ++signs) {
    Spin spin = basis.mean;
    for (unsigned k = 0; k < 3; ++k) {
      const double mean = dot(basis.axes[k], basis.mean);
      const double deviation = std::sqrt(std::max(0.0, 1 - mean * mean));
      for (unsigned p = 0; p < 3; ++p)
        spin[p] += ((signs >> k & 1) != 0 ? deviation : -deviation) * basis.axes[k][p];
    }
    for (unsigned p = 0; p < 3; ++p) corners[p][signs] = static_cast<float>(spin[p]);
  }
  constexpr std::size_t kPairs = kSpinsInBatch / 2;
  for (std::size_t pair = 0; pair < kPairs; ++pair) {
    const Word signs = mix(mix(key, pair), 0) >> 61;
    for (unsigned p = 0; p < 3; ++p) {
      rows[p * kSpinsInBatch + pair] = corners[p][signs];
      rows[p * kSpinsInBatch + kPairs + pair] = corners[p][7 - signs];
    }
  }
}

}  // namespace

std::vector<Spin> guide(Run& run, std::span<const FusedGate> gates, const ProductState& state) {
  const SpinCircuit circuit(gates);
  const std::size_t ranks = run.comm().size();
  const std::size_t rank = run.comm().rank();
  const std::size_t batches = (kSamples / kSpinsInBatch + ranks - 1 - rank) / ranks;
  std::vector<std::int32_t> sums(circuit.sums);
  std::vector<Buffer<float>> rooms(run.threads());
  std::mutex adding;
  run.parallel(batches, [&](std::size_t worker, std::size_t task) {
    float* const spins = rooms[worker].reserve(3 * kSpinsInBatch * circuit.qubits.size());
    const Word key = mix(mix(run.options().seed + 1, 0), task * ranks + rank);
    for (std::size_t k = 0; k < circuit.qubits.size(); ++k) {
      const Qubit qubit = circuit.qubits[k];
      draw_spins(state_basis(state[qubit]), mix(key, qubit), spins + 3 * kSpinsInBatch * k);
    }
    std::vector<std::int32_t> mine;
    for (std::span rest(circuit.gates); !rest.empty(); run.poll()) {
      const std::span piece = rest.first(std::min(rest.size(), kGatesInPiece));
      rest = rest.subspan(piece.size());
      const std::size_t first = piece[0].first_sum;
      mine.assign((rest.empty() ? circuit.sums : rest[0].first_sum) - first, 0);
      run.kernels().follow_spins(piece, spins, mine.data());
      const std::lock_guard alone(adding);
      for (std::size_t k = 0; k < mine.size(); ++k) sums[first + k] += mine[k];
    }
  });
  transport::all_reduce(run.comm(), sums, transport::Reduction::sum);
  std::vector<Spin> means(sums.size() / 3);
  for (std::size_t k = 0; k < sums.size(); ++k)
    means[k / 3][k % 3] = sums[k] / (double{kSpinUnit} * kSamples);
  return means;
}

}  // namespace paulium::engine
