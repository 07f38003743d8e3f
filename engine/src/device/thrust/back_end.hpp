// All that differs between Thrust on CUDA and Thrust on oneTBB, which stands in for it in tests.
#pragma once

#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <string>

#ifdef __CUDACC__
#include <cuda_runtime.h>
#include <thrust/system/cuda/execution_policy.h>
#else
#include <oneapi/tbb/task_arena.h>
#include <thrust/system/tbb/execution_policy.h>
#endif

#include "device/thrust/terms.hpp"

namespace paulium::engine::device {

#ifdef __CUDACC__

/// A stream with a pool of memory. Work and memory follow the stream's order, so only `copy_out`
/// makes the host wait.
class BackEnd {
 public:
  static int count_devices() {
    int count = 0;
    if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
      throw BadArgument("device",
                        std::string(": CUDA finds no GPU with a driver that it can use: ") +
                            cudaGetErrorString(status));
    }
    return count;
  }

  explicit BackEnd(int device) : device_(device) {
    enter();
    cudaMemPoolProps wanted{};
    wanted.allocType = cudaMemAllocationTypePinned;
    wanted.location.type = cudaMemLocationTypeDevice;
    wanted.location.id = device;
    cudaMemPool_t pool = nullptr;
    check(cudaMemPoolCreate(&pool, &wanted));
    pool_.reset(pool);
    std::uint64_t kept_bytes = UINT64_MAX;
    check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes));
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    stream_.reset(stream);
  }

  /// Each thread has a current device of its own.
  void enter() const { check(cudaSetDevice(device_)); }

  void* allocate(std::size_t bytes) {
    void* memory = nullptr;
    check(cudaMallocFromPoolAsync(&memory, bytes, pool_.get(), stream_.get()));
    return memory;
  }
  void free(void* memory) noexcept { cudaFreeAsync(memory, stream_.get()); }
  void clear(void* memory, std::size_t bytes) {
    check(cudaMemsetAsync(memory, 0, bytes, stream_.get()));
  }
  /// The host's bytes may change once it returns, because they are not pinned.
  void copy_in(void* to, const void* from, std::size_t bytes) {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, stream_.get()));
  }
  void copy_out(void* to, const void* from, std::size_t bytes) {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, stream_.get()));
    check(cudaStreamSynchronize(stream_.get()));
  }

  /// Calls `algorithm(policy)`.
  template <class Algorithm>
  void launch(Algorithm algorithm) {
    Scratch scratch{this};
    algorithm(thrust::cuda::par_nosync(scratch).on(stream_.get()));
  }

 private:
  /// Thrust's own allocator would wait for the device.
  struct Scratch {
    using value_type = char;
    char* allocate(std::size_t bytes) { return static_cast<char*>(owner->allocate(bytes)); }
    void deallocate(char* memory, std::size_t /*bytes*/) { owner->free(memory); }
    BackEnd* owner;
  };

  static void check(cudaError_t status) {
    if (status == cudaSuccess) return;
    // Otherwise the next launch would report it again.
    cudaGetLastError();
    if (status == cudaErrorMemoryAllocation) throw DeviceFull();
    throw std::runtime_error(std::string("CUDA failed: ") + cudaGetErrorString(status));
  }

  int device_;
  std::unique_ptr<CUmemPoolHandle_st, decltype(&cudaMemPoolDestroy)> pool_{nullptr,
                                                                           cudaMemPoolDestroy};
  std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)> stream_{nullptr, cudaStreamDestroy};
};

#else

class BackEnd {
 public:
  static int count_devices() {
    if (std::getenv("PAULIUM_GPU_STAND_IN") != nullptr) return 1;
    throw BadArgument("device",
                      ": this build has only the stand-in for a GPU, which is for tests. Build "
                      "Paulium with the CUDA toolkit and the CMake option PAULIUM_GPU=CUDA");
  }

  explicit BackEnd(int /*device*/) {}
  static void enter() {}

  /// A GPU's fresh memory is not zero either.
  static void* allocate(std::size_t bytes) {
    return std::memset(::operator new(bytes), 0xA5, bytes);
  }
  static void free(void* memory) noexcept { ::operator delete(memory); }
  static void clear(void* memory, std::size_t bytes) { std::memset(memory, 0, bytes); }
  static void copy_in(void* to, const void* from, std::size_t bytes) {
    std::memcpy(to, from, bytes);
  }
  static void copy_out(void* to, const void* from, std::size_t bytes) { copy_in(to, from, bytes); }

  /// The caller may hold a lock, so it must not take up one of the engine's tasks while it waits.
  template <class Algorithm>
  static void launch(Algorithm algorithm) {
    tbb::this_task_arena::isolate([&] { algorithm(thrust::tbb::par); });
  }
};

#endif

}  // namespace paulium::engine::device
