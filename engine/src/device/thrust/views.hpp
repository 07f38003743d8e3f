// Stages and states as the device reads them: plain structs that point into its memory.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "paulium/engine/state.hpp"
#include "schedule/stage.hpp"

namespace paulium::engine::device {

template <class T>
using View = std::span<const T>;

/// Lays arrays end to end, so that one copy takes them all to the device.
class Packer {
 public:
  /// They will lie there from this address.
  explicit Packer(const Word* address = nullptr) : address_(address) {}

  template <class T>
  View<T> operator()(const std::vector<T>& array) {
    static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= sizeof(Word));
    if (array.empty()) return {};
    const std::size_t at = words.size();
    words.resize(at + (array.size() * sizeof(T) + sizeof(Word) - 1) / sizeof(Word));
    std::memcpy(&words[at], array.data(), array.size() * sizeof(T));
    if (address_ == nullptr) return {};
    return {reinterpret_cast<const T*>(address_ + at), array.size()};
  }
  BitRows<View> operator()(const BitTable& table) {
    return {(*this)(table.mask), (*this)(table.first), (*this)(table.rows), table.row_words};
  }

  std::vector<Word> words;

 private:
  const Word* address_;
};

/// Numbered channels of Pauli noise.
struct NoiseView {
  struct Channel {
    View<NoiseMap::Part> parts;
    View<double> factors;
  };

  /// For each bit of a string, the channels that read it.
  BitRows<View> readers;
  View<Channel> channels;
};

/// It has just one of these.
struct TailView {
  BitRows<View> clifford{};
  NoiseView noise{};
  /// A factor for each weight.
  View<double> damping{};
};

/// The number of a step in its stage.
using StepIndex = std::uint16_t;

struct StageView {
  struct Turn {
    double cos;
    double sin;
    /// See `Step::pivot`.
    std::uint32_t pivot;
  };

  /// Only its threshold. The string rules are in `floors`.
  Rule rule{};
  std::uint32_t words = 1;
  StepIndex steps = 0;
  /// Whether its rotations commute.
  bool is_layer = false;
  View<Turn> turns{};
  View<Word> generators{};
  /// For each bit of a string, the rotations that it anticommutes with.
  BitRows<View> syndromes{};
  /// The bits that no rotation flips.
  View<Word> conserved{};
  /// Numbered as steps. Empty if no step is noise.
  NoiseView noise{};
  /// Empty, or for each step and for the end: the frozen qubits that no step from there on moves.
  View<Word> frozen{};
  /// Empty, or for each weight.
  View<double> floors{};
  WeightTables<View> weights{};
  View<TailView> tail{};
};

/// What the device needs for one stage.
struct StageInput {
  /// Whether the device has kernels for all of a stage and its rule.
  static bool covers(const Stage& stage, const StringTests& tests);
  StageView pack(Packer& packer) const;

  const StageTask& task;
  Rule rule_by_size;
  const StringTests& tests;
  /// Otherwise the tail is left to the host.
  bool has_tail;
};

struct StateView {
  struct Site {
    Slot slot;
    /// By `Letter`.
    std::array<double, 4> values;
  };

  /// A string that is `misaligned` with these has the value 0.
  View<Word> axes;
  /// In the order of their qubits, which is the order in which the host multiplies.
  View<Site> sites;
};

struct StateInput {
  /// For rows of this many words, which may be more or fewer than the layout has.
  StateView pack(Packer& packer, std::size_t words) const;

  const Layout& layout;
  const ProductState& state;
};

}  // namespace paulium::engine::device
