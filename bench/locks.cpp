// Preloaded into a process of any build, it counts the locks that are taken through pthreads.
#include <dlfcn.h>
#include <pthread.h>

#include <atomic>
#include <cstdint>

namespace {

std::atomic<std::uint64_t> taken{0};

template <class Lock>
int counted(int (*&next)(Lock*), const char* name, Lock* lock) {
  if (next == nullptr) next = reinterpret_cast<int (*)(Lock*)>(dlsym(RTLD_NEXT, name));
  taken.fetch_add(1, std::memory_order_relaxed);
  return next(lock);
}

}  // namespace

extern "C" {

std::uint64_t locks_taken() { return taken; }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
int pthread_mutex_lock(pthread_mutex_t* lock) {
  static int (*next)(pthread_mutex_t*) = nullptr;
  return counted(next, "pthread_mutex_lock", lock);
}

int pthread_rwlock_rdlock(pthread_rwlock_t* lock) {
  static int (*next)(pthread_rwlock_t*) = nullptr;
  return counted(next, "pthread_rwlock_rdlock", lock);
}

int pthread_rwlock_wrlock(pthread_rwlock_t* lock) {
  static int (*next)(pthread_rwlock_t*) = nullptr;
  return counted(next, "pthread_rwlock_wrlock", lock);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
}
