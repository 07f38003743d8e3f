#include "files/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "paulium/transport/errors.hpp"

namespace paulium::engine {
namespace {

// Locks from flock do not cross the nodes of GPFS. The first kind here belongs to the open file, so
// it also keeps out other threads.
#ifdef F_OFD_SETLK
constexpr int kSetLock = F_OFD_SETLK;
#else
constexpr int kSetLock = F_SETLK;
#endif

off_t offset_of(std::size_t words) { return static_cast<off_t>(words * sizeof(Word)); }

/// Repeats pread or pwrite until all is moved. Returns an error code, or 0.
template <class Bytes, class Move>
int move_all(int descriptor, std::size_t place, Bytes bytes, Move move) {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t moved = move(descriptor, bytes.data() + done, bytes.size() - done,
                               offset_of(place) + static_cast<off_t>(done));
    if (moved > 0) {
      done += moved;
    } else if (moved == 0 || errno != EINTR) {
      return moved == 0 ? EIO : errno;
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

void File::read(std::size_t place, std::span<Word> words) const {
  const int code = move_all(descriptor_, place, std::as_writable_bytes(words), pread);
  if (code != 0) refuse_file("read", shown_, code);
}

void File::write(std::size_t place, std::span<const Word> words) const {
  const int code = move_all(descriptor_, place, std::as_bytes(words), pwrite);
  if (code != 0) refuse_file("write", shown_, code);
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
