#include "env/rocm/emulated_unit.h"

#include <fmt/core.h>

#include <cerrno>
#include <fstream>

#include "base/hash.h"
#include "base/text.h"
#include "emulate/steps.h"
#include "hip_cpu/api/fields.h"

namespace crosswarp::stand_in_rocm {
namespace {

/// Two objects from one source have device variables of their own, so the options count too.
std::string unit_id(const ClangLine& options, const Argument& source) {
  return to_hex(hash_bytes(fmt::format("{}\n{}", real_path(source.words.front()).native(),
                                       join(options.words(), "\n"))));
}

Status run_device_pass(Driver& driver, ClangLine line, const Argument& source,
                       const std::string& id) {
  const Result<Emulator> emulator = find_emulator();
  if (!emulator) return emulator.error();
  std::erase_if(line.arguments, [](const Argument& argument) {
    return argument.words.front() == "--cuda-host-only";
  });
  // The prelude comes before the user's own -include.
  line.arguments.insert(line.arguments.begin(), {.words = device_pass_flags(*emulator)});
  line.arguments.push_back(source);
  return driver.compile(line, {"-Qunused-arguments", "-c", "-gline-tables-only", "-cuid=" + id});
}

Status run_host_pass(Driver& driver, ClangLine line, const Argument& source,
                     const std::string& id) {
  Words more = host_pass_flags(id);
  append(more, {"-Qunused-arguments", "-c", "-fno-lto", "-fno-optimize-sibling-calls"});
  if (!line.is_relocatable) {
    const Result<fs::path> id_file = driver.scratch_file("id", id + '\0');
    if (!id_file) return id_file.error();
    append(more, module_id_flags(*id_file));
  }
  line.arguments.push_back(source);
  return driver.compile(line, more);
}

/// Such as /dev/null, which must be neither replaced nor removed.
bool is_special_file(const fs::path& path) {
  std::error_code ignored;
  return path == "-" || (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored));
}

/// Empties the place of a file that is not finished yet, so that no build takes it for done.
Result<std::string> take_file(const fs::path& path) {
  Result<std::string> bytes = read_file(path);
  std::error_code ignored;
  fs::remove(path, ignored);
  return bytes;
}

Status deliver(const std::string& bytes, const fs::path& path) {
  if (!is_special_file(path)) {
    const Result<> written = write_file(path, bytes);
    return written ? Status(0) : written.error();
  }
  std::ofstream stream(path == "-" ? "/dev/stdout" : path, std::ios::binary);
  if (stream << bytes << std::flush) return 0;
  return file_error("write", path.native(), errno);
}

Status add_bitcode(Driver& driver, const fs::path& host, const fs::path& bitcode,
                   const std::string& output) {
  const Result<std::string> bytes = read_file(bitcode);
  if (!bytes) return bytes.error();
  const Result<fs::path> packed = driver.scratch_file("packed", hip_cpu::pack({*bytes}));
  if (!packed) return packed.error();
  return driver.assemble(
      fmt::format(".section {},\"e\",%progbits\n{}\n", bitcode_section, include_file(*packed)),
      {host}, output);
}

Status add_lowered(Driver& driver, const fs::path& host, const fs::path& bitcode,
                   const std::string& id, const std::string& output) {
  const Result<fs::path> device = driver.scratch_path("device.o");
  if (!device) return device.error();
  if (Status status = lower_bitcode(driver, {bitcode}, id, *device); failed(status)) return status;
  return driver.assemble("", {host, *device}, output);
}

}  // namespace

Status lower_bitcode(Driver& driver, const Words& bitcode, const std::string& id,
                     const fs::path& object) {
  const Result<Emulator> emulator = find_emulator();
  if (!emulator) return emulator.error();
  const BuildTargets& targets = driver.side.targets;
  Words command = lowering_command(*emulator, id, targets.wave_size, targets.memcheck);
  append(command, bitcode);
  append(command, {"-o", object});
  return driver.run(command);
}

Status compile_emulated_object(Driver& driver, const ClangLine& options, const Argument& source) {
  const std::string id = unit_id(options, source);
  const Result<fs::path> bitcode = driver.scratch_path("device.bc");
  if (!bitcode) return bitcode.error();
  ClangLine device = options;
  device.output = *bitcode;
  std::erase_if(device.arguments, [](const Argument& argument) {
    return argument.role == Argument::Role::dependency_option;
  });
  if (Status status = run_device_pass(driver, device, source, id); failed(status)) return status;

  // clang names dependency files, their targets and coverage notes after the real output.
  ClangLine host = options;
  if (is_special_file(options.output)) host.output = bitcode->native() + ".o";
  if (Status status = run_host_pass(driver, host, source, id); failed(status)) return status;
  const Result<std::string> bytes = take_file(host.output);
  if (!bytes) return bytes.error();
  if (!options.is_relocatable && !contains(*bytes, "__hipRegisterFatBinary")) {
    return deliver(*bytes, options.output);
  }
  const Result<fs::path> object = driver.scratch_file("host.o", *bytes);
  if (!object) return object.error();
  return options.is_relocatable ? add_bitcode(driver, *object, *bitcode, options.output)
                                : add_lowered(driver, *object, *bitcode, id, options.output);
}

Status compile_emulated_module(Driver& driver, const ClangLine& options, const Argument& source) {
  ClangLine device = options;
  if (is_special_file(options.output)) {
    const Result<fs::path> bitcode = driver.scratch_path("device.bc");
    if (!bitcode) return bitcode.error();
    device.output = *bitcode;
  }
  Status status = run_device_pass(driver, device, source, unit_id(options, source));
  if (failed(status)) return status;
  const Result<std::string> bytes = take_file(device.output);
  if (!bytes) return bytes.error();
  const bool is_bitcode = options.is_relocatable || options.has("-emit-llvm");
  return deliver(is_bitcode ? *bytes : hip_cpu::pack({*bytes}), options.output);
}

}  // namespace crosswarp::stand_in_rocm
