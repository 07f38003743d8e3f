#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "paulium/algebra/words.hpp"

namespace paulium::engine {

/// Throws FileError for errno, or for `code`.
[[noreturn]] void refuse_file(const std::string& action, const std::filesystem::path& path,
                              int code = 0);

/// An open file that threads can read and write at any place. Places count words.
class File {
 public:
  /// `flags` are those of open(2). Errors name `shown`, if it is given.
  File(const std::filesystem::path& path, int flags, const std::filesystem::path& shown = {});
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  std::size_t bytes() const;
  void read(std::size_t place, std::span<Word> words) const;
  void write(std::size_t place, std::span<const Word> words) const;
  /// The same for pieces that follow each other in the file.
  void read(std::size_t place, const std::vector<std::span<Word>>& pieces) const;
  void write(std::size_t place, const std::vector<std::span<Word>>& pieces) const;
  /// Has the system start to read these words, where it allows that.
  void read_ahead(std::size_t place, std::size_t words) const;
  /// Makes a part of the file readable at these addresses, which must be reserved.
  void map(std::size_t place, std::span<Word> addresses) const;
  /// Returns once what was written is on the disk.
  void sync() const;
  /// Makes the next reads of these words come from the disk, where the system allows that.
  void forget_cached(std::size_t place, std::size_t words) const;
  /// Locks these words, or the whole file, until this one is closed. Returns false if another open
  /// file holds a lock on them, on any host.
  bool try_lock(std::size_t place = 0, std::size_t words = 0) const;

 private:
  std::filesystem::path shown_;
  int descriptor_;
};

}  // namespace paulium::engine
