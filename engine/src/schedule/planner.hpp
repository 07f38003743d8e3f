#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "schedule/program.hpp"
#include "storage/size_switches.hpp"

namespace paulium::engine {

/// Which operations make up one stage.
struct Plan {
  /// What the steps are, apart from noise, which may stand among any of them.
  enum class Kind : std::uint8_t {
    /// Rotations and maps that mix pairs, in a span of limited dimension.
    mixed,
    /// Rotations that all commute.
    commuting,
    /// Maps that mix pairs, each on one qubit.
    pairs,
    /// Any local maps, on blocks of qubits that do not overlap.
    blocks,
    /// Gates in the centered basis, on any qubits.
    centered,
  };

  /// The operations from `begin` up to `end` that are in neither list cannot change any term.
  std::size_t begin = 0;
  std::size_t end = 0;
  /// The plan depends on no operation from this one on. Past the program's size, it depends on
  /// where that ends.
  std::size_t seen = 0;
  /// They run inside the cosets.
  std::vector<std::size_t> steps{};
  /// They run on each term as it is written out.
  std::vector<std::size_t> tail{};
  Kind kind = Kind::mixed;
  /// How many of the steps are not noise.
  std::size_t branching = 0;
  /// Whether its last operation is a merge, which follows the tail.
  bool merges = false;
};

struct PlanLimits {
  /// At least 1.
  std::size_t steps = method_switches.stage_steps.size;
  /// The most of those that are not noise. At least 1.
  std::size_t branching = SIZE_MAX;
  /// Of the span of a mixed stage. A coset has up to 2^dimension terms.
  std::size_t dimension = method_switches.mixed_dimension.size;
  /// The most steps of a mixed stage that are not noise.
  std::size_t mixed_steps = method_switches.mixed_steps.size;
  /// Whether a stage of another kind may pass that dimension.
  bool layers = true;
  /// More dimensions for small angles. It takes a threshold to keep their cosets small.
  std::size_t small_angle_extra = 0;

  bool operator==(const PlanLimits&) const = default;
};

/// Plans the stage that starts at `begin`, for terms within `support`.
Plan plan_stage(const Program& program, std::size_t begin, const Support& support,
                PlanLimits limits = {});

/// The most that the support can be after a stage.
Support support_after(const Program& program, const Plan& plan, Support support);

}  // namespace paulium::engine
