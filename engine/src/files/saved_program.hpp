// A checkpoint stores the operations that remain, and not a place in the circuit, so that it
// resumes rightly in a version that schedules gates in another order.
#pragma once

#include <span>

#include "files/word_stream.hpp"
#include "schedule/operation.hpp"

namespace paulium::engine {

void put_string(WordStream& stream, const PauliString& string);
PauliString get_string(WordStream& stream);

void put_program(WordStream& stream, std::span<const Operation> operations);
Operations get_program(WordStream& stream);

}  // namespace paulium::engine
