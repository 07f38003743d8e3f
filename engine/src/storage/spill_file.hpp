#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "storage/file.hpp"

namespace paulium::engine {

/// A scratch file of extents, each a power of two of pages. Freed extents are written again.
///
/// An extent is known by an address, at which it is mapped for reading. So any code can read rows
/// that are on disk, though `read` does that faster, and reports errors.
class SpillFile : public std::enable_shared_from_this<SpillFile> {
 public:
  /// Also removes the files that killed runs have left in the folder. Throws FileError.
  explicit SpillFile(const std::filesystem::path& folder);
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;
  ~SpillFile();

  using Pieces = std::vector<std::span<Word>>;

  /// Writes the pieces one after another. The file lives at least until the extent is freed.
  /// Throws FileError.
  Word* write(Pieces pieces);
  void read(const Word* extent, const Pieces& pieces) const;
  /// These take the words that were written.
  void free(std::span<Word> extent) noexcept;
  /// Has the system start to read an extent.
  void expect(std::span<const Word> extent) const;
  /// Takes the pages that were read through an extent's address out of the process again.
  static void release(std::span<const Word> extent) noexcept;

 private:
  Word* allocate(std::size_t words);
  std::size_t place_of(const Word* address) const;
  std::size_t place_of(const Word* address, const std::lock_guard<std::mutex>& held) const;

  std::filesystem::path path_;
  File file_;
  /// A forked process only reads the file. It may do so at any time, so the places that were in use
  /// at a fork are never written again.
  int maker_;
  unsigned forks_;
  std::size_t shared_end_ = 0;
  mutable std::mutex mutex_;
  /// The place in the file of each mapped segment.
  std::map<Word*, std::size_t, std::greater<>> segments_;
  /// What is left of the last one.
  std::span<Word> unused_;

  struct SizeClass {
    std::vector<Word*> free;
    std::size_t made = 0;
  };
  std::map<std::size_t, SizeClass> by_size_;
  std::size_t extents_ = 0;
  /// Set while there are extents.
  std::shared_ptr<SpillFile> self_;
};

}  // namespace paulium::engine
