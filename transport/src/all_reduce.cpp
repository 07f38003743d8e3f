// The collectives that add numbers.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>
#include <numeric>
#include <set>
#include <stdexcept>

#include "call.hpp"

namespace paulium::transport {
namespace {

/// Below this many bytes received, one step beats the ring's smaller traffic.
constexpr std::size_t kDirectBytes = std::size_t{64} << 10;
/// From this length on, the ring measures faster than MPI_Allreduce on one host.
constexpr std::size_t kRingBytes = std::size_t{1} << 20;
constexpr int kMaxLanes = 1024;

/// A reduction on buffers of any alignment.
struct Reducer {
  Number number;
  Reduction reduction;

  std::size_t width() const { return number == Number::int32 ? 4 : 8; }

  template <class Visit>
  void with_type(Visit visit) const {
    if (number == Number::int32) visit(std::int32_t{});
    if (number == Number::int64) visit(std::int64_t{});
    if (number == Number::uint64) visit(std::uint64_t{});
    if (number == Number::float64) visit(double{});
  }

  template <class T, class Combine>
  static void each(Bytes total, ConstBytes part, Combine combine) {
    for (std::size_t at = 0; at < total.size(); at += sizeof(T)) {
      T a;
      T b;
      std::memcpy(&a, &total[at], sizeof a);
      std::memcpy(&b, &part[at], sizeof b);
      a = static_cast<T>(combine(a, b));
      std::memcpy(&total[at], &a, sizeof a);
    }
  }

  void add(Bytes total, ConstBytes part) const {
    with_type([&]<class T>(T /*type*/) {
      if (reduction == Reduction::min) {
        each<T>(total, part, [](T a, T b) { return std::min(a, b); });
      } else if (reduction == Reduction::max) {
        each<T>(total, part, [](T a, T b) { return std::max(a, b); });
      } else if constexpr (std::is_floating_point_v<T>) {
        each<T>(total, part, std::plus<T>());
      } else if (reduction == Reduction::bit_or) {
        each<T>(total, part, std::bit_or<T>());
      } else {
        each<T>(total, part, std::plus<std::make_unsigned_t<T>>());  // wraps
      }
    });
  }

  void finish(Bytes total, int ranks) const {
    if (reduction != Reduction::mean) return;
    with_type([&]<class T>(T /*type*/) {
      each<T>(total, total, [&](T sum, T /*same*/) { return sum / static_cast<T>(ranks); });
    });
  }

  void check(std::size_t bytes) const {
    require_length("the buffer", bytes, bytes / width() * width());
    if (number == Number::float64 && reduction == Reduction::bit_or) {
      throw std::invalid_argument("bit_or takes integers");
    }
  }
};

/// Uninitialised bytes.
class Scratch {
 public:
  void allocate(std::size_t bytes) { data_.reset(static_cast<std::byte*>(::operator new(bytes))); }
  Bytes part(std::size_t index, std::size_t stride, std::size_t bytes) const {
    return {data_.get() + index * stride, bytes};
  }

 private:
  struct Free {
    void operator()(std::byte* data) const { ::operator delete(data); }
  };
  std::unique_ptr<std::byte, Free> data_;
};

/// Reduces, in rank order, the parts that all ranks address to this one.
template <class Outgoing>
void reduce_directly(Call& call, const Reducer& reducer, Outgoing outgoing_for, Bytes total,
                     const Scratch& scratch) {
  const auto from = [&](int rank) { return scratch.part(rank, total.size(), total.size()); };
  for (int peer = 0; peer < call.size(); ++peer) {
    if (peer != call.rank()) call.send(peer, outgoing_for(peer));
  }
  for (int peer = 0; peer < call.size(); ++peer) {
    if (peer != call.rank()) call.receive(peer, from(peer));
  }
  copy_bytes(outgoing_for(call.rank()), from(call.rank()));
  call.finish_step();
  copy_bytes(from(0), total);
  for (int peer = 1; peer < call.size(); ++peer) reducer.add(total, from(peer));
}

/// The data are cut into laps of one chunk for each member. A lap goes round the ring twice, to
/// reduce and then to gather. Each lane has one buffer and one tag, and runs its laps in turn.
class Ring {
 public:
  Ring(Call& call, const std::vector<int>& members, const Reducer& reducer, Bytes data,
       const ReduceOptions& options, const Scratch& scratch)
      : call_(call),
        members_(members),
        count_(static_cast<int>(members.size())),
        place_(static_cast<int>(std::find(members.begin(), members.end(), call.rank()) -
                                members.begin())),
        reducer_(reducer),
        data_(data),
        channels_(options.channels),
        chunk_(chunk_bytes(reducer, data.size(), members.size(), options)),
        scratch_(scratch),
        lanes_(lane_count(options)) {}

  static std::size_t lane_count(const ReduceOptions& options) {
    return static_cast<std::size_t>(options.channels) * options.buffers;
  }
  static std::size_t chunk_bytes(const Reducer& reducer, std::size_t bytes, std::size_t members,
                                 const ReduceOptions& options) {
    const std::size_t parts = members * options.channels;
    const std::size_t even = (bytes / reducer.width() + parts - 1) / parts;
    return std::max<std::size_t>(1, std::min(even, options.chunk_bytes / reducer.width())) *
           reducer.width();
  }

  void run() {
    if (count_ == 1) return;
    int busy = 0;
    for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
      lanes_[lane].lap = lane;
      busy += advance(lane) ? 1 : 0;
    }
    while (busy > 0) {
      for (const Ticket lane : call_.wait_some()) {
        if (--lanes_[lane].outstanding > 0) continue;
        finish_step(lane);
        if (!advance(lane)) --busy;
      }
    }
  }

 private:
  struct Lane {
    std::size_t lap = 0;
    int step = 0;
    std::size_t outstanding = 0;
  };

  /// The place `steps` ahead of this rank, in the lane's direction.
  int ahead(std::size_t lane, int steps) const {
    const int direction = lane % channels_ % 2 == 0 ? 1 : -1;
    return ((place_ + direction * steps) % count_ + count_) % count_;
  }
  Bytes chunk(std::size_t lane, int back) const {
    const std::size_t start =
        std::min(data_.size(), (lanes_[lane].lap * count_ + ahead(lane, -back)) * chunk_);
    return data_.subspan(start, std::min(chunk_, data_.size() - start));
  }
  bool reducing(std::size_t lane) const { return lanes_[lane].step < count_ - 1; }
  Bytes landing(std::size_t lane) const {
    const Bytes target = chunk(lane, lanes_[lane].step + 1);
    return reducing(lane) ? scratch_.part(lane, chunk_, target.size()) : target;
  }

  /// Posts the lane's next step that has data. Returns false once it has run its last lap.
  bool advance(std::size_t lane) {
    Lane& state = lanes_[lane];
    const int tag = static_cast<int>(lane);
    while (state.lap * count_ * chunk_ < data_.size()) {
      state.outstanding = call_.send(members_[ahead(lane, 1)], chunk(lane, state.step), tag);
      state.outstanding += call_.receive(members_[ahead(lane, -1)], landing(lane), tag);
      if (state.outstanding > 0) return true;
      finish_step(lane);
    }
    return false;
  }

  void finish_step(std::size_t lane) {
    Lane& state = lanes_[lane];
    if (reducing(lane)) reducer_.add(chunk(lane, state.step + 1), landing(lane));
    ++call_.report().steps;
    if (++state.step < 2 * (count_ - 1)) return;
    state.step = 0;
    state.lap += lanes_.size();
  }

  Call& call_;
  const std::vector<int>& members_;
  int count_;
  int place_;
  Reducer reducer_;
  Bytes data_;
  std::size_t channels_;
  std::size_t chunk_;
  const Scratch& scratch_;
  std::vector<Lane> lanes_;
};

/// Who this rank reduces with: first `near`, then, if it leads them, the other leaders.
struct Teams {
  std::vector<int> near;
  std::vector<int> leaders;
};

Teams form_teams(const Comm& comm, bool by_host) {
  Teams teams;
  std::set<int> seen;
  const auto host = [&](int rank) { return by_host ? comm.backend()->shape().hosts[rank] : 0; };
  for (int rank = 0; rank < comm.size(); ++rank) {
    if (host(rank) == host(comm.rank())) teams.near.push_back(rank);
    if (seen.insert(host(rank)).second) teams.leaders.push_back(rank);
  }
  return teams;
}

void reduce_on_rings(Call& call, const Teams& teams, const Reducer& reducer, Bytes data,
                     const ReduceOptions& options, const Scratch& scratch) {
  Ring(call, teams.near, reducer, data, options, scratch).run();
  if (teams.leaders.size() == 1) return;
  const int leader = teams.near.front();
  if (call.rank() == leader) {
    Ring(call, teams.leaders, reducer, data, options, scratch).run();
    for (const int member : std::span(teams.near).subspan(1)) call.send(member, data);
  } else {
    call.receive(leader, data);
  }
  call.finish_step();
}

/// Our own algorithm: the one asked for, or the best for this size and these hosts.
Algorithm choose(const Comm& comm, std::size_t bytes, Algorithm asked) {
  if (asked == Algorithm::tree) throw std::invalid_argument("all_reduce has no tree algorithm");
  if (asked != Algorithm::automatic && asked != Algorithm::native) return asked;
  if (comm.size() == 1 || bytes * comm.size() <= kDirectBytes) return Algorithm::direct;
  const auto hosts = static_cast<int>(form_teams(comm, true).leaders.size());
  return hosts > 1 && hosts < comm.size() ? Algorithm::hierarchical : Algorithm::ring;
}

}  // namespace

Report all_reduce(const Comm& comm, ConstBytes in, Bytes out, Number number, Reduction reduction,
                  const ReduceOptions& options) {
  const Reducer reducer{number, reduction};
  Algorithm algorithm{};
  Teams teams;
  Scratch scratch;
  const auto details = digest(0, number, reduction, options.algorithm, options.chunk_bytes,
                              options.channels, options.buffers);
  Call call(comm, {Operation::all_reduce, in.size(), 0, details}, [&] {
    reducer.check(in.size());
    require_length("the result", out.size(), in.size());
    if (options.channels < 1 || options.buffers < 1 || Ring::lane_count(options) > kMaxLanes) {
      throw std::invalid_argument("channels times buffers must be from 1 to 1024");
    }
    algorithm = choose(comm, in.size(), options.algorithm);
    if (comm.size() == 1) return;
    if (algorithm == Algorithm::direct) return scratch.allocate(in.size() * comm.size());
    teams = form_teams(comm, algorithm == Algorithm::hierarchical);
    scratch.allocate(Ring::lane_count(options) * Ring::chunk_bytes(reducer, in.size(), 2, options));
  });
  call.report().algorithm = algorithm;
  copy_bytes(in, out);
  if (comm.size() == 1) return call.report();

  const bool native = options.algorithm == Algorithm::native ||
                      (options.algorithm == Algorithm::automatic && in.size() < kRingBytes);
  if (!native || !call.run_native(out.size(), out.size(), [&](Backend& backend) {
        return backend.native_all_reduce(out, number, reduction);
      })) {
    if (algorithm == Algorithm::direct) {
      reduce_directly(
          call, reducer, [&](int /*peer*/) { return out; }, out, scratch);
    } else {
      reduce_on_rings(call, teams, reducer, out, options, scratch);
    }
  }
  reducer.finish(out, comm.size());
  return call.report();
}

Report reduce_scatter(const Comm& comm, ConstBytes in, Bytes out, Number number,
                      Reduction reduction) {
  const Reducer reducer{number, reduction};
  Scratch scratch;
  Call call(comm, {Operation::reduce_scatter, in.size(), 0, digest(0, number, reduction)}, [&] {
    reducer.check(out.size());
    require_length("the input", in.size(), out.size() * comm.size());
    scratch.allocate(in.size());
  });
  reduce_directly(
      call, reducer, [&](int peer) { return in.subspan(peer * out.size(), out.size()); }, out,
      scratch);
  reducer.finish(out, comm.size());
  return call.report();
}

}  // namespace paulium::transport
