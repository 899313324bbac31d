// clang 19 links device code only together with the host's, and misses archives named by -l. So the
// device code is linked alone here, and a few lines of assembly make an object of it.
#include "env/rocm/device_link.h"

#include <fmt/core.h>

#include <array>

#include "base/hash.h"
#include "base/text.h"
#include "env/rocm/emulated_unit.h"

namespace crosswarp::stand_in_rocm {
namespace {

/// `image` is the directive that gives what __hipRegisterFatBinary is to receive.
std::string hook_assembly(const LinkInputs& inputs, std::string_view image) {
  std::string text = fmt::format(
      ".section .hip_fatbin,\"a\",%progbits\n.p2align 12\nimage: {}\n"
      ".bss\n.p2align 3\nhandle: .zero 8\n",
      image);
  for (const std::string& hook : inputs.hooks) {
    text += fmt::format(".weak {0}\n.hidden {0}\n.set {0}, {1}\n", hook,
                        hook.starts_with("__hip_fatbin") ? "image" : "handle");
  }
  return text;
}

Result<Words> write_parts(Driver& driver, const LinkInputs& inputs, std::string_view name) {
  Words files;
  for (const RelocatableUnit& unit : inputs.units) {
    for (const std::string& part : unit.parts) {
      const Result<fs::path> file = driver.scratch_file(name, part);
      if (!file) return file.error();
      files.push_back(*file);
    }
  }
  return files;
}

Status link_for_emulator(Driver& driver, const LinkInputs& inputs, const std::string& output) {
  const Result<Words> bitcode = write_parts(driver, inputs, "unit.bc");
  if (!bitcode) return bitcode.error();
  const Result<fs::path> device = driver.scratch_path("device.o");
  if (!device) return device.error();
  uint64_t hash = 0;
  for (const std::string& hook : inputs.hooks) hash = hash_bytes(hook, hash);
  const std::string id = to_hex(hash);
  if (Status status = lower_bitcode(driver, *bitcode, id, *device); failed(status)) return status;
  return driver.assemble(hook_assembly(inputs, ".asciz " + string_literal(id)), {*device}, output);
}

/// clang would link the others without a unit that lacks a target, and its kernels would be lost.
Result<> require_targets(const LinkInputs& inputs, const Words& targets) {
  const auto processor = [](std::string_view target) { return take_until(target, ':'); };
  for (const RelocatableUnit& unit : inputs.units) {
    for (const std::string& target : targets) {
      if (std::ranges::count(unit.targets, processor(target), processor) != 0) continue;
      return Error{fmt::format("{} has code for {}, but not for {}", unit.name,
                               join(unit.targets, ", "), target),
                   "clean the build, and compile every unit for the same targets"};
    }
  }
  return {};
}

bool bears_on_device_link(const Argument& argument) {
  return std::ranges::any_of(
      std::array{"-O", "-g", "-v", "-mllvm", "-mcode-object-version", "-mcumode", "-mwavefrontsize",
                 "-Xoffload-linker", "--offload-compress"},
      [&](const char* prefix) { return argument.words.front().starts_with(prefix); });
}

Status link_for_gpus(Driver& driver, const ClangLine& line, const LinkInputs& inputs,
                     const std::string& output) {
  ClangLine link{.targets = line.targets.empty() ? inputs.units.front().targets : line.targets,
                 .is_relocatable = true};
  if (const Result<> whole = require_targets(inputs, link.targets); !whole) return whole.error();
  const Result<Words> objects = write_parts(driver, inputs, "unit.o");
  if (!objects) return objects.error();
  const Result<fs::path> image = driver.scratch_path("image.hipfb");
  if (!image) return image.error();
  link.output = *image;
  std::ranges::copy_if(line.arguments, std::back_inserter(link.arguments), bears_on_device_link);
  for (const std::string& object : *objects) {
    link.arguments.push_back({Argument::Role::input, {object}});
  }
  Status status = driver.compile(link, {"-Qunused-arguments", "--hip-link", "--cuda-device-only"});
  if (failed(status)) return status;
  return driver.assemble(hook_assembly(inputs, include_file(*image)), {}, output);
}

}  // namespace

Status link_device_code(Driver& driver, const ClangLine& line, const LinkInputs& inputs,
                        const std::string& output) {
  if (inputs.units.empty() || inputs.hooks.empty()) return driver.assemble("\n", {}, output);
  return driver.side.targets.is_emulated() ? link_for_emulator(driver, inputs, output)
                                           : link_for_gpus(driver, line, inputs, output);
}

}  // namespace crosswarp::stand_in_rocm
