// What the passes learn about a device program, and what the descriptor is made from.
#pragma once

#include <llvm/IR/Module.h>

#include <string>
#include <vector>

#include "engine/code.h"
#include "engine/module.h"

namespace crosswarp::lower {

struct Stop {
  engine::StopKind kind;
  llvm::Constant* control = nullptr;  ///< An i64; null for 0.
  llvm::Constant* site = nullptr;
  bool is_polling = false;
  llvm::BasicBlock* block = nullptr;  ///< Where lanes go on from, until the kernel is split.
  llvm::Function* resume = nullptr;
  engine::StopIndex only_next = engine::varies;
};

struct Kernel {
  std::string name;
  llvm::Function* function = nullptr;  ///< Null once it is split.
  uint64_t max_threads = engine::max_lanes;
  std::vector<engine::Argument> arguments;
  std::vector<Stop> stops;
  uint64_t static_shared_bytes = 0;
  uint64_t dynamic_shared_offset = 0;
  uint64_t private_bytes = 0;
  uint64_t frame_bytes = 0;
};

struct Variable {
  std::string name;
  llvm::GlobalVariable* storage;
  bool is_managed = false;
};

struct Program {
  llvm::Module& module;
  unsigned wave_size = 64;
  bool is_checked = false;
  std::vector<Kernel> kernels;
  std::vector<Variable> variables;
};

/// AMD's address spaces. They stay in the IR: the host's back end takes them all for flat memory.
constexpr unsigned shared_space = 3;
constexpr unsigned constant_space = 4;
constexpr unsigned private_space = 5;

inline bool is_kernel(const llvm::Function& function) {
  return function.getCallingConv() == llvm::CallingConv::AMDGPU_KERNEL;
}

}  // namespace crosswarp::lower
