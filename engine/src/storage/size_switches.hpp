// The sizes at which the engine takes another path. Tests shrink them, so that tiny inputs take the
// paths of large ones, and then ask which were taken. Nothing else changes them.
#pragma once

#include <cstddef>

#include "paulium/algebra/words.hpp"

namespace paulium::engine {

struct SizeSwitch {
  /// Whether `count` is large enough for the other path.
  PAULIUM_INLINE bool reached_by(std::size_t count) { return count >= size && note(); }
  /// The pieces of this size that `count` things fill. Several are the other path.
  PAULIUM_INLINE std::size_t pieces(std::size_t count) {
    if (count > size) note();
    return (count + size - 1) / size;
  }
  /// Says that the other path runs. It writes only once, so threads do not contend.
  PAULIUM_INLINE bool note() {
    if (!__atomic_load_n(&taken, __ATOMIC_RELAXED))
      __atomic_store_n(&taken, true, __ATOMIC_RELAXED);
    return true;
  }

  std::size_t size;
  bool taken = false;
};

/// Both sides of these give the same terms and values, bit for bit, and a test checks each one. So
/// they may be tuned freely, and may read threads, ranks and memory.
struct SpeedSwitches {
  // Planning.
  /// After this many operations outside the light cone, the planner asks the program's index.
  SizeSwitch idle_operations{64};
  /// From this many commuting generators on one qubit, only independent ones are remembered.
  SizeSwitch generators_on_qubit{16};
  /// A run of noise is cut here, because each term scans a bit for each of its channels.
  SizeSwitch noise_run{512};
  /// Where no result depends on the stages, they end so that no bin overfills a rank, one of many
  /// threads, or a thread's part of the budget under `spill`. A bin may always exceed the mean by
  /// this much.
  SizeSwitch uneven_bin{2048};

  // Kernels.
  /// For this many terms on a rank, labels and Clifford maps are looked up by bytes.
  SizeSwitch tabulated_terms{1 << 14};
  /// A list of this many terms stops between steps for interrupts and memory.
  SizeSwitch large_term_list{4096};
  /// A coset whose keys have this many bits is taken in parts, or hashed.
  SizeSwitch key_bits{21};
  /// A mixed stage for this many terms tabulates their marks.
  SizeSwitch marked_terms{256};
  /// A table this large has a filter in front of its lookups.
  SizeSwitch filtered_table{1024};
  /// From this many words of triggers, their index is faster than testing each.
  SizeSwitch indexed_trigger_words{129};
  /// Majorana weights of rows this wide are found letter by letter, and not by a table.
  SizeSwitch untabled_words{65};
  /// The pairs that a product lists before it multiplies them.
  SizeSwitch product_batch{512};

  // Passes.
  /// Rows go through the tail and into bins in pieces that fit the first-level cache.
  SizeSwitch staging_words{1024};
  /// A bucket of this many rows, with its tables, fits in the second-level cache.
  SizeSwitch bucket_rows{8192};
  /// Bins are made smaller for the sake of threads, down to about this many rows.
  SizeSwitch task_rows{1024};
  SizeSwitch least_chunk_bytes{64 << 10};
  /// A rank with fewer rows than this is never too full.
  SizeSwitch balanced_rows{1024};
  /// Under `spill`, a list of this many blocks goes to disk even if there is room.
  SizeSwitch spilled_blocks{~std::size_t{0}};
  /// And the list of a mixed stage is split past this many terms, even if there is room.
  SizeSwitch list_terms{~std::size_t{0}};
  SizeSwitch filter_blocks{256};
  /// A task gathers this many lists of blocks, each of one thread and bin, at the end of a pass.
  SizeSwitch gathered_lists{512};
  /// Calls run side by side while they use less than this for each thread.
  SizeSwitch shared_call_bytes{16 << 20};
  /// The words of the arrays that a user's function gets at once.
  SizeSwitch function_words{1 << 17};

  // Sums, products and files.
  SizeSwitch sorted_part_rows{1 << 13};
  /// The terms that a task reads from a user's arrays, or writes to them.
  SizeSwitch listed_terms{1 << 13};
  /// Terms this wide are listed by their letters, and not by keys of their whole width.
  SizeSwitch sparse_listing_words{16};
  SizeSwitch gathered_words{1 << 22};
  /// An overlap with a sum this large takes a pass of its own. If the sum is spread, its terms are
  /// exchanged, and not gathered.
  SizeSwitch exchanged_overlap{4097};
  /// The strings that one task contracts with a matrix product state.
  SizeSwitch contracted_strings{256};
  /// A class of a map's image has about this many products at least.
  SizeSwitch class_products{1 << 17};
  /// A subspace grows in rounds that propose at most about this many strings.
  SizeSwitch proposed_strings{1 << 20};
  SizeSwitch file_task_words{1 << 15};
  /// A replay's gradient keeps a number for each edge and lane, so past this a batch takes one
  /// lane.
  SizeSwitch single_replay_edges{1 << 23};

  // A live operator.
  /// Gates on this many qubits touch so many terms that all are taken.
  SizeSwitch touched_qubits{12};

  // Gradients.
  /// The way back takes the cosets of a mixed stage together, until they have this many terms.
  SizeSwitch logged_terms{512};
  /// The copies of the operator take at most this many bytes, even if there is room.
  SizeSwitch kept_bytes{~std::size_t{0}};
};

/// These can change a result: its rounding, its error figures, or which terms a cut between stages
/// meets. So they read only the input, and counts over all ranks.
struct MethodSwitches {
  // Compiling.
  /// A Clifford frame with this many words is applied, to bound the cost of keeping it.
  SizeSwitch frame_words{(1 << 20) + 1};
  /// The frame is applied where it would add this many letters to a probe of noise.
  SizeSwitch probe_growth{17};
  /// With this many earlier operations on a qubit, a new one stays behind the oldest unseen.
  SizeSwitch reorder_window{33};

  // Where stages end.
  /// The most steps of any stage, the most branching ones of a mixed stage, and its most
  /// dimensions.
  SizeSwitch stage_steps{8192};
  SizeSwitch mixed_steps{512};
  SizeSwitch mixed_dimension{14};
  SizeSwitch tail_operations{16384};
  /// The matrices of a stage. That is about 25 on three qubits, or 250 on two.
  SizeSwitch matrix_bytes{1 << 20};
  /// The rows that a bin is made for. Giant cosets are found from the sizes of bins.
  SizeSwitch bin_rows{4096};
  /// A coset may exceed its share by this many terms before the stage is split.
  SizeSwitch giant_coset{1 << 16};
  /// In the centered basis, a coset may always have this many terms.
  SizeSwitch centered_coset{1 << 14};
  /// Past this many terms for each bin, the bins were made for a much smaller sum.
  SizeSwitch crowded_bin{1 << 15};
  /// A truncated sum this large has too many cosets for one term's growth to matter.
  SizeSwitch unsurveyed_terms{1 << 15};
  /// With this many steps for each dimension, a bound on growth counts only independent steps.
  SizeSwitch steps_per_dimension{4};
  /// Below this many terms, dropping doomed cosets and skipping terms save nothing.
  SizeSwitch shortcut_terms{4096};
  /// A live operator runs its gates once this many are waiting, to bound their memory.
  SizeSwitch waiting_gates{1 << 17};

  // Symmetry.
  /// A group this large is not tried whole for each string, but from an anchor.
  SizeSwitch anchored_order{17};
  /// The search for a group stops after this many nodes times the size of its graph.
  SizeSwitch search_work{1 << 27};

  // Products.
  /// A class with this many pairs fits in cache, even if none of them merge.
  SizeSwitch class_pairs{8192};
  /// A factor with more than this many terms for each one of the other is not gathered.
  SizeSwitch lopsided_product{256};
  /// Squaring takes fewer steps, but each costs the square of the terms.
  SizeSwitch squared_power{65};

  // Gradients.
  /// The way back logs each term at each step, so a mixed stage has at most this many.
  SizeSwitch logged_steps{64};
  /// With this many strings in a pool for each gate, amplitudes cost less than a recording.
  SizeSwitch pool_strings{4};
  /// At least this many strings may live by their tangents alone.
  SizeSwitch free_tangents{1 << 13};
};

/// For a GPU. They change no term, and none has been measured on one.
struct DeviceSwitches {
  /// A smaller sum costs less on the CPU than a stage's launches do.
  SizeSwitch least_terms{1 << 17};
  /// A stage starts with room for this many rows more than it expects.
  SizeSwitch spare_rows{1 << 16};
  /// The host waits to learn the number of rows where its bound on them may be this much too high.
  SizeSwitch idle_rows{1 << 20};
  /// About the most words in a batch of bins, in one copy, and in the scratch of a tail.
  SizeSwitch batch_words{1 << 23};
  /// The most that a run may take of the device's memory.
  SizeSwitch bytes{~std::size_t{0}};
};

extern DeviceSwitches device_switches;
extern SpeedSwitches speed_switches;
extern MethodSwitches method_switches;

}  // namespace paulium::engine
