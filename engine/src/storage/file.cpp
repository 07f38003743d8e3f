#include "storage/file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <system_error>

#include "paulium/transport/errors.hpp"

namespace paulium::engine {
namespace {

// Locks from flock do not cross the nodes of GPFS. The first kind here belongs to the open file, so
// it also keeps out other threads.
#ifdef F_OFD_SETLK
constexpr int kSetLock = F_OFD_SETLK;
#elif defined(__linux__)
/// The same, which glibc did not name before 2.20.
constexpr int kSetLock = 37;
#else
constexpr int kSetLock = F_SETLK;
#endif

off_t offset_of(std::size_t words) { return static_cast<off_t>(words * sizeof(Word)); }

/// Repeats preadv or pwritev until all is moved. Returns an error code, or 0.
template <class Move>
int move_all(int descriptor, std::size_t place, const std::vector<std::span<Word>>& pieces,
             Move move) {
  std::vector<iovec> parts;
  parts.reserve(pieces.size());
  for (const auto piece : pieces) {
    if (!piece.empty()) parts.push_back({piece.data(), piece.size_bytes()});
  }
  off_t offset = offset_of(place);
  for (auto next = parts.begin(); next != parts.end();) {
    const auto count = static_cast<int>(std::min<std::ptrdiff_t>(parts.end() - next, IOV_MAX));
    const ssize_t moved = move(descriptor, &*next, count, offset);
    if (moved < 0 && errno == EINTR) continue;
    if (moved <= 0) return moved == 0 ? EIO : errno;
    offset += moved;
    for (auto left = static_cast<std::size_t>(moved); left > 0;) {
      const std::size_t done = std::min(left, next->iov_len);
      left -= done;
      *next = {static_cast<char*>(next->iov_base) + done, next->iov_len - done};
      if (next->iov_len == 0) ++next;
    }
  }
  return 0;
}

}  // namespace

void refuse_file(const std::string& action, const std::filesystem::path& path, int code) {
  if (code == 0) code = errno;
  throw FileError(
      "cannot " + action + " " + path.string() + ": " + std::generic_category().message(code),
      code);
}

File::File(const std::filesystem::path& path, int flags, const std::filesystem::path& shown)
    : shown_(shown.empty() ? path : shown),
      descriptor_(open(path.c_str(), flags | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) refuse_file((flags & O_ACCMODE) == O_RDONLY ? "read" : "write", shown_);
}

File::~File() { close(descriptor_); }

std::size_t File::bytes() const {
  struct stat status {};
  if (fstat(descriptor_, &status) != 0) refuse_file("read", shown_);
  if (S_ISDIR(status.st_mode)) refuse_file("read", shown_, EISDIR);
  return status.st_size;
}

void File::read(std::size_t place, std::span<Word> words) const { read(place, std::vector{words}); }

void File::write(std::size_t place, std::span<const Word> words) const {
  write(place, std::vector{std::span(const_cast<Word*>(words.data()), words.size())});
}

void File::read(std::size_t place, const std::vector<std::span<Word>>& pieces) const {
  const int code = move_all(descriptor_, place, pieces, preadv);
  if (code != 0) refuse_file("read", shown_, code);
}

void File::write(std::size_t place, const std::vector<std::span<Word>>& pieces) const {
  const int code = move_all(descriptor_, place, pieces, pwritev);
  if (code != 0) refuse_file("write", shown_, code);
}

void File::read_ahead([[maybe_unused]] std::size_t place,
                      [[maybe_unused]] std::size_t words) const {
#ifdef POSIX_FADV_WILLNEED
  // Linux reads no more than its own window for one request.
  constexpr std::size_t kWindowWords = std::size_t{1} << 14;
  for (std::size_t at = 0; at < words; at += kWindowWords) {
    posix_fadvise(descriptor_, offset_of(place + at), offset_of(std::min(kWindowWords, words - at)),
                  POSIX_FADV_WILLNEED);
  }
#endif
}

void File::map(std::size_t place, std::span<Word> addresses) const {
  if (mmap(addresses.data(), addresses.size_bytes(), PROT_READ, MAP_SHARED | MAP_FIXED, descriptor_,
           offset_of(place)) == MAP_FAILED)
    refuse_file("map", shown_);
}

void File::sync() const {
  // EINVAL means a file system that cannot sync this kind of file.
  if (fsync(descriptor_) != 0 && errno != EINVAL) refuse_file("write", shown_);
}

void File::forget_cached([[maybe_unused]] std::size_t place,
                         [[maybe_unused]] std::size_t words) const {
#ifdef POSIX_FADV_DONTNEED
  posix_fadvise(descriptor_, offset_of(place), offset_of(words), POSIX_FADV_DONTNEED);
#endif
}

bool File::try_lock(std::size_t place, std::size_t words) const {
  struct flock range {};
  range.l_type = F_WRLCK;
  range.l_whence = SEEK_SET;
  range.l_start = offset_of(place);
  range.l_len = offset_of(words);
  // Some cluster file systems have no locks at all. That must not stop a job.
  return fcntl(descriptor_, kSetLock, &range) == 0 || (errno != EAGAIN && errno != EACCES);
}

}  // namespace paulium::engine
