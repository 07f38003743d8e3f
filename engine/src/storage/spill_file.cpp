#include "storage/spill_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <random>
#include <string>

#include "paulium/transport/errors.hpp"
#include "storage/memory.hpp"

namespace paulium::engine {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSpillPrefix = "paulium-spill-";
constexpr std::size_t kPageWords = 512;
constexpr std::size_t kSegmentWords = std::size_t{1} << 25;
/// The system maps the pages around one that is read, but never across a multiple of this.
constexpr std::size_t kMappedTogether = std::size_t{2} << 20;

std::size_t extent_for(std::size_t words) { return std::bit_ceil(std::max(words, kPageWords)); }

/// Makes the folder, clears it of the files that no run has locked, and names a new one.
fs::path fresh_path_in(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) refuse_file("make the spill folder", folder, error.value());
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    if (!entry.path().filename().string().starts_with(kSpillPrefix)) continue;
    try {
      if (File(entry.path(), O_RDWR | O_NOFOLLOW).try_lock()) fs::remove(entry.path(), error);
    } catch (const FileError&) {  // NOLINT(bugprone-empty-catch): another user's, or gone by now
    }
  }
  std::random_device random;
  return fs::absolute(folder) / (kSpillPrefix + std::to_string(Word{random()} << 32 | random()));
}

}  // namespace

SpillFile::SpillFile(const fs::path& folder)
    : path_(fresh_path_in(folder)), file_(path_, O_RDWR | O_CREAT | O_EXCL) {
  // If another run removes it before this, it works all the same, without a name.
  file_.try_lock();
}

SpillFile::~SpillFile() {
  for (const auto& [start, place] : segments_) unmap_pages(start, kSegmentWords * sizeof(Word));
  std::error_code ignored;
  fs::remove(path_, ignored);
}

Word* SpillFile::allocate(std::size_t words) {
  const std::lock_guard lock(mutex_);
  auto& [free, made] = by_size_[words];
  if (free.empty()) {
    // The list can hold every extent, so that freeing never allocates.
    if (free.capacity() <= made) free.reserve(made + made / 2 + 1);
    if (unused_.size() < words) {
      const std::size_t place = segments_.size() * kSegmentWords;
      unused_ = {
          static_cast<Word*>(reserve_addresses(kSegmentWords * sizeof(Word), kMappedTogether)), 0};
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
  by_size_.find(extent_for(extent.size()))->second.free.push_back(extent.data());
  if (--extents_ == 0) last = std::move(self_);
}

std::size_t SpillFile::place_of(const Word* address) const {
  const std::lock_guard lock(mutex_);
  const auto& [start, place] = *segments_.lower_bound(const_cast<Word*>(address));
  return place + static_cast<std::size_t>(address - start);
}

Word* SpillFile::write(Pieces pieces) {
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
