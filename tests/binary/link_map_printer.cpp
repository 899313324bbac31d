// A library whose constructor stands in for the main function of a written program. It prints
// what the real loader did, makes the dlopens in its arguments (CALLER FLAGS NAME, repeated), and
// prints again after each.
#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "written_layout.h"

namespace {

using namespace crosswarp::written;

template <class Pointer>
Pointer pointer_to(uint64_t address) {
  return reinterpret_cast<Pointer>(address);  // NOLINT(performance-no-int-to-ptr)
}

uint64_t word_of(const link_map* file, size_t offset) {
  return *pointer_to<const uint64_t*>(file->l_addr + offset);
}

bool is_written(const link_map* file) { return word_of(file, mark_at) == mark; }

const char* name_of(const link_map* file) { return file->l_prev ? file->l_name : "program"; }

const char* binding_of(const link_map* file, uint64_t address) {
  if (address == 0) return "nothing";
  if (address == file->l_addr) return "later";
  for (const link_map* each = _r_debug.r_map; each != nullptr; each = each->l_next) {
    if (address == each->l_addr + definitions_at) return name_of(each);
  }
  return "unknown";
}

void print_files() {
  for (const link_map* file = _r_debug.r_map; file != nullptr; file = file->l_next) {
    if (file->l_addr == _r_debug.r_ldbase || std::strstr(file->l_name, "vdso") != nullptr) continue;
    std::printf("file %s\n", name_of(file));
    for (size_t i = 0; is_written(file) && i < word_of(file, slot_count_at); ++i) {
      std::printf("binds %s\n", binding_of(file, word_of(file, slots_at + 8 * i)));
    }
  }
}

const link_map* written_file(unsigned long index) {
  for (const link_map* file = _r_debug.r_map; file != nullptr; file = file->l_next) {
    if (is_written(file) && index-- == 0) return file;
  }
  return _r_debug.r_map;
}

[[gnu::constructor]] void report(int count, char** arguments) {
  print_files();
  for (int i = 1; i + 2 < count; i += 3) {
    using Trampoline = void* (*)(const char*, long, void* (*)(const char*, int));
    const link_map* caller = written_file(std::strtoul(arguments[i], nullptr, 10));
    const auto call = pointer_to<Trampoline>(caller->l_addr + trampoline_at);
    if (call(arguments[i + 2], std::strtol(arguments[i + 1], nullptr, 10), dlopen) == nullptr) {
      std::printf("failed %s\n", dlerror());
    }
    print_files();
  }
  std::fflush(stdout);
  _exit(0);
}

}  // namespace
