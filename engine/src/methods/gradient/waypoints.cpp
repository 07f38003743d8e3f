#include "methods/gradient/waypoints.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "paulium/transport/collectives.hpp"
#include "paulium/transport/host.hpp"

namespace paulium::engine {
namespace {

/// Of `max_memory`, or without one of the memory that is free.
constexpr double kShareOfBudget = 0.35;
constexpr double kShareOfFreeMemory = 0.25;
constexpr std::size_t kSurelyFree = std::size_t{16} << 20;

std::size_t least_on_any_rank(const Run& run, double bytes) {
  return transport::reduced(run.comm(), static_cast<std::size_t>(bytes), transport::Reduction::min);
}

/// Indices with many factors of two stay longest, like the long marks of a ruler, and so do those
/// near the latest stage. That leaves gaps which the way back can halve, again and again.
double merit(std::size_t index, std::size_t latest) {
  // The first can be made from the input, at no cost.
  if (index == 0) return 0;
  return std::ldexp(1 / static_cast<double>(latest - index + 1), 2 * std::countr_zero(index));
}

}  // namespace

Waypoints::Waypoints(Run& run) : run_(run) {
  if (run.options().max_memory)
    room_ = least_on_any_rank(
        run, kShareOfBudget * static_cast<double>(run.memory.for_terms(run.threads())));
}

void Waypoints::count(std::size_t bytes) { run_.memory.keep_apart(bytes_ = bytes); }

bool Waypoints::make_room(std::size_t index, std::size_t bytes, std::size_t taken) {
  if (!room_ && bytes_ + bytes + taken > kSurelyFree) {
    room_ = least_on_any_rank(run_, kShareOfFreeMemory *
                                        static_cast<double>(transport::available_memory()) /
                                        run_.comm().ranks_on_host());
  }
  const std::size_t whole = std::min(room_.value_or(kSurelyFree), speed_switches.kept_bytes.size);
  const std::size_t room = whole - std::min(whole, taken);
  if (bytes_ + bytes <= room) return true;
  speed_switches.kept_bytes.note();
  std::vector<std::pair<double, std::size_t>> ranked;
  if (bytes <= room) ranked.emplace_back(merit(index, index), bytes);
  for (const Waypoint& kept : all_) ranked.emplace_back(merit(kept.index, index), kept.bytes);
  std::ranges::sort(ranked, std::greater());
  // Where there are many, a quarter goes at once, so that sorting them stays cheap.
  constexpr std::size_t kMany = 64;
  std::size_t left = ranked.size() > kMany ? room / 4 * 3 : room;
  double too_low = -1;
  for (const auto& [its_merit, its_bytes] : ranked) {
    if (its_bytes > left) {
      too_low = its_merit;
      break;
    }
    left -= its_bytes;
  }
  std::erase_if(all_, [&](const Waypoint& kept) {
    const bool goes = merit(kept.index, index) <= too_low;
    if (goes) count(bytes_ - kept.bytes);
    return goes;
  });
  return bytes <= room && merit(index, index) > too_low;
}

void Waypoints::push(Waypoint waypoint) {
  count(bytes_ + waypoint.bytes);
  all_.push_back(std::move(waypoint));
}

Waypoint Waypoints::pop() {
  Waypoint last = std::move(all_.back());
  all_.pop_back();
  count(bytes_ - last.bytes);
  return last;
}

}  // namespace paulium::engine
