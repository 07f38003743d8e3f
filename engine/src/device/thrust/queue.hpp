#pragma once

#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "device/thrust/back_end.hpp"
#include "storage/size_switches.hpp"

namespace paulium::engine::device {

/// The number of a row.
using Index = std::uint32_t;

/// Memory on a device, and the few algorithms that work on it in order. It counts what they do.
class Queue {
  struct Free {
    void operator()(void* memory) const noexcept {
      queue->back_end_.free(memory);
      queue->bytes_ -= bytes;
    }
    Queue* queue;
    std::size_t bytes;
  };

 public:
  template <class T>
  using Array = std::unique_ptr<T, Free>;

  explicit Queue(int device) : back_end_(device) {}
  void enter() { back_end_.enter(); }

  template <class T>
  Array<T> allocate(std::size_t count) {
    const std::size_t bytes = std::max<std::size_t>(count, 1) * sizeof(T);
    if (device_switches.bytes.reached_by(bytes_ + bytes)) throw DeviceFull();
    Array<T> array(static_cast<T*>(back_end_.allocate(bytes)), {this, bytes});
    bytes_ += bytes;
    return array;
  }
  template <class T>
  Array<T> zeros(std::size_t count) {
    Array<T> array = allocate<T>(count);
    back_end_.clear(array.get(), count * sizeof(T));
    count_launch(count * sizeof(T));
    return array;
  }

  template <class T>
  void write(T* to, const T* from, std::size_t count) {
    if (count > 0) back_end_.copy_in(to, from, count * sizeof(T));
    counts.bytes_copied += count * sizeof(T);
  }
  /// It waits for all the work before it.
  template <class T>
  void read(T* to, const T* from, std::size_t count = 1) {
    if (count > 0) back_end_.copy_out(to, from, count * sizeof(T));
    counts.bytes_copied += count * sizeof(T);
    ++counts.waits;
  }
  /// Returns `pack(packer)`, whose arrays then lie in `memory`.
  template <class Pack>
  auto write_packed(Array<Word>& memory, Pack pack) {
    Packer measured;
    pack(measured);
    memory = allocate<Word>(measured.words.size());
    Packer packer(memory.get());
    const auto view = pack(packer);
    write(memory.get(), packer.words.data(), packer.words.size());
    return view;
  }

  template <class Kernel>
  void for_each(const Kernel& kernel, Index count) {
    launch(0, [&](auto policy) { thrust::for_each_n(policy, indices(), count, kernel); });
  }
  /// Entry k of `sums` adds up the kernel's results up to k.
  template <class Kernel>
  void scan(const Kernel& kernel, Index count, Index* sums) {
    const auto first = results(kernel);
    launch(count * sizeof(Index),
           [&](auto policy) { thrust::inclusive_scan(policy, first, first + count, sums); });
  }
  /// Lists the indices that the kernel accepts, and waits to return how many they are.
  template <class Kernel>
  Index select(const Kernel& kernel, Index count, Index* list) {
    Index* end = list;
    launch(count * sizeof(Index), [&](auto policy) {
      end = thrust::copy_if(policy, indices(), indices() + count, list, kernel);
    });
    ++counts.waits;
    return static_cast<Index>(end - list);
  }
  void sort(Index* keys, Index* values, Index count) {
    // A radix sort reads and writes both arrays for each byte of the key.
    constexpr std::size_t kPasses = sizeof(Index);
    launch(kPasses * 4 * count * sizeof(Index),
           [&](auto policy) { thrust::sort_by_key(policy, keys, keys + count, values); });
  }
  /// Waits to return, for each k below `wanted`, how many sorted keys are under the kernel's
  /// result.
  template <class Kernel>
  std::vector<Index> count_under(const Kernel& kernel, Index wanted, const Index* keys,
                                 Index count) {
    const auto first = results(kernel);
    const Array<Index> places = allocate<Index>(wanted);
    launch(0, [&](auto policy) {
      thrust::lower_bound(policy, keys, keys + count, first, first + wanted, places.get());
    });
    std::vector<Index> found(wanted);
    read(found.data(), places.get(), wanted);
    return found;
  }

 private:
  static thrust::counting_iterator<Index> indices() { return thrust::counting_iterator<Index>(0); }
  template <class Kernel>
  static auto results(const Kernel& kernel) {
    return thrust::make_transform_iterator(indices(), kernel);
  }

  static void count_launch(std::size_t bytes) {
    ++counts.launches;
    if (counts.in_kernels) counts.bytes += bytes;
  }
  /// `bytes` are those that its kernel does not count.
  template <class Algorithm>
  void launch(std::size_t bytes, Algorithm algorithm) {
    back_end_.launch(algorithm);
    count_launch(bytes);
  }

  BackEnd back_end_;
  std::size_t bytes_ = 0;
};

}  // namespace paulium::engine::device
