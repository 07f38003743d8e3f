#include <fcntl.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <numeric>
#include <random>
#include <string>

#include "files/archive.hpp"
#include "files/archive_format.hpp"
#include "paulium/transport/collectives.hpp"
#include "storage/file.hpp"
#include "storage/size_switches.hpp"

namespace paulium::engine {
namespace {

namespace fs = std::filesystem;
using namespace archive_format;

/// A file beside its target, which rank 0 removes unless it takes the target's place.
class PartialFile {
 public:
  PartialFile(const Comm& comm, const fs::path& target)
      : target_(target), owner_(comm.rank() == 0) {
    std::string name;
    if (owner_) {
      std::error_code ignored;
      const auto status = fs::status(target, ignored);
      if (fs::exists(status) && !fs::is_regular_file(status)) {
        refuse_file("write", target, fs::is_directory(status) ? EISDIR : EINVAL);
      }
      // Through a link, as an ordinary write would go.
      if (fs::exists(status)) target_ = fs::canonical(target);
      name = target_.string() + kPartialMark + std::to_string(std::random_device()());
    }
    transport::broadcast_resized(comm, name, 0);
    path_ = name;
  }
  PartialFile(const PartialFile&) = delete;
  PartialFile& operator=(const PartialFile&) = delete;
  ~PartialFile() {
    std::error_code ignored;
    if (owner_) fs::remove(path_, ignored);
  }

  const fs::path& path() const { return path_; }

  void replace_target() const {
    if (std::rename(path_.c_str(), target_.c_str()) != 0) refuse_file("write", target_);
    File(fs::absolute(target_).parent_path(), O_RDONLY).sync();
  }

 private:
  fs::path target_;
  fs::path path_;
  bool owner_;
};

Word write_rows(Run& run, const File& file, std::size_t place, const SumView& sum) {
  constexpr std::size_t kTasksAhead = 32;
  struct Task {
    std::size_t place;
    std::vector<RowSpan> spans{};
  };
  std::vector<Task> tasks;
  for (const RowSpan span : sum.rows) {
    if (tasks.empty() || speed_switches.file_task_words.reached_by(place - tasks.back().place))
      tasks.push_back({place});
    tasks.back().spans.push_back(span);
    place += span.rows * sum.shape.stride();
  }
  std::atomic<Word> total = 0;
  PerWorker<std::vector<Word>> buffers(run);
  run.parallel(tasks.size(), [&](std::size_t worker, std::size_t k) {
    auto& words = buffers[worker];
    words.clear();
    if (const std::size_t ahead = k + kTasksAhead; ahead < tasks.size()) {
      for (const RowSpan span : tasks[ahead].spans) span.expect();
    }
    for (const RowSpan span : tasks[k].spans) {
      const std::size_t at = words.size();
      words.resize(at + span.rows * sum.shape.stride());
      span.copy_to(std::span(words).subspan(at));
    }
    file.write(tasks[k].place, words);
    total += checksum(tasks[k].place, words);
  });
  return total;
}

/// One rank's rows of one sum. Its place counts from the end of the header.
struct Extent {
  std::size_t place;
  std::size_t words;
};

Word checksum_on_disk(Run& run, const File& file, std::size_t place, std::size_t words) {
  if (words > 0) file.forget_cached(place, words);
  std::atomic<Word> total = 0;
  PerWorker<std::vector<Word>> buffers(run);
  SizeSwitch& per_task = speed_switches.file_task_words;
  run.parallel(per_task.pieces(words), [&](std::size_t worker, std::size_t k) {
    const std::size_t first = k * per_task.size;
    buffers[worker].resize(std::min(per_task.size, words - first));
    file.read(place + first, buffers[worker]);
    total += checksum(place + first, buffers[worker]);
  });
  return total;
}

/// All its methods are collective.
class ArchiveWriter {
 public:
  ArchiveWriter(Run& run, const fs::path& path, std::span<const SumView> sums)
      : run_(run),
        comm_(run.comm()),
        path_(path),
        sums_(sums),
        neighbour_((comm_.rank() + 1) % comm_.size()),
        partial_(comm_, path) {}

  void write(ArchiveKind kind, const WordStream& stream) {
    lay_out(kind, stream);
    // Only rank 0 creates the file, so ranks that do not share its file system get an error.
    if (comm_.rank() == 0) File(partial_.path(), O_WRONLY | O_CREAT | O_EXCL, path_).sync();
    comm_.check_others();
    const std::vector<Word> checksums = transport::gathered(comm_, std::array{write_own_rows()});
    if (comm_.rank() == 0) write_header(std::reduce(checksums.begin(), checksums.end()));
    comm_.check_others();
    read_back(checksums[neighbour_]);
    comm_.check_others();
    if (comm_.rank() == 0) partial_.replace_target();
    comm_.check_others();
  }

 private:
  void lay_out(ArchiveKind kind, const WordStream& stream) {
    WordStream entries{std::vector<Word>(kFields)};
    entries.put(kind, sums_.size());
    for (const SumView& sum : sums_) {
      const auto counts = transport::gathered(comm_, std::array{count_rows(sum.rows)});
      const auto extent_of = [&](int rank) {
        const std::size_t before = std::reduce(counts.begin(), counts.begin() + rank);
        return Extent{row_words_ + before * sum.shape.stride(), counts[rank] * sum.shape.stride()};
      };
      own_.push_back(extent_of(comm_.rank()));
      neighbours_.push_back(extent_of(neighbour_));
      const std::size_t rows = std::reduce(counts.begin(), counts.end());
      row_words_ += rows * sum.shape.stride();
      entries.put(sum.width.qubits, sum.width.fixed, sum.shape.values(), rows, sum.layout.qubits());
    }
    entries.put(stream.words());
    header_ = entries.words();
  }

  /// An NFS client writes whole pages, over its neighbours' bytes, unless it holds a lock on a part
  /// of the file.
  void claim(const File& file, std::size_t place, std::size_t words) const {
    if (comm_.size() > 1 && words > 0) file.try_lock(place, words);
  }

  Word write_own_rows() {
    const File file(partial_.path(), O_WRONLY, path_);
    Word total = 0;
    for (std::size_t k = 0; k < sums_.size(); ++k) {
      claim(file, header_.size() + own_[k].place, own_[k].words);
      total += write_rows(run_, file, header_.size() + own_[k].place, sums_[k]);
    }
    file.sync();
    return total;
  }

  void write_header(Word sum_of_rows) {
    header_[magic] = kMagic;
    header_[version] = kFormatVersion;
    header_[header_words] = header_.size();
    header_[rows_sum] = sum_of_rows;
    header_[header_sum] = header_checksum(header_);
    const File file(partial_.path(), O_WRONLY, path_);
    claim(file, 0, header_.size());
    file.write(0, header_);
    file.sync();
  }

  /// Each rank checks another's rows, since its own could come from its own cache.
  void read_back(Word expected) const {
    const File file(partial_.path(), O_RDONLY, path_);
    const auto require = [&](bool sound, const std::string& part) {
      if (sound) return;
      throw FileError("cannot write " + path_.string() + ": " + part +
                          " did not read back as written, so any earlier file is left in place",
                      EIO);
    };
    require(file.bytes() == (header_.size() + row_words_) * sizeof(Word), "its length");
    Word found = 0;
    for (const auto& [place, words] : neighbours_) {
      found += checksum_on_disk(run_, file, header_.size() + place, words);
    }
    require(found == expected, "the terms of rank " + std::to_string(neighbour_));
    if (comm_.rank() > 0) return;
    require(checksum_on_disk(run_, file, 0, header_.size()) == checksum(0, header_), "its header");
  }

  Run& run_;
  const Comm& comm_;
  const fs::path& path_;
  std::span<const SumView> sums_;
  int neighbour_;
  PartialFile partial_;
  std::vector<Word> header_;
  std::size_t row_words_ = 0;
  /// One for each sum.
  std::vector<Extent> own_;
  std::vector<Extent> neighbours_;
};

}  // namespace

void write_archive(Run& run, const fs::path& path, ArchiveKind kind, std::span<const SumView> sums,
                   const WordStream& stream) {
  ArchiveWriter(run, path, sums).write(kind, stream);
}

}  // namespace paulium::engine
