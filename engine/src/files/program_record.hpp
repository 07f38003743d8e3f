// A checkpoint stores the operations that remain, and not a place in the circuit, so that it
// resumes rightly in a version that schedules gates in another order.
#pragma once

#include <span>

#include "files/record.hpp"
#include "schedule/operation.hpp"

namespace paulium::engine {

void put_program(Record& record, std::span<const Operation> operations);
Operations get_program(Record& record);

}  // namespace paulium::engine
