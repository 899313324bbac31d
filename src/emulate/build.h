#pragma once

#include <span>

#include "emulate/build_cache.h"
#include "emulate/installation.h"
#include "emulate/sources.h"
#include "toolchain/compiler_probe.h"

namespace crosswarp {

/// A file, or the findings that say why there is none.
struct Built {
  fs::path file;
  std::vector<Finding> findings;
};

/// The command, without `-o`, that turns bitcode into LLVM assembly.
std::vector<std::string> listing_command(const Toolchain& toolchain, const fs::path& bitcode);

/// Builds executables for the emulator, in the steps that engine/module.h sets out.
class Builder {
 public:
  Builder(const RunOptions& options, const Sources& sources, Emulator emulator, Toolchain toolchain,
          CompilerFacts facts);

  enum class Linkage : uint8_t { per_unit, relocatable };

  Result<Built> build(unsigned wave_size);
  Result<Built> compile_device(const Unit& unit, unsigned wave_size, Linkage linkage);

  /// Links and lowers bitcode into a shared library, for a program to load as a module.
  Result<Built> build_library(const std::vector<std::string>& bitcode);

 private:
  using Step = std::function<Result<Built>()>;

  Result<std::vector<Built>> run_steps(const std::vector<Step>& steps) const;
  std::vector<std::string> compiler_command(const Unit& unit) const;
  /// `command` is what other units may share, and `own_flags` the rest.
  Result<Built> compile(const Unit& unit, std::vector<std::string> command,
                        const std::vector<std::string>& own_flags);
  Result<Built> compile_host(const Unit& unit, Linkage linkage);
  Result<Built> choose_linkage(unsigned wave_size, Linkage& linkage);
  Result<Built> lower(const Unit& unit, std::span<const Built> bitcode, unsigned wave_size,
                      const std::string& id);
  Result<Built> link(const std::vector<Built>& objects);
  std::vector<const Unit*> device_units() const;

  const RunOptions& options_;
  const Sources& sources_;
  Emulator emulator_;
  Toolchain toolchain_;
  CompilerFacts facts_;
  bool has_openmp_;
  BuildCache cache_;
};

}  // namespace crosswarp
