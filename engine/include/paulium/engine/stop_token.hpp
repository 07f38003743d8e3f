// StopSource and StopToken are those of the standard library, except under libc++: Apple's has
// none. The choice does not depend on its version or flags, so a program and the library always
// agree.
#pragma once

#include <version>

#ifndef _LIBCPP_VERSION

#include <stop_token>

namespace paulium {

using StopSource = std::stop_source;
using StopToken = std::stop_token;

}  // namespace paulium

#else

#include <atomic>
#include <functional>
#include <memory>

namespace paulium {

class StopToken {
 public:
  StopToken() = default;
  /// Follows another kind of token, such as a std::stop_token.
  template <class Token, class = decltype(&Token::stop_requested)>
  StopToken(Token token) : requested_([token] { return token.stop_requested(); }) {}

  bool stop_requested() const { return requested_ && requested_(); }
  bool stop_possible() const { return static_cast<bool>(requested_); }

 private:
  std::function<bool()> requested_;
};

/// Copies share their request.
class StopSource {
 public:
  StopToken get_token() const { return *this; }
  bool stop_requested() const { return *requested_; }
  /// Returns whether this was the first request.
  bool request_stop() { return !requested_->exchange(true); }

 private:
  std::shared_ptr<std::atomic_bool> requested_ = std::make_shared<std::atomic_bool>(false);
};

}  // namespace paulium

#endif
