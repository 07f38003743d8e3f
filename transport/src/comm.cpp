#include "paulium/transport/comm.hpp"

#include <algorithm>
#include <stdexcept>

#include "call.hpp"
#include "paulium/transport/host.hpp"

namespace paulium {
namespace transport {

std::size_t Backend::send(int peer, int tag, ConstBytes data, Ticket ticket) {
  const std::size_t limit = shape_.max_message_bytes;
  for (std::size_t at = 0; at < data.size(); at += limit) {
    post_send(peer, tag, data.subspan(at, std::min(limit, data.size() - at)), ticket);
  }
  return messages_for(data.size());
}

std::size_t Backend::receive(int peer, int tag, Bytes data, Ticket ticket) {
  const std::size_t limit = shape_.max_message_bytes;
  for (std::size_t at = 0; at < data.size(); at += limit) {
    post_receive(peer, tag, data.subspan(at, std::min(limit, data.size() - at)), ticket);
  }
  return messages_for(data.size());
}

}  // namespace transport

int Comm::cores() const {
  if (backend_) return backend_->shape().cores;
  static const int alone = transport::my_share_of_cores({transport::allowed_cpus()});
  return alone;
}

std::optional<Comm> Comm::subgroup(std::span<const int> members) const {
  transport::Intent intent{transport::Operation::subgroup};
  for (const int member : members) intent.details = transport::digest(intent.details, member);
  const transport::Call call(*this, intent, [&] {
    if (members.empty()) throw std::invalid_argument("a subgroup needs a member");
    std::vector<bool> seen(size());
    for (const int member : members) {
      transport::require_rank(*this, "member", member);
      if (seen[member]) {
        throw std::invalid_argument("member " + std::to_string(member) + " is repeated");
      }
      seen[member] = true;
    }
  });
  if (!backend_) return *this;
  auto backend = backend_->subgroup(members);
  return backend ? std::optional(Comm(std::move(backend))) : std::nullopt;
}

void Comm::call_back(const std::function<void()>& code) const {
  if (!backend_) return code();
  const std::exception_ptr before = backend_->last_failure;
  try {
    code();
  } catch (...) {
    if (backend_->last_failure == before) throw;
  }
  if (backend_->last_failure != before) std::rethrow_exception(backend_->last_failure);
}

void Comm::check_others() const {
  const transport::Call call(*this, {transport::Operation::barrier}, [] {});
}

void Comm::fail(const std::exception_ptr& error) const {
  try {
    std::rethrow_exception(error);
  } catch (const GroupFailure&) {
    throw;
  } catch (...) {
    const transport::Call call(*this, {}, [&] { std::rethrow_exception(error); });
    throw;
  }
}

}  // namespace paulium
