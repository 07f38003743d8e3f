#include "loop/reach.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "paulium/algebra/interrupt.hpp"
#include "schedule/hashed_span.hpp"

namespace paulium::engine {
namespace {

constexpr std::size_t kMostHashBits = 13;
constexpr std::size_t kMostTables = 128;
/// Of the entries of a table times the runs.
constexpr std::size_t kMostWork = std::size_t{1} << 26;
/// Their product is not subnormal, which would be slow.
constexpr float kLeastBound = 1e-30F;
constexpr float kLeastSine = 1e-7F;

}  // namespace

std::uint64_t Reach::hash_of(Qubit qubit, Letter letter) const {
  const Letter axis = state_->axis(qubit);
  return axis == Letter::I || letter == axis ? 0 : mix(mix(1, qubit), 1) >> 32;
}

std::uint64_t Reach::hash_of(const PauliString& string) const {
  std::uint64_t hash = 0;
  string.for_each_letter([&](Qubit qubit, Letter letter) { hash ^= hash_of(qubit, letter); });
  return hash;
}

bool Reach::keeps_flips(const Operation& operation) const {
  if (operation.local) return false;
  if (!operation.tableau) return true;
  const auto& changed = operation.tableau->changed();
  return std::all_of(changed.begin(), changed.end(), [&](const auto& entry) {
    const PauliString letter(state_->axis(entry.first), entry.first);
    return (*operation.tableau)(letter).string == letter;
  });
}

std::vector<Reach::Run> Reach::runs_from_end(std::span<const Operation> program) const {
  std::vector<Run> runs{{program.size(), 0}};
  for (std::size_t k = program.size(); k-- > 0 && keeps_flips(program[k]);) {
    InterruptHook::poll();
    const std::uint64_t flips = hash_of(program[k].generator);
    if (flips != 0 && flips != runs.back().flips) runs.push_back({k, flips});
    runs.back().first = k;
    if (flips == 0) continue;
    runs.back().sine += program[k].sin;
    ++runs.back().rotations;
  }
  return runs;
}

bool Reach::has_long_runs(std::span<const Operation> program, const ProductState& state) {
  Reach reach;
  reach.state_ = &state;
  const std::vector<Run> runs = reach.runs_from_end(program);
  std::size_t rotations = 0;
  for (const Run& run : runs) rotations += run.rotations;
  return runs.back().first == 0 && rotations > 0 && rotations >= 2 * (runs.size() - 1);
}

Reach::Reach(const Program& program, const ProductState& state) : state_(&state) {
  const std::vector<Run> runs = runs_from_end(program.operations());
  HashedSpan span;
  for (const Run& run : runs) span.add(run.flips);
  const std::size_t affordable = std::bit_width(kMostWork / runs.size() / 2);
  std::vector<float> bounds(
      std::size_t{1} << std::min({span.dimension() + 2, affordable, kMostHashBits}), kLeastBound);
  mask_ = static_cast<std::uint32_t>(bounds.size() - 1);
  bounds[0] = 1;
  std::vector<float> later;
  const std::size_t runs_per_table = runs.size() / kMostTables + 1;
  const double patterns = std::min(std::ldexp(1, static_cast<int>(span.dimension())), mask_ + 1.0);
  const double tables =
      std::ceil(static_cast<double>(runs.size()) / static_cast<double>(runs_per_table));
  for (std::size_t k = 0; k < runs.size(); ++k) {
    InterruptHook::poll();
    const float sine = std::max(static_cast<float>(runs[k].sine), kLeastSine);
    const std::size_t flips = runs[k].flips & mask_;
    later = bounds;
    for (std::size_t at = 0; at < bounds.size() && flips != 0; ++at)
      bounds[at] = std::min(1.0F, later[at] + sine * later[at ^ flips]);
    if ((runs.size() - 1 - k) % runs_per_table != 0) continue;
    if (std::all_of(bounds.begin(), bounds.end(), [](float bound) { return bound > 0.5; })) break;
    mean_bound_ -= (1 - std::accumulate(bounds.begin(), bounds.end(), 0.0) / patterns) / tables;
    firsts_.push_back(runs[k].first);
    tables_.resize(tables_.size() + bounds.size());
    std::transform(bounds.begin(), bounds.end(), tables_.end() - std::ssize(bounds),
                   StepReach::level_of);
  }
}

void Reach::add_to(StageTask& task, const Program& program, const Plan& plan) const {
  for (const std::size_t k : plan.steps) task.reaches.push_back(at(k, program[k].generator));
  const Layout& layout = task.stage.layout;
  std::vector<std::uint32_t>& hashes = task.flip_hashes;
  hashes.resize(64 * layout.words());
  for (Slot slot = 0; slot < layout.qubits().size() && !firsts_.empty(); ++slot) {
    const Qubit qubit = layout.qubits()[slot];
    if (qubit == Layout::kFree) continue;
    std::uint32_t* const word = &hashes[std::size_t{64} * (slot / kQubitsPerWord)];
    word[slot % kQubitsPerWord] = hash_of(qubit, Letter::X) & mask_;
    word[slot % kQubitsPerWord + kQubitsPerWord] = hash_of(qubit, Letter::Z) & mask_;
  }
  task.flip_bits.resize(layout.words());
  for (std::size_t bit = 0; bit < hashes.size(); ++bit)
    task.flip_bits[bit / 64] |= static_cast<Word>(hashes[bit] != 0) << bit % 64;
}

StepReach Reach::at(std::size_t operation, const PauliString& generator) const {
  static const std::uint8_t one = StepReach::level_of(1);
  const auto first = std::lower_bound(firsts_.begin(), firsts_.end(), operation, std::greater());
  if (first == firsts_.end()) return {&one, 0, 0};
  return {&tables_[(first - firsts_.begin()) * (std::size_t{mask_} + 1)], mask_,
          static_cast<std::uint32_t>(hash_of(generator))};
}

}  // namespace paulium::engine
