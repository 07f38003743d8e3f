// The errors that can travel between ranks, beside std::invalid_argument for bad input.
#pragma once

#include <new>
#include <stdexcept>
#include <string>

namespace paulium {

/// The caller asked for the call to stop.
class Interrupted : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class OutOfMemory : public std::bad_alloc {
 public:
  // NOLINTNEXTLINE(bugprone-throw-keyword-missing): the member only holds the text
  explicit OutOfMemory(const std::string& message) : message_(message) {}
  const char* what() const noexcept override { return message_.what(); }

 private:
  std::runtime_error message_;  // copies without throwing
};

/// The operating system refused a file operation.
class FileError : public std::runtime_error {
 public:
  FileError(const std::string& message, int code) : std::runtime_error(message), code_(code) {}
  /// The value of errno.
  int code() const { return code_; }

 private:
  int code_;
};

/// A second base of every error that all ranks of a group throw together, so that none needs to
/// be told.
class GroupFailure {
 public:
  explicit GroupFailure(int rank) : rank_(rank) {}
  /// The rank at fault.
  int rank() const { return rank_; }

 private:
  int rank_;
};

template <class Error>
class OnRank : public Error, public GroupFailure {
 public:
  template <class... Arguments>
  explicit OnRank(int rank, const Arguments&... arguments)
      : Error(arguments...), GroupFailure(rank) {}
};

}  // namespace paulium
