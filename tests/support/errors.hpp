#pragma once

#include <gtest/gtest.h>

#include <stdexcept>
#include <string>

namespace paulium::test {

/// Whether `body` throws an Error whose message has `text` in it.
template <class Error = std::invalid_argument, class Body>
testing::AssertionResult throws(const std::string& text, Body body) {
  try {
    body();
  } catch (const Error& error) {
    if (std::string(error.what()).find(text) != std::string::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "the message is: " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace paulium::test
