// Clifford gates are held back in a frame, and later generators are rewritten to act before them.
// So cx, rz, cx becomes one rotation. The frame is applied to the terms only where holding it back
// would make the generators that follow heavier, or where a matrix needs the real qubits.
#include "schedule/compile.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "paulium/algebra/interrupt.hpp"
#include "paulium/transport/errors.hpp"
#include "schedule/lindblad.hpp"
#include "storage/size_switches.hpp"

namespace paulium::engine {
namespace {

constexpr std::size_t kGatesPerPoll = 16;
constexpr std::size_t kMostReserved = 4096;
constexpr std::size_t kMinLookahead = 16;
/// Applying the frame must cut the weight of the next generators to this share.
constexpr double kWorthApplying = 0.8;

/// The Cliffords that have been passed but not applied.
class Frame {
 public:
  void absorb(const std::vector<QuarterTurns>& gate) {
    for (const QuarterTurns& turns : gate) {
      inverse_.precompose({turns.generator, -turns.count});
      pending_.push_back(turns);
    }
    if (inverse_.is_identity()) pending_.clear();
  }

  /// Takes a generator on the real qubits to the one that acts on the stored terms.
  const Tableau& inverse() const { return inverse_; }

  std::shared_ptr<const Tableau> release() {
    auto tableau = std::make_shared<Tableau>();
    std::for_each(pending_.rbegin(), pending_.rend(),
                  [&](const QuarterTurns& turns) { tableau->precompose(turns); });
    *this = {};
    return tableau;
  }

 private:
  Tableau inverse_;
  std::vector<QuarterTurns> pending_;
};

bool is_seen(StringProperty reads, const std::vector<QuarterTurns>& gate) {
  return reads == StringProperty::letters ||
         std::any_of(gate.begin(), gate.end(), [&](const QuarterTurns& turns) {
           return turns.count % 2 != 0 && weight_change(reads, turns.generator) > 0;
         });
}

class Compiler {
 public:
  Compiler(std::span<const Gate> gates, const CompileSettings& settings)
      : gates_(gates),
        heisenberg_(settings.heisenberg),
        reads_(settings.reads),
        differentiates_(settings.for_gradient),
        numbers_rotations_(settings.for_gradient || settings.for_surrogate),
        rotations_left_(
            std::count_if(gates_.begin(), gates_.end(),
                          [](const Gate& gate) { return gate.kind == GateKind::rotation; })),
        next_test_(settings.holds_frame ? SIZE_MAX : 0),
        most_bytes_(settings.most_bytes) {}

  Operations compile() {
    // A list that grows is held twice for a moment, which a budget does not allow for.
    operations_.reserve(most_bytes_ ? std::min(gates_.size() + 1, *most_bytes_ / sizeof(Operation))
                                    : std::min(rotations_left_ + 1, kMostReserved));
    for (std::size_t k = 0; k < gates_.size(); ++k) {
      if (k % kGatesPerPoll == 0) InterruptHook::poll();
      ++unreported_;
      if (gate(k).kind == GateKind::rotation) --rotations_left_;
      if (const auto turns = clifford(k)) {
        frame_.absorb(*turns);
        if (method_switches.frame_words.reached_by(frame_.inverse().size()) ||
            is_seen(reads_, *turns))
          apply_frame();
      } else if (gate(k).kind == GateKind::pauli_lindblad) {
        k = add_lindblad(k);
      } else if (gate(k).channel) {
        add_channel(gate(k));
      } else if (!gate(k).generator.is_identity()) {
        add_rotation(k);
      }
    }
    apply_frame();
    return std::move(operations_);
  }

 private:
  /// The k-th gate to act on the operator.
  const Gate& gate(std::size_t k) const { return gates_[heisenberg_ ? gates_.size() - 1 - k : k]; }

  std::optional<std::vector<QuarterTurns>> clifford(std::size_t k) const {
    if (gate(k).kind == GateKind::rotation && (differentiates_ || !gate(k).angle.multiples.empty()))
      return std::nullopt;
    auto turns = as_clifford(gate(k));
    if (!turns) return turns;
    if (heisenberg_) {
      std::reverse(turns->begin(), turns->end());
    } else {
      for (QuarterTurns& turn : *turns) turn.count = -turn.count;
    }
    return turns;
  }

  void add(Operation operation) {
    reported_ += operation.gates = std::exchange(unreported_, 0);
    if (most_bytes_ && (bytes_ += operation.bytes()) > *most_bytes_) {
      const std::size_t times = 10 * gates_.size() / std::max<std::size_t>(reported_, 1) + 1;
      throw OutOfMemory("the circuit's " + std::to_string(gates_.size()) +
                        " gates take too much of max_memory once compiled: make it " +
                        std::to_string(times / 10) + "." + std::to_string(times % 10) +
                        " times as large");
    }
    operations_.push_back(std::move(operation));
  }

  void apply_frame() {
    if (frame_.inverse().is_identity()) return;
    auto inverse = differentiates_ ? std::make_shared<const Tableau>(frame_.inverse()) : nullptr;
    add({.kind = Operation::Kind::clifford,
         .tableau = frame_.release(),
         .inverse_tableau = std::move(inverse)});
  }

  /// For a gate that is about to be added. It keeps its own count, by which sampling knows it.
  void apply_frame_first() {
    --unreported_;
    apply_frame();
    ++unreported_;
  }

  void add_channel(const Gate& gate) {
    if (gate.kind == GateKind::damp_weight) {
      apply_frame_first();
      const auto& numbers = gate.channel->probabilities();
      return add({.kind = Operation::Kind::damping,
                  .damping = std::make_shared<Damping>(Damping{numbers[0], numbers[1]})});
    }
    const Transfer& matrix = heisenberg_ ? gate.channel->heisenberg() : gate.channel->schrodinger();
    if (gate.kind == GateKind::pauli_error) {
      constexpr auto kZ = static_cast<unsigned>(Letter::Z);
      return add_noise({{gate.generator}, {1, matrix(kZ, kZ)}});
    }
    if (matrix.is_diagonal()) return add_noise(noise_of(matrix, gate.qubits));
    if (std::any_of(gate.qubits.begin(), gate.qubits.end(),
                    [&](Qubit qubit) { return frame_.inverse().changed().contains(qubit); })) {
      apply_frame_first();
    }
    add({.kind = Operation::Kind::local,
         .local = std::make_shared<LocalMap>(gate.qubits,
                                             std::shared_ptr<const Transfer>(gate.channel, &matrix),
                                             gate.channel->matrices().size() == 1)});
  }

  /// Takes all such gates that follow each other from `first` on, and returns the last.
  std::size_t add_lindblad(std::size_t first) {
    std::size_t end = first + 1;
    while (end < gates_.size() && gate(end).kind == GateKind::pauli_lindblad) ++end;
    const std::vector<Noise> channels =
        merge_lindblad(gates_.subspan(heisenberg_ ? gates_.size() - end : first, end - first));
    for (const Noise& channel : channels) {
      if (&channel != channels.data()) ++unreported_;
      add_noise(channel);
    }
    unreported_ += end - first - std::max<std::size_t>(channels.size(), 1);
    return end - 1;
  }

  void add_noise(const Noise& noise) {
    auto held = std::make_shared<Noise>(noise);
    for (PauliString& probe : held->probes) {
      const std::size_t before = probe.weight();
      probe = frame_.inverse()(probe).string;
      if (!method_switches.probe_growth.reached_by(std::max(probe.weight(), before) - before))
        continue;
      apply_frame_first();
      *held = noise;
      break;
    }
    add({.kind = Operation::Kind::noise, .noise = std::move(held)});
  }

  void add_rotation(std::size_t k) {
    const Gate& rotation = gate(k);
    PauliProduct generator = frame_.inverse()(rotation.generator);
    if (k >= next_test_ && generator.string.weight() > rotation.generator.weight() &&
        frame_is_a_burden(k)) {
      apply_frame_first();
      generator = {rotation.generator};
    }
    const double sign = heisenberg_ == (generator.phase == 0) ? 1 : -1;
    const auto exact = [](double value) {
      return std::abs(value) <= kCliffordTolerance ? 0 : value;
    };
    add({.generator = std::move(generator.string),
         .cos = exact(std::cos(rotation.angle.constant)),
         .sin = sign * exact(std::sin(rotation.angle.constant)),
         .derivative = numbers_rotations_ ? Operation::Derivative{rotations_left_, sign}
                                          : Operation::Derivative{}});
  }

  /// Weighs the next generators with and without the frame.
  bool frame_is_a_burden(std::size_t start) {
    std::size_t rotations = std::max(kMinLookahead, frame_.inverse().changed().size());
    Frame later;
    std::size_t applied = 0;
    std::size_t held = 0;
    std::size_t k = start;
    for (; k < gates_.size() && rotations > 0 &&
           later.inverse().size() + 1 < method_switches.frame_words.size;
         ++k) {
      if (const auto turns = clifford(k)) {
        later.absorb(*turns);
        continue;
      }
      if (gate(k).channel) continue;
      const PauliString generator = later.inverse()(gate(k).generator).string;
      applied += generator.weight();
      held += frame_.inverse()(generator).string.weight();
      --rotations;
    }
    if (static_cast<double>(applied) < kWorthApplying * static_cast<double>(held)) return true;
    next_test_ = start + (k - start) / 2;
    return false;
  }

  std::span<const Gate> gates_;
  bool heisenberg_;
  StringProperty reads_;
  bool differentiates_;
  bool numbers_rotations_;
  /// In the Heisenberg picture, this numbers the current rotation in the order written.
  std::size_t rotations_left_;
  Operations operations_;
  Frame frame_;
  std::size_t reported_ = 0;
  std::size_t unreported_ = 0;
  std::size_t next_test_;
  std::optional<std::size_t> most_bytes_;
  std::size_t bytes_ = 0;
};

}  // namespace

void require_bound(const Circuit& circuit) {
  if (const auto names = circuit.parameters(); !names.empty()) {
    throw std::invalid_argument("the circuit has " + std::to_string(names.size()) +
                                " unbound parameter(s), such as '" + *names.begin() +
                                "': give their values to bind, or to a call that takes parameters");
  }
}

Operations compile(const Circuit& circuit, const CompileSettings& settings) {
  if (!settings.for_surrogate) require_bound(circuit);
  circuit.check_hidden();
  return compile(circuit.gates(), settings);
}

Operations compile(std::span<const Gate> gates, const CompileSettings& settings) {
  Operations operations = Compiler(gates, settings).compile();
  if (settings.reorder) reorder(operations);
  return operations;
}

}  // namespace paulium::engine
