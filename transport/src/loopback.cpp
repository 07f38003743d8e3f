#include "paulium/transport/loopback.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <future>
#include <map>
#include <mutex>
#include <numeric>
#include <random>
#include <thread>
#include <tuple>
#include <utility>

#include "call.hpp"

namespace paulium::transport {
namespace {

/// What all groups of one run share. Its mutex guards them all.
struct Network {
  Network(int ranks, const LoopbackOptions& chosen)
      : options(chosen), wake(ranks), departed(ranks), random(chosen.shuffle_seed.value_or(0)) {}

  void wake_all() {
    for (auto& condition : wake) condition.notify_all();
  }

  LoopbackOptions options;
  std::mutex mutex;
  std::vector<std::condition_variable> wake;
  std::vector<bool> departed;
  std::mt19937_64 random;
};

/// A message. Whichever end first sees it complete copies the data, so both buffers are in use
/// until then, as in MPI.
struct Message {
  std::optional<ConstBytes> source;
  std::optional<Bytes> target;
  bool copied = false;
};

struct Group {
  /// For each rank of the group, its rank in the network.
  std::vector<int> members;
  /// The messages that only one end has posted, by sender, receiver and tag.
  std::map<std::tuple<int, int, int>, std::deque<std::shared_ptr<Message>>> mailboxes{};
  std::map<std::size_t, std::shared_ptr<Group>> subgroups{};
  std::exception_ptr failure{};
};

Backend::Shape shape_of(const Network& network, const Group& group, int rank) {
  const int ranks = static_cast<int>(network.wake.size());
  const int per_host = network.options.ranks_per_host > 0 ? network.options.ranks_per_host : ranks;
  Backend::Shape shape{rank, group.members, std::max(1, Comm().cores() / ranks),
                       network.options.max_message_bytes};
  for (int& host : shape.hosts) host /= per_host;
  return shape;
}

class LoopbackBackend final : public Backend {
 public:
  LoopbackBackend(const std::shared_ptr<Network>& network, const std::shared_ptr<Group>& group,
                  int rank)
      : Backend(shape_of(*network, *group, rank)), network_(network), group_(group) {}

  void complete_some(bool block, std::vector<Ticket>& completed) override {
    completed.clear();
    enter({block ? LoopbackCall::Kind::wait : LoopbackCall::Kind::test, shape().rank},
          [&](auto& lock) {
            while (!requests_.empty()) {
              const bool held_back = take_completed(completed);
              if (!completed.empty() || !block) return;
              if (held_back) {
                wake_up(shape().rank).wait_for(lock, std::chrono::microseconds(50));
              } else {
                wake_up(shape().rank).wait(lock);
              }
              if (group_->failure) std::rethrow_exception(group_->failure);
            }
          });
  }

  std::shared_ptr<Backend> subgroup(std::span<const int> members) override {
    const std::lock_guard lock(network_->mutex);
    const std::size_t serial = subgroups_made_++;
    const auto me = std::find(members.begin(), members.end(), shape().rank);
    if (me == members.end()) return nullptr;
    auto& group = group_->subgroups[serial];
    if (!group) {
      group = std::make_shared<Group>();
      for (const int member : members) group->members.push_back(group_->members[member]);
    }
    return std::make_shared<LoopbackBackend>(network_, group,
                                             static_cast<int>(me - members.begin()));
  }

 private:
  struct Request {
    std::shared_ptr<Message> message;
    Ticket ticket;
    int peer;
  };

  void post_send(int peer, int tag, ConstBytes data, Ticket ticket) override {
    enter({LoopbackCall::Kind::send, shape().rank, peer, data.size()}, [&](auto& /*lock*/) {
      post({shape().rank, peer, tag}, &Message::source, data, {nullptr, ticket, peer});
    });
  }

  void post_receive(int peer, int tag, Bytes data, Ticket ticket) override {
    enter({LoopbackCall::Kind::receive, shape().rank, peer, data.size()}, [&](auto& /*lock*/) {
      post({peer, shape().rank, tag}, &Message::target, data, {nullptr, ticket, peer});
    });
  }

  template <class Span>
  void post(std::tuple<int, int, int> route, std::optional<Span> Message::*end, Span data,
            Request request) {
    auto& mailbox = group_->mailboxes[route];
    if (mailbox.empty() || (*mailbox.front()).*end) {
      request.message = mailbox.emplace_back(std::make_shared<Message>());
    } else {
      request.message = mailbox.front();
      mailbox.pop_front();
      if (mailbox.empty()) group_->mailboxes.erase(route);
      wake_up(request.peer).notify_all();
    }
    (*request.message).*end = data;
    requests_.push_back(std::move(request));
  }

  /// Returns whether it delayed a message that could have completed.
  bool take_completed(std::vector<Ticket>& completed) {
    const bool shuffle = network_->options.shuffle_seed.has_value();
    if (shuffle) std::shuffle(requests_.begin(), requests_.end(), network_->random);
    bool held_back = false;
    std::erase_if(requests_, [&](const Request& request) {
      Message& message = *request.message;
      if (!message.source || !message.target) {
        if (!network_->departed[group_->members[request.peer]]) return false;
        throw std::runtime_error("rank " + std::to_string(request.peer) + " has exited");
      }
      if (shuffle && network_->random() % 3 != 0) {
        held_back = true;
        return false;
      }
      require_length("a message", message.source->size(), message.target->size());
      if (!std::exchange(message.copied, true)) copy_bytes(*message.source, *message.target);
      completed.push_back(request.ticket);
      return true;
    });
    return held_back;
  }

  /// Runs `body` under the lock. Any exception breaks the group for all its ranks.
  template <class Body>
  void enter(const LoopbackCall& call, Body body) {
    std::unique_lock lock(network_->mutex, std::defer_lock);
    try {
      if (inside_.exchange(true)) throw std::logic_error("two threads are inside the back end");
      if (network_->options.observer) network_->options.observer(call);
      lock.lock();
      if (group_->failure) std::rethrow_exception(group_->failure);
      body(lock);
      inside_ = false;
    } catch (const std::exception& error) {
      if (!lock.owns_lock()) lock.lock();
      inside_ = false;
      if (!group_->failure) {
        group_->failure = std::make_exception_ptr(OnRank<std::runtime_error>(
            call.rank, "rank " + std::to_string(call.rank) + ": " + error.what()));
        network_->wake_all();
      }
      std::rethrow_exception(group_->failure);
    }
  }

  std::condition_variable& wake_up(int rank) { return network_->wake[group_->members[rank]]; }

  std::shared_ptr<Network> network_;
  std::shared_ptr<Group> group_;
  std::vector<Request> requests_;
  std::size_t subgroups_made_ = 0;
  std::atomic<bool> inside_{false};
};

}  // namespace

void run_loopback(int ranks, const std::function<void(const Comm&)>& body,
                  const LoopbackOptions& options) {
  if (ranks < 1) throw std::invalid_argument("a group needs a rank");
  const auto network = std::make_shared<Network>(ranks, options);
  const auto group = std::make_shared<Group>(Group{std::vector<int>(ranks)});
  std::iota(group->members.begin(), group->members.end(), 0);
  std::vector<std::exception_ptr> errors(ranks);
  {
    // oneTBB gives each of these threads an arena of its own. Their futures join them.
    std::vector<std::future<void>> threads;
    threads.reserve(ranks);
    for (int rank = 0; rank < ranks; ++rank) {
      threads.push_back(std::async(std::launch::async, [&, rank] {
        try {
          body(Comm(std::make_shared<LoopbackBackend>(network, group, rank)));
        } catch (...) {
          errors[rank] = std::current_exception();
        }
        const std::lock_guard lock(network->mutex);
        network->departed[rank] = true;
        network->wake_all();
      }));
    }
  }
  for (const auto& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace paulium::transport
