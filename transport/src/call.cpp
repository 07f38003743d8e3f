#include "call.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace paulium::transport {
namespace {

/// An exception in a form that can be sent.
struct Cause {
  enum class Kind : std::int32_t { other, bad_input, memory, interrupted, file };
  Kind kind = Kind::other;
  std::int32_t code = 0;
  std::array<char, 1016> text{};
};

Cause describe(const std::exception_ptr& error) {
  Cause cause;
  const auto set = [&](Cause::Kind kind, std::string_view text) {
    cause.kind = kind;
    text.copy(cause.text.data(), cause.text.size() - 1);
  };
  try {
    std::rethrow_exception(error);
  } catch (const std::invalid_argument& e) {
    set(Cause::Kind::bad_input, e.what());
  } catch (const OutOfMemory& e) {
    set(Cause::Kind::memory, e.what());
  } catch (const std::bad_alloc&) {
    set(Cause::Kind::memory, "out of memory");
  } catch (const Interrupted& e) {
    set(Cause::Kind::interrupted, e.what());
  } catch (const FileError& e) {
    set(Cause::Kind::file, e.what());
    cause.code = e.code();
  } catch (const std::exception& e) {
    set(Cause::Kind::other, e.what());
  } catch (...) {
    set(Cause::Kind::other, "an exception of unknown type");
  }
  return cause;
}

std::string describe(const Intent& intent) {
  constexpr std::array kNames = {"barrier",    "broadcast",
                                 "all_reduce", "reduce_scatter",
                                 "all_gather", "all_gather with counts",
                                 "all_to_all", "all_to_all with counts",
                                 "subgroup"};
  if (intent.operation == Operation::leave) return "has exited";
  std::string text = std::string("called ") + kNames.at(static_cast<std::size_t>(intent.operation));
  if (intent.length > 0) text += " on " + std::to_string(intent.length) + " bytes";
  if (intent.operation == Operation::broadcast) text += " from root " + std::to_string(intent.root);
  return text;
}

}  // namespace

std::size_t Call::send(int peer, ConstBytes data, int tag) {
  const std::size_t messages = comm_.backend()->send(peer, tag, data, tag);
  outstanding_ += messages;
  report_.bytes_sent += data.size();
  return messages;
}

std::size_t Call::receive(int peer, Bytes data, int tag) {
  const std::size_t messages = comm_.backend()->receive(peer, tag, data, tag);
  outstanding_ += messages;
  report_.bytes_received += data.size();
  return messages;
}

const std::vector<Ticket>& Call::wait_some() {
  const Stall stall(report_);
  comm_.backend()->complete_some(true, completed_);
  outstanding_ -= completed_.size();
  return completed_;
}

void Call::finish_step() {
  if (outstanding_ > 0) ++report_.steps;
  while (outstanding_ > 0) wait_some();
}

void Call::tree_broadcast(Bytes data, int root) {
  const int place = (rank() - root + size()) % size();
  for (int served = 1; served < size(); served *= 2) {
    if (place < served && place + served < size()) send((rank() + served) % size(), data);
    if (place >= served && place < 2 * served) receive((rank() - served + size()) % size(), data);
    finish_step();
  }
}

void Call::take_maximum(Header& header) {
  if (run_native(sizeof header, sizeof header, [&](Backend& backend) {
        return backend.native_all_reduce(writable_bytes_of(header), Number::int64, Reduction::max);
      })) {
    return;
  }
  // Hearing from a rank twice does not change a maximum, so this works for any rank count.
  for (int distance = 1; distance < size(); distance *= 2) {
    Header theirs{};
    send((rank() + distance) % size(), bytes_of(header));
    receive((rank() - distance + size()) % size(), writable_bytes_of(theirs));
    finish_step();
    for (std::size_t k = 0; k < header.size(); ++k) header[k] = std::max(header[k], theirs[k]);
  }
}

void Call::agree(const Intent& intent, const std::exception_ptr& error) {
  if (size() == 1) {
    if (error) std::rethrow_exception(error);
    return;
  }
  // The maximum of a field and of its complement tell whether all ranks gave the same value.
  Header header{static_cast<std::int64_t>(intent.operation),
                static_cast<std::int64_t>(intent.length), intent.root,
                static_cast<std::int64_t>(intent.details)};
  constexpr std::size_t kFields = 4;
  for (std::size_t k = 0; k < kFields; ++k) header[kFields + k] = ~header[k];
  header.back() = error ? size() - rank() : 0;
  take_maximum(header);

  try {
    if (header.back() != 0) throw_failure(size() - static_cast<int>(header.back()), error);
    for (std::size_t k = 0; k < kFields; ++k) {
      if (header[kFields + k] != ~header[k]) throw_mismatch(intent);
    }
  } catch (const GroupFailure&) {
    comm_.backend()->last_failure = std::current_exception();
    throw;
  }
  report_ = {.stalled_seconds = report_.stalled_seconds};
}

void Call::throw_failure(int failed, const std::exception_ptr& error) {
  Cause cause = failed == rank() ? describe(error) : Cause{};
  tree_broadcast(std::as_writable_bytes(std::span(&cause, 1)), failed);
  const std::string message = "rank " + std::to_string(failed) + ": " + cause.text.data();
  switch (cause.kind) {
    case Cause::Kind::bad_input:
      throw OnRank<std::invalid_argument>(failed, message);
    case Cause::Kind::memory:
      throw OnRank<OutOfMemory>(failed, message);
    case Cause::Kind::interrupted:
      throw OnRank<Interrupted>(failed, message);
    case Cause::Kind::file:
      throw OnRank<FileError>(failed, message, cause.code);
    default:
      throw OnRank<std::runtime_error>(failed, message);
  }
}

void Call::throw_mismatch(const Intent& intent) {
  Intent first = intent;
  tree_broadcast(std::as_writable_bytes(std::span(&first, 1)), 0);
  const bool differs = describe(first) != describe(intent) || first.details != intent.details;
  Header header{differs ? size() - rank() : 0};
  take_maximum(header);
  const int odd_rank = size() - static_cast<int>(header[0]);
  Intent odd = intent;
  tree_broadcast(std::as_writable_bytes(std::span(&odd, 1)), odd_rank);
  throw OnRank<std::invalid_argument>(
      odd_rank, "ranks disagree: rank 0 " + describe(first) + ", but rank " +
                    std::to_string(odd_rank) + " " + describe(odd) +
                    (describe(first) == describe(odd) ? " with other arguments" : ""));
}

void require_length(const char* buffer, std::size_t actual, std::size_t expected) {
  if (actual == expected) return;
  throw std::invalid_argument(std::string("wrong length: ") + buffer + " is " +
                              std::to_string(actual) + " long, not " + std::to_string(expected));
}

void require_rank(const Comm& comm, const char* role, int rank) {
  if (rank >= 0 && rank < comm.size()) return;
  throw std::invalid_argument(std::string(role) + " " + std::to_string(rank) +
                              " is not a rank of this group of " + std::to_string(comm.size()));
}

void copy_bytes(ConstBytes from, Bytes to) {
  if (!from.empty() && from.data() != to.data()) std::memmove(to.data(), from.data(), from.size());
}

void leave(const Comm& comm) {
  for (;;) {
    try {
      const Call call(comm, {Operation::leave}, [] {});
      return;
    } catch (const GroupFailure&) {
      continue;  // The others were in another call. They have been told, and will come.
    }
  }
}

}  // namespace paulium::transport
