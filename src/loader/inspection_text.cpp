#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "loader/inspection.h"

namespace crosswarp::loader {
namespace {

/// Names come from the file, and must not steer the terminal.
void add_printable_line(std::string& text, size_t indent, std::string_view line) {
  text.append(indent, ' ');
  for (const char letter : to_utf8(line)) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool ends_high_control = text.ends_with('\xc2') && byte < 0xa0;
    if (ends_high_control) text.pop_back();
    const bool is_control = byte < ' ' || byte == 0x7f || ends_high_control;
    text += is_control ? fmt::format("\\x{:02x}", byte) : std::string(1, letter);
  }
  text += '\n';
}

void add_gpu_code_lines(std::string& text, const binary::GpuCode& code) {
  text += code.targets.empty() && code.unread.empty() ? "\nGPU code: none\n" : "\nGPU code\n";
  size_t width = 0;
  for (const auto& [target, count] : code.targets) width = std::max(width, target.name().size());
  for (const auto& [target, count] : code.targets) {
    std::string sort(to_string(target.kind));
    if (target.kind == binary::CodeKind::ptx) sort += " " + target.ptx_isa_name();
    add_printable_line(text, 2,
                       fmt::format("{:<{}}  {:>5} x {}", target.name(), width, count, sort));
  }
  for (const std::string& clause : code.unread) add_printable_line(text, 2, "not read: " + clause);
}

std::string dependency_line(const Dependency& entry) {
  const std::string name = entry.cause == Cause::dlopen ? entry.name + " (dlopen)" : entry.name;
  if (entry.outcome == Lookup::Outcome::corrupt) {
    return fmt::format("{} => unusable: {}", name, entry.reason);
  }
  if (entry.path.empty()) {
    const bool is_preload = entry.cause == Cause::ld_preload || entry.cause == Cause::preload_file;
    return fmt::format("{} => not found{}", name, is_preload ? " (a preload, so ignored)" : "");
  }
  if (entry.is_repeat)
    return fmt::format("{} => {}  [{}]", name, entry.path, to_string(entry.rule));
  if (entry.name == entry.path) return fmt::format("{}  [{}]", name, entry.reason);
  // Only an inherited RPATH needs its owner named.
  std::string_view reason = entry.reason;
  const std::string own = " of " + entry.by;
  if (entry.rule != Rule::already_loaded && reason.ends_with(own)) reason.remove_suffix(own.size());
  return fmt::format("{} => {}  [{}]", name, entry.path, reason);
}

void add_dependency_lines(std::string& text, const std::vector<Dependency>& tree, Detail detail) {
  text += tree.empty() ? "\nLibraries: none\n" : "\nLibraries\n";
  for (const Dependency& entry : tree) {
    if (entry.is_repeat && detail == Detail::brief) continue;
    const size_t indent = 2 + 2 * entry.depth;
    add_printable_line(text, indent, dependency_line(entry));
    for (const Skipped& file : entry.skipped) {
      add_printable_line(text, indent + 4, fmt::format("skipped {}: {}", file.path, file.reason));
    }
  }
}

std::string unresolved_line(const Unresolved& entry) {
  if (entry.symbol.empty()) {
    return fmt::format("version {} of {}, for {}", entry.version, entry.provider, entry.by);
  }
  return fmt::format("{}{}{}, for {}{}", binary::demangle(entry.symbol),
                     entry.version.empty() ? "" : "@", entry.version, entry.by,
                     entry.is_lazy ? " (fails at its first call)" : "");
}

void add_unresolved_lines(std::string& text, const std::vector<Unresolved>& all, Detail detail) {
  constexpr size_t brief_count = 10;
  if (all.empty()) return;
  text += "\nUnresolved\n";
  const size_t shown = detail == Detail::full ? all.size() : std::min(all.size(), brief_count);
  for (size_t i = 0; i < shown; ++i) add_printable_line(text, 2, unresolved_line(all[i]));
  if (shown < all.size()) text += fmt::format("  and {} more: see --all\n", all.size() - shown);
}

}  // namespace

std::string inspection_text(const Inspection& inspection, Detail detail) {
  std::string title = fmt::format("{}: {}", inspection.path, inspection.kind);
  if (!inspection.machine.empty()) title += " for " + inspection.machine;
  if (!inspection.soname.empty()) title += ", soname " + inspection.soname;
  std::string text;
  add_printable_line(text, 0, title);
  add_gpu_code_lines(text, inspection.gpu_code);
  if (!inspection.loads.has_value()) return text;
  add_dependency_lines(text, inspection.dependencies, detail);
  add_unresolved_lines(text, inspection.unresolved, detail);
  text += '\n';
  for (const std::string& note : inspection.notes) add_printable_line(text, 0, "note: " + note);
  return text +
         (*inspection.loads
              ? "It would load.\n"
              : "It would not load on its own: `crosswarp doctor` gives the cause and a fix.\n");
}

}  // namespace crosswarp::loader
