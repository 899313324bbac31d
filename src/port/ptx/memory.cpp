// ld, st, atom, red and cp.async. A hint about caches is kept where AMD has its like, and dropped
// otherwise; one that bypasses the L1 cache is kept, since programs use it to see others' stores.
#include "port/ptx/families.h"

namespace crosswarp::ptx {
namespace {

/// Also takes the operand that follows `operand_count` others, if it is a cache policy.
bool take_hints(Instruction& instruction, size_t operand_count) {
  const bool is_streaming =
      instruction.has("L1::no_allocate") || instruction.has("L1::evict_first");
  if (instruction.take("L2::cache_hint") && instruction.operand_count() > operand_count)
    instruction.operand(operand_count);
  std::erase_if(instruction.modifiers, [](std::string_view modifier) {
    return modifier.starts_with("L1::") || modifier.starts_with("L2::");
  });
  return is_streaming;
}

/// A cluster lies within a device, whose scope therefore serves for it.
bool take_order(Instruction& instruction) {
  const std::string_view order = instruction.take_any({"relaxed", "acquire", "release", "acq_rel"});
  instruction.add_flag(order);
  const std::string_view scope = instruction.take_any({"cta", "cluster", "gpu", "sys"});
  instruction.add_flag(scope == "cta" ? "block_scope" : scope == "sys" ? "system_scope" : "");
  return !order.empty();
}

size_t take_vector(Instruction& instruction) {
  const std::string_view vector = instruction.take_any({"v2", "v4", "v8"});
  return vector.empty() ? 1 : vector[1] - '0';
}

struct Access {
  const Type& element;
  size_t count;
  std::string_view space;

  std::string cpp() const {
    return count == 1 ? std::string(element.cpp)
                      : instance("Elements", {element.cpp, std::to_string(count)});
  }
};

/// The modifiers that ld and st share.
Access take_access(Instruction& instruction, const Type& element) {
  instruction.need("ptx_memory.h");
  instruction.allow_wider_registers();
  instruction.take("weak");
  instruction.take("nc");
  instruction.take("mmio");
  const bool is_streaming = take_hints(instruction, 2);
  const std::string_view cache =
      instruction.take_any({"volatile", "ca", "cg", "cs", "lu", "cv", "wb", "wt"});
  if (!take_order(instruction)) {
    if (is_one_of(cache, {"volatile", "cv", "wt"})) {
      instruction.add_flag("uncached");
    } else if (cache == "cg" && instruction.statement.name == "ld") {
      instruction.add_flag("relaxed");
    } else if (is_streaming || cache == "cs" || cache == "lu") {
      instruction.add_flag("streaming");
    }
  }
  return {element, take_vector(instruction), instruction.take_space()};
}

const Type& stored_type(const Type& type) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): every Type lies in a static table.
  return type.storage.is_float ? type : *bits_type(type.bits());
}

/// The C++ for the atomic operation on one element.
std::string atomic_call(Instruction& instruction, std::string_view operation, const Type& type,
                        std::vector<std::string> arguments) {
  if (!type.is_real() || (type.storage.is_float && operation == "add")) {
    return call(instance("atom_" + std::string(operation), {type.cpp}, instruction.flags()),
                arguments);
  }
  if (type.storage.is_float || !is_one_of(operation, {"add", "min", "max"}))
    return instruction.fail("there is no such operation on floats");
  instruction.need("ptx_float.h");
  arguments.push_back(instance("float_" + std::string(operation), {type.cpp}));
  return call(instance("atom_combine", {type.storage.cpp()}, instruction.flags()), arguments);
}

}  // namespace

std::string translate_load(Instruction& instruction) {
  if (!instruction.expect_types(1)) return {};
  const Type& type = *instruction.types[0];
  const Access access = take_access(instruction, type.is_signed() ? type : stored_type(type));
  const std::vector<Operand> targets = instruction.parts_of(instruction.operand(0), access.count);
  const std::string value = call(instance("load", {access.cpp()}, instruction.flags()),
                                 {instruction.pointer(instruction.operand(1), access.space)});
  return access.count == 1 ? instruction.write(targets[0], access.element, value)
                           : instruction.write_parts(targets, access.element, value);
}

std::string translate_store(Instruction& instruction) {
  if (!instruction.expect_types(1)) return {};
  const Access access = take_access(instruction, stored_type(*instruction.types[0]));
  const std::string location = instruction.pointer(instruction.operand(0), access.space);
  const std::vector<Operand> sources = instruction.parts_of(instruction.operand(1), access.count);
  const std::string value = access.count == 1
                                ? instruction.read(sources[0], access.element)
                                : "{" + instruction.read_parts(sources, access.element) + "}";
  return call(instance("store", {access.cpp()}, instruction.flags()), {location, value}) + ";";
}

std::string translate_atomic(Instruction& instruction) {
  if (!instruction.expect_types(1)) return {};
  const Type& type = *instruction.types[0];
  if (type.bits() > 64) {
    return instruction.fail("AMD has no 128-bit atomics",
                            "pack the data into 64 bits, or guard it with a lock");
  }
  instruction.need("ptx_atomic.h");
  const size_t first = instruction.statement.name == "atom" ? 1 : 0;
  const std::string_view operation =
      instruction.take_any({"add", "and", "or", "xor", "min", "max", "inc", "dec", "exch", "cas"});
  if (operation.empty()) return instruction.fail("it names no operation");
  instruction.take("noftz");
  take_hints(instruction, first + 2);
  take_order(instruction);
  const size_t count = take_vector(instruction);
  const std::string location =
      instruction.pointer(instruction.operand(first), instruction.take_space());
  const std::vector<Operand> sources = instruction.parts_of(instruction.operand(first + 1), count);

  // PTX makes a vector's elements atomic one by one.
  std::vector<std::string> calls;
  for (size_t i = 0; i < count; ++i) {
    std::vector<std::string> arguments = {location, instruction.read(sources[i], type)};
    if (i != 0)
      arguments[0] = "static_cast<" + std::string(type.storage.cpp()) + "*>(" + location + ") + " +
                     std::to_string(i);
    if (operation == "cas")
      arguments.push_back(instruction.read(instruction.operand(first + 2), type));
    calls.push_back(atomic_call(instruction, operation, type, std::move(arguments)));
  }
  if (first == 0 || instruction.operand(0).is_sink()) {
    for (std::string& each : calls) each += ";";
    return block(calls);
  }
  const std::vector<Operand> targets = instruction.parts_of(instruction.operand(0), count);
  if (count == 1) return instruction.write(targets[0], type, calls[0]);
  return instruction.write_parts(
      targets, type, Access{stored_type(type), count}.cpp() + "{{" + join(calls, ", ") + "}}");
}

std::string translate_copy(Instruction& instruction) {
  instruction.need("ptx_memory.h");
  instruction.translation.caveats.insert(Caveat::copy);
  instruction.take_any({"ca", "cg"});
  if (!instruction.take("async") || instruction.take_space() != "shared" ||
      instruction.take_space() != "global")
    return instruction.fail("only copies from global to shared memory are known");
  size_t count = instruction.operand_count();
  if (instruction.has("L2::cache_hint") && count > 3) --count;
  take_hints(instruction, count);
  const Type& word = *bits_type(32);
  std::vector<std::string> arguments = {instruction.pointer(instruction.operand(0), "shared"),
                                        instruction.pointer(instruction.operand(1), "global"),
                                        instruction.read(instruction.operand(2), word)};
  if (count > 3) {
    const Operand& limit = instruction.operand(3);
    arguments.push_back(instruction.is_predicate(limit)
                            ? instruction.read(limit, *bits_type(1)) + " ? 0 : 16"
                            : instruction.read(limit, word));
  }
  return call("ptx::cp_async", arguments) + ";";
}

}  // namespace crosswarp::ptx
