// NVIDIA's GPUs give a block up to 227 KiB of shared memory, and most of AMD's 64 KiB. This rule
// works out the sizes that are constant: those of __shared__ variables, those in launches, and
// those that a kernel opts in to.
#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "base/encoding.h"
#include "port/port_file.h"
#include "port/rules/launches.h"
#include "port/rules/rules.h"
#include "port/rules/unsupported.h"
#include "syntax/constants.h"

namespace crosswarp {

const FindingKind shared_memory_limit({
    .id = "shared-memory-limit",
    .severity = Severity::error,
    .title = "a block needs more shared memory than the target has",
    .help = "use smaller tiles or fewer stages, chosen by the device's sharedMemPerBlock, or keep "
            "the rest in global memory",
    .explanation =
        "Most AMD GPUs give a block 64 KiB, static and dynamic together, and there is no "
        "opting in to more. The compiler refuses a kernel whose own variables are "
        "larger. A launch or an attribute that asks for more fails at run time.",
});

namespace {

const FindingKind shared_memory_fallback({
    .id = "shared-memory-fallback",
    .severity = Severity::warning,
    .title = "a path needs more shared memory than the target has",
    .help = "check that the program takes another path on AMD, or use smaller tiles",
    .explanation = "This request fails on the target. The file tests the device's limit or keeps "
                   "the request's status, so it may well have another way to go.",
});

const FindingKind shared_memory_opt_in({
    .id = "shared-memory-opt-in",
    .severity = Severity::note,
    .title = "a kernel opts in to an unknown amount of shared memory",
    .help = "check the largest size that the program asks for, and compare it with the device's "
            "sharedMemPerBlock at run time",
    .explanation = "On NVIDIA this attribute is needed above 48 KiB, and allows up to 227 KiB. The "
                   "size is not a constant that the port could work out.",
});

/// Reads the project's headers for their constants.
class HeaderSources {
 public:
  explicit HeaderSources(const FileContext& context) : settings_(context.settings) {
    loaded_.emplace_back(context.file, &context.source);
  }

  const Source* load(const Source& includer, const Directive& include) {
    constexpr size_t most_headers = 64;
    if (includer[include.operand()].kind != TokenKind::header_name) return nullptr;
    const FileId from = std::ranges::find(loaded_, &includer, &Loaded::second)->first;
    const FileId file = settings_.includes.resolve(from, includer.spelling(include.operand())).file;
    if (file == no_file || loaded_.size() > most_headers ||
        std::ranges::find(loaded_, file, &Loaded::first) != loaded_.end()) {
      return nullptr;
    }
    Result<std::string> bytes = read_file(settings_.tree.path_of(file), max_source_bytes);
    std::optional<DecodedText> decoded = bytes ? decode(std::move(*bytes)) : std::nullopt;
    if (!decoded) return nullptr;
    const Source& header = sources_.emplace_back(texts_.emplace_back(std::move(decoded->text)));
    return loaded_.emplace_back(file, &header).second;
  }

 private:
  using Loaded = std::pair<FileId, const Source*>;

  const PortSettings& settings_;
  std::vector<Loaded> loaded_;
  std::deque<std::string> texts_;
  std::deque<Source> sources_;
};

struct SharedRequest {
  TokenRange size;
  std::string_view kernel;  ///< Empty if it is not plainly named.
  bool is_opt_in = false;
};

std::string_view kernel_named_by(const Source& source, TokenRange argument) {
  const bool is_plain = !argument.empty() && source.is_identifier(argument.end - 1);
  return is_plain ? source.spelling(argument.end - 1) : "";
}

void add_chevron_requests(const Source& source, std::vector<SharedRequest>& requests) {
  for (const auto& [open, configuration] : find_launches(source)) {
    std::vector<TokenIndex> ends;
    for (TokenIndex at = configuration.begin; at != 0 && at < configuration.end;
         at = source.after(at)) {
      if (source.is(at, ",")) ends.push_back(at);
    }
    ends.push_back(configuration.end);
    // Commas between template arguments would shift the parts.
    if (ends.size() < 3 || source.find({configuration.begin, ends[1]}, {"<"}) != 0) continue;
    requests.push_back({{ends[1] + 1, ends[2]}, kernel_named_by(source, {open - 1, open})});
  }
}

std::vector<SharedRequest> find_shared_requests(const FileContext& context) {
  const Source& source = context.source;
  std::vector<SharedRequest> requests;
  add_chevron_requests(source, requests);
  const auto add_argument = [&](TokenIndex open, size_t index, bool is_opt_in) {
    const std::vector<TokenRange> arguments = source.arguments(open);
    if (!source.is(open, "(") || index >= arguments.size()) return;
    requests.push_back({arguments[index], kernel_named_by(source, arguments[0]), is_opt_in});
  };
  for (const auto& [token, name] : context.uses) {
    if (is_one_of(name->cuda, {"cudaLaunchKernel", "cudaLaunchCooperativeKernel"})) {
      add_argument(source.next(token), 4, false);
    } else if (is_one_of(name->cuda, {"cuLaunchKernel", "cuLaunchCooperativeKernel"})) {
      add_argument(source.next(token), 7, false);
    } else if (is_one_of(name->cuda, {"cudaFuncAttributeMaxDynamicSharedMemorySize",
                                      "CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES"}) &&
               source.is(source.next(token), ",")) {
      const TokenIndex open = source[token].parent;
      if (contains(source.spelling(source.previous(open)), "SetAttribute"))
        add_argument(open, 2, true);
    }
  }
  if (context.facts.used_libraries == 0) return requests;
  for (const TokenIndex field : source.occurrences({"dynamicSmemBytes", "sharedMemBytes"})) {
    if (source.is_any(field - 1, {".", "->"}) && source.is(field + 1, "=")) {
      requests.push_back({{field + 2, declarator_end(source, field + 2)}});
    }
  }
  return requests;
}

/// Whether the file compares something with the device's limit, or looks at an opt-in's status.
bool may_fall_back(const FileContext& context, std::span<const SharedRequest> requests) {
  const Source& source = context.source;
  const auto is_not_just_printed = [&](TokenIndex field) {
    return !contains(source.spelling(source.previous(source[field].parent)), "printf") &&
           source.find({source.statement_start(field), field}, {"cout", "cerr"}) == 0;
  };
  const auto asks_limit = [](const NameUse& use) {
    return use.name->cuda.starts_with("cudaDevAttrMaxSharedMemoryPer") ||
           use.name->cuda.starts_with("CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER");
  };
  const auto keeps_status = [&](const SharedRequest& request) {
    if (!request.is_opt_in) return false;
    const TokenIndex callee = source.previous(source[request.size.begin].parent);
    return source.is(source.previous(callee), "=") ||
           source.is(source.previous(source[callee].parent), "if");
  };
  return std::ranges::any_of(source.occurrences({"sharedMemPerBlock", "sharedMemPerBlockOptin",
                                                 "sharedMemPerMultiprocessor"}),
                             is_not_just_printed) ||
         std::ranges::any_of(context.uses, asks_limit) ||
         std::ranges::any_of(requests, keeps_status);
}

class SharedMemoryCheck {
 public:
  SharedMemoryCheck(FileContext& context, Constants& constants)
      : context_(context),
        source_(context.source),
        constants_(constants),
        target_(
            **std::ranges::min_element(context.settings.targets, {}, &Architecture::shared_bytes)),
        limit_bytes_(static_cast<int64_t>(target_.shared_bytes)) {}

  /// A function's variables add up, but for those that a branch or an #if may leave out.
  void check_variables(std::span<const TokenIndex> keywords) {
    for (const TokenIndex keyword : keywords) {
      if (source_[keyword].directive != 0 || !context_.is_live(keyword)) continue;
      const int64_t bytes = constants_.declared_bytes(source_.statement_start(keyword)).value_or(0);
      const std::optional<Function> function = enclosing_function(source_, keyword);
      int64_t alone = 0;
      int64_t& sum = function ? sums_[function->body] : alone;
      if (bytes > 0 && sum <= limit_bytes_ && sum + bytes > limit_bytes_) {
        context_.report(shared_memory_limit, keyword,
                        excess(sum == 0 ? "this takes" : "with this, the function's variables take",
                               sum + bytes));
      }
      if (function && source_[keyword].parent == function->body &&
          constants_.is_compiled_with(keyword, function->body)) {
        sum += bytes;
      }
    }
  }

  void check_requests(std::span<const SharedRequest> requests) {
    std::optional<bool> has_fallback;
    const auto falls_back = [&] {
      if (!has_fallback) has_fallback = may_fall_back(context_, requests);
      return *has_fallback;
    };
    for (const auto& [size, kernel, is_opt_in] : requests) {
      if (size.empty() || context_.branches.state_at(size.begin).is_hip) continue;
      const std::optional<int64_t> bytes = constants_.value_of(size);
      if (!bytes && is_opt_in && !falls_back()) {
        context_.report_once(
            shared_memory_opt_in, size.begin,
            fmt::format("on {} this fails above {} bytes", target_.name, limit_bytes_));
      }
      if (!bytes || *bytes <= 0 || *bytes > INT32_MAX) continue;
      const int64_t own_bytes = static_bytes_of(kernel);
      if (own_bytes > limit_bytes_ || *bytes + own_bytes <= limit_bytes_) continue;
      const std::string subject =
          own_bytes == 0 ? "this asks for"
                         : fmt::format("with {}'s own {}, this asks for", kernel, own_bytes);
      context_.report(falls_back() ? shared_memory_fallback : shared_memory_limit, size.begin,
                      excess(subject, *bytes + own_bytes));
    }
  }

 private:
  std::string excess(std::string_view subject, int64_t bytes) const {
    return fmt::format("{} {} bytes of shared memory, and {} has {}", subject, bytes, target_.name,
                       limit_bytes_);
  }

  /// Zero unless the file has just one function of that name.
  int64_t static_bytes_of(std::string_view kernel) {
    if (kernel.empty() || sums_.empty()) return 0;
    const auto [known, is_new] = kernel_bytes_.try_emplace(kernel, 0);
    if (!is_new) return known->second;
    std::vector<TokenIndex> bodies;
    for (const TokenIndex name : source_.occurrences({kernel})) {
      if (declaration_at(source_, name) == DeclarationKind::function) {
        bodies.push_back(body_after(source_, source_.next(name)));
      }
    }
    return known->second = bodies.size() == 1 ? sums_[bodies.front()] : 0;
  }

  FileContext& context_;
  const Source& source_;
  Constants& constants_;
  const Architecture& target_;
  int64_t limit_bytes_;
  std::map<TokenIndex, int64_t> sums_;  ///< By the function's body.
  std::map<std::string_view, int64_t> kernel_bytes_;
};

}  // namespace

void report_shared_memory(FileContext& context) {
  if (context.settings.targets.empty() || context.role == FileRole::hip_unit) return;
  const std::vector<TokenIndex> keywords = context.source.occurrences({"__shared__"});
  const std::vector<SharedRequest> requests = find_shared_requests(context);
  if (keywords.empty() && requests.empty()) return;

  const auto predefined = [&](std::string_view name) {
    if (is_one_of(name, {"__HIPCC__", "__HIP_PLATFORM_AMD__"})) return MacroState::defined_as(1);
    const auto found = context.settings.defines.find(name);
    return found != context.settings.defines.end() ? found->second : MacroState::unknown();
  };
  // CUDA allows no more than 48 KiB without an opt-in, so only then are headers worth reading.
  HeaderSources headers(context);
  const bool opts_in = std::ranges::any_of(requests, &SharedRequest::is_opt_in);
  Constants constants(context.source, predefined,
                      [&](const Source& from, const Directive& include) {
                        return opts_in ? headers.load(from, include) : nullptr;
                      });
  SharedMemoryCheck check(context, constants);
  check.check_variables(keywords);
  check.check_requests(requests);
}

}  // namespace crosswarp
