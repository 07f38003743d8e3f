#include "storage/spill_file.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <random>
#include <stdexcept>
#include <string>
#include <utility>

#include "paulium/transport/errors.hpp"
#include "storage/memory.hpp"

namespace paulium::engine {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kPageWords = 512;
constexpr std::size_t kSegmentWords = std::size_t{1} << 25;
/// The system maps the pages around one that is read, but never across a multiple of this.
constexpr std::size_t kMappedTogether = std::size_t{2} << 20;

std::size_t extent_for(std::size_t words) { return std::bit_ceil(std::max(words, kPageWords)); }

std::string name_for(Word number) { return "paulium-spill-" + std::to_string(number) + ".scratch"; }

bool is_spill_name(const std::string& name) {
  const std::size_t digit = std::min(name.find_first_of("0123456789"), name.size());
  return name == name_for(std::strtoull(name.c_str() + digit, nullptr, 10));
}

/// Rises whenever this process forks.
unsigned forks() {
  static std::atomic<unsigned> count = 0;
  constexpr auto kCount = [] { ++count; };
  [[maybe_unused]] static const int kHooked = pthread_atfork(kCount, kCount, nullptr);
  return count;
}

/// Makes the folder, clears it of the files that no run has locked, and names a new one.
fs::path fresh_path_in(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) refuse_file("make the spill folder", folder, error.value());
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    if (!is_spill_name(entry.path().filename())) continue;
    try {
      if (File(entry.path(), O_RDWR | O_NOFOLLOW).try_lock()) fs::remove(entry.path(), error);
    } catch (const FileError&) {  // NOLINT(bugprone-empty-catch): another user's, or gone by now
    }
  }
  std::random_device random;
  return fs::absolute(folder) / name_for(Word{random()} << 32 | random());
}

}  // namespace

SpillFile::SpillFile(const fs::path& folder)
    : path_(fresh_path_in(folder)),
      file_(path_, O_RDWR | O_CREAT | O_EXCL),
      maker_(getpid()),
      forks_(forks()) {
  // If another run removes it before this, it works all the same, without a name.
  file_.try_lock();
}

SpillFile::~SpillFile() {
  for (const auto& [start, place] : segments_) unmap_pages(start, kSegmentWords * sizeof(Word));
  std::error_code ignored;
  if (getpid() == maker_) fs::remove(path_, ignored);
}

Word* SpillFile::allocate(std::size_t words) {
  const std::lock_guard lock(mutex_);
  if (const unsigned now = forks(); std::exchange(forks_, now) != now) {
    shared_end_ = segments_.size() * kSegmentWords - unused_.size();
    for (auto& [size, extents] : by_size_) extents.free.clear();
  }
  auto& [free, made] = by_size_[words];
  if (free.empty()) {
    // The list can hold every extent, so that freeing never allocates.
    if (free.capacity() <= made) free.reserve(made + made / 2 + 1);
    if (unused_.size() < words) {
      const std::size_t place = segments_.size() * kSegmentWords;
      void* const start = reserve_addresses(kSegmentWords * sizeof(Word), kMappedTogether);
      if (start == nullptr) {
        throw OutOfMemory("spill: no addresses are left to map " + path_.string() +
                          "; raise the limit on virtual memory (ulimit -v)");
      }
      unused_ = {static_cast<Word*>(start), 0};
      segments_.emplace(unused_.data(), place);
      file_.map(place, {unused_.data(), kSegmentWords});
      unused_ = {unused_.data(), kSegmentWords};
    }
    free.push_back(unused_.data());
    unused_ = unused_.subspan(words);
    ++made;
  }
  Word* const extent = free.back();
  free.pop_back();
  if (extents_++ == 0) self_ = shared_from_this();
  return extent;
}

void SpillFile::free(std::span<Word> extent) noexcept {
  std::shared_ptr<SpillFile> last;
  const std::lock_guard lock(mutex_);
  if (shared_end_ == 0 || place_of(extent.data(), lock) >= shared_end_)
    by_size_.find(extent_for(extent.size()))->second.free.push_back(extent.data());
  if (--extents_ == 0) last = std::move(self_);
}

std::size_t SpillFile::place_of(const Word* address) const {
  return place_of(address, std::lock_guard(mutex_));
}

std::size_t SpillFile::place_of(const Word* address,
                                const std::lock_guard<std::mutex>& /*held*/) const {
  const auto& [start, place] = *segments_.lower_bound(const_cast<Word*>(address));
  return place + static_cast<std::size_t>(address - start);
}

Word* SpillFile::write(Pieces pieces) {
  if (getpid() != maker_)
    throw std::runtime_error("spill: a forked process cannot go on with its parent's call");
  std::size_t words = 0;
  for (const auto piece : pieces) words += piece.size();
  // To write a part of a page, the system would first read it.
  static std::array<Word, kPageWords> padding{};
  pieces.emplace_back(padding.data(), -words % kPageWords);
  Word* const extent = allocate(extent_for(words));
  try {
    file_.write(place_of(extent), pieces);
  } catch (...) {
    free({extent, words});
    throw;
  }
  return extent;
}

void SpillFile::read(const Word* extent, const Pieces& pieces) const {
  file_.read(place_of(extent), pieces);
}

void SpillFile::expect(std::span<const Word> extent) const {
  file_.read_ahead(place_of(extent.data()), extent.size());
}

void SpillFile::release(std::span<const Word> extent) noexcept {
  const auto start = reinterpret_cast<std::uintptr_t>(extent.data());
  const std::size_t lead = start % kMappedTogether;
  const std::size_t bytes = lead + extent.size_bytes();
  madvise(const_cast<Word*>(extent.data()) - lead / sizeof(Word), bytes + -bytes % kMappedTogether,
          MADV_DONTNEED);
}

}  // namespace paulium::engine
