#include <fmt/core.h>

#include <map>

#include "base/text.h"
#include "doctor/checks.h"
#include "doctor/fixes.h"
#include "doctor/wording.h"

namespace crosswarp::doctor {
namespace {

const FindingKind cxx_abi_mismatch({
    "cxx-abi-mismatch",
    Severity::error,
    "two libraries were built for different ABIs of std::string",
    "install the wheel with the other cxx11abi tag, or rebuild with _GLIBCXX_USE_CXX11_ABI to "
    "match",
    "Users see \"undefined symbol: _ZN3c105Error...\". libstdc++ has two layouts of std::string "
    "and "
    "std::list, and a function that takes one has another name under each. PyTorch's wheels "
    "changed "
    "to the new one in releases 2.6 and 2.7.",
});

struct AbiTwin {
  Unresolved failure;
  const binary::SymbolKey* wanted;
  std::string found;
  const loader::LoadedFile* file;
};

/// The demangled name, with all that the two ABIs spell differently made alike.
std::string without_abi(std::string name) {
  const auto replace = [&name](std::string_view from, std::string_view to) {
    for (size_t at = name.find(from); at != std::string::npos;
         at = name.find(from, at + to.size())) {
      name.replace(at, from.size(), to);
    }
  };
  std::erase(name, ' ');
  replace("[abi:cxx11]", "");
  replace("std::__cxx11::", "std::");
  replace("std::basic_string<char,std::char_traits<char>,std::allocator<char>>", "std::string");
  return name;
}

bool is_of_new_abi(std::string_view symbol) { return contains(symbol, "cxx11"); }

std::optional<AbiTwin> find_abi_twin(const Unresolved& failure) {
  constexpr size_t symbol_limit = 64;
  std::map<std::string, const binary::SymbolKey*> wanted;
  std::vector<std::string_view> starts;
  for (const loader::MissingSymbol& symbol : failure.symbols) {
    const std::string_view name = symbol.reference->key.name;
    if (!name.starts_with("_Z") || wanted.size() == symbol_limit) continue;
    wanted.emplace(without_abi(binary::demangle(name)), &symbol.reference->key);
    // Twins agree as far as the end of their first identifier, which saves demangling the rest.
    const size_t digit = name.find_first_of("123456789S");
    add_once(starts, name.substr(0, digit < name.size() && name[digit] != 'S' ? digit + 2 : digit));
  }
  std::optional<AbiTwin> twin;
  for (const loader::LoadedFile* file : failure.load->scope) {
    if (twin || wanted.empty() || file == failure.by) continue;
    file->elf->symbols().for_each_definition([&](const binary::SymbolDefinition& each) {
      const auto is_start = [&each](std::string_view start) {
        return each.name.starts_with(start);
      };
      if (std::ranges::none_of(starts, is_start)) return true;
      const auto match = wanted.find(without_abi(binary::demangle(each.name)));
      if (match == wanted.end() || is_of_new_abi(each.name) == is_of_new_abi(match->second->name)) {
        return true;
      }
      twin = {failure, match->second, std::string(each.name), file};
      return false;
    });
  }
  return twin;
}

}  // namespace

void check_cxx_abi_mismatch(Exam& exam) {
  std::vector<AbiTwin> twins;
  std::erase_if(exam.failures.unresolved, [&](const Unresolved& failure) {
    const std::optional<AbiTwin> twin = find_abi_twin(failure);
    if (twin) twins.push_back(*twin);
    return twin.has_value();
  });
  const auto build_of = [&](const AbiTwin& twin) { return exam.build_of(twin.failure.by->path); };
  for (const std::vector<AbiTwin>& same : grouped(twins, build_of)) {
    const AbiTwin& twin = same[0];
    const bool has_new = is_of_new_abi(twin.found);
    const packages::Package* user = exam.package_of(twin.failure.by->path);
    exam.blame_build(user);
    std::string fix = command_to_agree(exam, user, exam.package_of(twin.file->path));
    if (fix.empty()) {
      fix = fmt::format("{} with -D_GLIBCXX_USE_CXX11_ABI={}",
                        user ? fmt::format("install the wheel of {} that is tagged cxx11abi{}, or "
                                           "build it",
                                           user->name, has_new ? "TRUE" : "FALSE")
                             : fmt::format("build {} again", shown(twin.failure.by->path)),
                        has_new ? 1 : 0);
    }
    exam.report(cxx_abi_mismatch, twin.failure,
                fmt::format("{} was built for the {} C++ ABI, and {} for the {}. It needs {}, but "
                            "that library has only {}.",
                            exam.named(twin.failure.by->path), has_new ? "old" : "new (cxx11)",
                            exam.named(twin.file->path), has_new ? "new (cxx11)" : "old",
                            symbol_title(*twin.wanted), twin.found),
                fix);
  }
}

}  // namespace crosswarp::doctor
