#pragma once

#include <cstring>

#include "kernels/recording/tape.hpp"

namespace paulium::engine {

/// Each lane does the arithmetic of a single point, so a point has the same bits in any batch.
template <class Simd>
class ReplayKernel {
  using Batch = typename Simd::Batch;
  static constexpr std::size_t W = Simd::kWidth;

 public:
  ReplayKernel(const Tape& tape, const Replay& replay)
      : tape_(tape),
        replay_(replay),
        values_(replay.values),
        edges_(tape.edges.data()),
        weights_(tape.weights.data()),
        carried_(replay.carried) {}

  void run() {
    const TapeLayer* const first = tape_.layers.data();
    const TapeLayer* const last = first + tape_.layers.size();
    const double* const outputs = tape_.outputs.data();
    std::memset(values_, 0, tape_.nodes * W * sizeof(double));
    put(values_, kUnitNode, Batch(1.0));
    for (const TapeLayer* layer = first; layer != last; ++layer) forward(*layer);
    put(replay_.result, 0,
        sum(tape_.outputs.size(), [&](std::size_t k) { return outputs[k] * get(values_, k); }));
    if (replay_.slopes == nullptr) return;
    // From here on, a node's entry is the derivative of the result by its value.
    std::memset(values_, 0, tape_.nodes * W * sizeof(double));
    for (std::size_t k = 0; k < tape_.outputs.size(); ++k) put(values_, k, Batch(outputs[k]));
    for (const TapeLayer* layer = last; layer != first; --layer) backward(layer[-1]);
  }

 private:
  PAULIUM_INLINE static Batch get(const double* array, std::size_t k) {
    return Simd::load(array + k * W);
  }
  PAULIUM_INLINE static void put(double* array, std::size_t k, Batch batch) {
    Simd::store(array + k * W, batch);
  }

  /// In two chains, so that an addition need not wait for the one before.
  template <class Part>
  PAULIUM_INLINE static Batch sum(std::size_t count, Part part) {
    Batch even(0.0);
    Batch odd(0.0);
    std::size_t k = 0;
    for (; k + 1 < count; k += 2) {
      even += part(k);
      odd += part(k + 1);
    }
    return (k < count ? even + part(k) : even) + odd;
  }

  /// Edges act at once, so all that read another node do so before any node changes.
  void forward(const TapeLayer& layer) {
    const auto [own, adding, subtracting, weighted] = layer.edges;
    const std::size_t sines = std::size_t{own} + adding + subtracting;
    double* const values = values_;
    double* const read = carried_;
    const TapeEdge* const edges = edges_;
    for (std::size_t k = own; k < sines + weighted; ++k) put(read, k, get(values, edges[k].from));
    const Batch shrink = get(replay_.shrinks, layer.angle);
    for (std::size_t k = 0; k < own; ++k) {
      const Batch value = get(values, edges[k].to);
      put(read, k, value);
      put(values, edges[k].to, value + shrink * value);
    }
    const auto add = [&](std::size_t k, Batch factor) {
      put(values, edges[k].to, get(values, edges[k].to) + factor * get(read, k));
    };
    const Batch sine = get(replay_.sines, layer.angle);
    for (std::size_t k = own; k < own + adding; ++k) add(k, sine);
    for (std::size_t k = own + adding; k < sines; ++k) add(k, -sine);
    for (std::size_t k = 0; k < weighted; ++k) add(sines + k, Batch(weights_[k]));
    edges_ += sines + weighted;
    weights_ += weighted;
    if (replay_.slopes != nullptr) carried_ += sines * W;
  }

  void backward(const TapeLayer& layer) {
    const auto [own, adding, subtracting, weighted] = layer.edges;
    const std::size_t sines = std::size_t{own} + adding + subtracting;
    double* const values = values_;
    double* const read = carried_ -= sines * W;
    const TapeEdge* const edges = edges_ -= sines + weighted;
    weights_ -= weighted;
    const auto exchange = [&](std::size_t first) {
      return [=](std::size_t k) {
        const Batch derivative = get(values, edges[first + k].to);
        const Batch product = derivative * get(read, first + k);
        put(read, first + k, derivative);
        return product;
      };
    };
    const Batch by_sine = sum(adding, exchange(own)) - sum(subtracting, exchange(own + adding));
    for (std::size_t k = sines; k < sines + weighted; ++k) put(read, k, get(values, edges[k].to));
    const Batch shrink = get(replay_.shrinks, layer.angle);
    const Batch by_shrink = sum(own, [=](std::size_t k) {
      const Batch derivative = get(values, edges[k].to);
      put(values, edges[k].to, derivative + shrink * derivative);
      return derivative * get(read, k);
    });
    const auto add = [&](std::size_t k, Batch factor) {
      put(values, edges[k].from, get(values, edges[k].from) + factor * get(read, k));
    };
    const Batch sine = get(replay_.sines, layer.angle);
    for (std::size_t k = own; k < own + adding; ++k) add(k, sine);
    for (std::size_t k = own + adding; k < sines; ++k) add(k, -sine);
    for (std::size_t k = 0; k < weighted; ++k) add(sines + k, Batch(weights_[k]));
    put(replay_.slopes, layer.angle,
        get(replay_.slopes, layer.angle) + ((shrink + Batch(1.0)) * by_sine - sine * by_shrink));
  }

  const Tape& tape_;
  const Replay& replay_;
  double* values_;
  // Of the layer that comes next.
  const TapeEdge* edges_;
  const double* weights_;
  double* carried_;
};

}  // namespace paulium::engine
