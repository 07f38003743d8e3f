// Clifford gates are held back in a frame, and later generators are rewritten to act before them.
// So cx, rz, cx becomes one rotation. The frame is applied to the terms only where holding it back
// would make the generators that follow heavier.
#include "schedule/program.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace paulium::engine {
namespace {

/// A frame with more words than this is applied, to bound the cost of keeping it.
constexpr std::size_t kMaxFrameWords = std::size_t{1} << 20;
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

bool entangles(const std::vector<QuarterTurns>& gate) {
  return std::any_of(gate.begin(), gate.end(), [](const QuarterTurns& turns) {
    return turns.count % 2 != 0 && turns.generator.weight() > 1;
  });
}

class Compiler {
 public:
  Compiler(const Circuit& circuit, const Options& options)
      : gates_(circuit.gates()),
        heisenberg_(options.picture == Picture::heisenberg),
        weighs_(options.max_weight.has_value()) {}

  Program compile() {
    for (std::size_t k = 0; k < gates_.size(); ++k) {
      InterruptHook::poll();
      ++unreported_;
      if (const auto turns = clifford(k)) {
        frame_.absorb(*turns);
        if (frame_.inverse().size() > kMaxFrameWords || (weighs_ && entangles(*turns)))
          apply_frame();
      } else if (!gate(k).generator.is_identity()) {
        add_rotation(k);
      }
    }
    apply_frame();
    return std::move(program_);
  }

 private:
  /// The k-th gate to act on the operator.
  const Gate& gate(std::size_t k) const { return gates_[heisenberg_ ? gates_.size() - 1 - k : k]; }

  std::optional<std::vector<QuarterTurns>> clifford(std::size_t k) const {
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
    operation.gates = std::exchange(unreported_, 0);
    program_.push_back(std::move(operation));
  }

  void apply_frame() {
    if (frame_.inverse().is_identity()) return;
    add({.kind = Operation::Kind::clifford, .tableau = frame_.release()});
  }

  void add_rotation(std::size_t k) {
    const Gate& rotation = gate(k);
    PauliProduct generator = frame_.inverse()(rotation.generator);
    if (k >= next_test_ && generator.string.weight() > rotation.generator.weight() &&
        frame_is_a_burden(k)) {
      apply_frame();
      generator = {rotation.generator};
    }
    const double sense = heisenberg_ == (generator.phase == 0) ? 1 : -1;
    add({.generator = std::move(generator.string),
         .cos = std::cos(rotation.angle),
         .sin = sense * std::sin(rotation.angle)});
  }

  /// Weighs the next generators with and without the frame.
  bool frame_is_a_burden(std::size_t start) {
    std::size_t rotations = std::max(kMinLookahead, frame_.inverse().changed().size());
    Frame later;
    std::size_t applied = 0;
    std::size_t held = 0;
    std::size_t k = start;
    for (; k < gates_.size() && rotations > 0 && later.inverse().size() < kMaxFrameWords; ++k) {
      if (const auto turns = clifford(k)) {
        later.absorb(*turns);
        continue;
      }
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
  /// Under `max_weight` the terms are cut after each gate that can change their weight.
  bool weighs_;
  Program program_;
  Frame frame_;
  std::size_t unreported_ = 0;
  std::size_t next_test_ = 0;
};

}  // namespace

Program compile(const Circuit& circuit, const Options& options) {
  Program program = Compiler(circuit, options).compile();
  if (options.reorder) reorder(program);
  return program;
}

}  // namespace paulium::engine
