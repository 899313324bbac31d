#include "port/check/causes.h"

#include <fmt/core.h>

#include "base/text.h"
#include "port/check/header_origin.h"
#include "port/rules/unsupported.h"

namespace crosswarp {

const FindingKind compile_asm({
    "compile-asm",
    Severity::error,
    "inline assembly does not assemble for AMD",
    "write the operation in C++ or with a HIP intrinsic, and keep the PTX under #ifndef "
    "__HIP_PLATFORM_AMD__",
    "PTX instructions and their register constraints exist only on NVIDIA GPUs. The compiler "
    "reaches assembly last, so more of these may appear once a unit's other errors are gone.",
});

const FindingKind compile_resources({
    "compile-resources",
    Severity::error,
    "a kernel needs more than the GPU has",
    "shrink the kernel's local arrays, or relax its __launch_bounds__",
    "A thread's stack and registers have limits. The compiler refuses a kernel that could never be "
    "launched.",
});

const FindingKind compile_crash({
    "compile-crash",
    Severity::error,
    "the compiler stopped without a verdict",
    "check again; if memory ran out, use fewer jobs (-j), and if it recurs, try a newer ROCm",
    "The compiler crashed, was killed, or could not write its output. That says nothing certain "
    "about the code, so the outcome is not cached.",
});

const FindingKind compile_needs_rdc({
    "compile-needs-rdc",
    Severity::note,
    "a unit uses device code that it does not define",
    "compile and link with -fgpu-rdc, which is HIP's form of nvcc's -rdc=true",
    "The unit refers to a __device__ function or variable that it only declares. It compiles as "
    "relocatable device code. Units are not linked together, so whether another one defines the "
    "symbol is not checked.",
});

const FindingKind unit_not_checked({
    "not-checked",
    Severity::warning,
    "a unit needs a header that this machine lacks",
    "install the header, or name its folder with -I or --library-headers",
    "The unit includes a header of an AMD library or of other software that is not installed. The "
    "compiler stops there, so the unit has neither passed nor failed. The headers of hipBLAS, "
    "hipFFT, hipCUB, rocThrust and the like come with ROCm, not with `crosswarp toolchain "
    "install`.\n\nFrom `crosswarp doctor` it is a note: a fact or a format was out of reach, and "
    "the fix names what would supply it.",
});

namespace {

const FindingKind compile_missing_header({
    "compile-missing-header",
    Severity::error,
    "an included header was not found",
    "name its folder with -I or --compile-commands; if it lies outside the source folder, port "
    "a folder that holds both",
    "Either the header is the project's own and its folder is unknown, or it is part of CUDA and "
    "HIP has nothing like it. A header that the build generates must exist before the check.",
});

const FindingKind compile_undeclared({
    "compile-undeclared",
    Severity::error,
    "a name is not declared under HIP",
    "if the build defines it, pass -D or --compile-commands; if it is CUDA's, replace it or "
    "guard it with #ifndef __HIP_PLATFORM_AMD__",
    "The name may be a part of CUDA that HIP lacks, a macro that the build sets, or something "
    "that CUDA's headers happen to include. The compiler's guess at a similar name is left out, "
    "since a similar name is often a different operation.",
});

const FindingKind compile_no_overload({
    "compile-no-overload",
    Severity::error,
    "no overload takes these arguments",
    "compare the call with HIP's declaration, and cast the arguments to its types",
    "HIP has the function or operator, but not for these types. CUDA has overloads and implicit "
    "conversions that HIP lacks, above all for vector and 16-bit types.",
});

const FindingKind compile_ambiguous({
    "compile-ambiguous",
    Severity::error,
    "several overloads fit equally well",
    "cast the arguments to one type, or guard your own overload with #ifndef __HIP_PLATFORM_AMD__",
    "HIP declares operators for vector types, and math overloads, that CUDA leaves to the "
    "program. A call that had one candidate under nvcc can then have two.",
});

const FindingKind compile_redefinition({
    "compile-redefinition",
    Severity::error,
    "a definition clashes with another",
    "rename your definition, or guard it with #ifndef __HIP_PLATFORM_AMD__",
    "HIP may already define what the program supplies for itself. Two CUDA types can also become "
    "one HIP type, which makes overloads on them the same function.",
});

const FindingKind compile_host_call({
    "compile-host-call",
    Severity::error,
    "a function is used on the wrong side of the host and device divide",
    "mark the function __host__ __device__, or move the call to the side that has it",
    "Device code cannot call a host function, nor host code a device function. clang checks this "
    "in places where nvcc only warns, and the parts of the runtime that CUDA offers to kernels are "
    "host-only in HIP.",
});

const FindingKind compile_texture({
    "compile-texture",
    Severity::error,
    "a texture or surface operation is not available",
    "use CUDA's name, which ports to a software texture, or choose a target with texture units",
    "The MI300 series and its successors have no texture units, and HIP marks the texture and "
    "surface functions unavailable there. On other targets HIP lacks some of CUDA's forms.",
});

const FindingKind compile_error({
    "compile-error",
    Severity::error,
    "the HIP compiler rejects this code",
    "fix it in the source and port again; start with a unit's first error",
    "The error has none of the usual causes. clang follows the C++ standard more strictly than "
    "nvcc does, for example over narrowing conversions and dependent names in templates.",
});

/// What the compiler calls shared memory.
constexpr std::string_view shared_memory_words = "local memory";

bool mentions(std::string_view text, std::initializer_list<std::string_view> phrases) {
  return std::any_of(phrases.begin(), phrases.end(),
                     [&](std::string_view phrase) { return contains(text, phrase); });
}

bool notes_mention(const CompilerError& error, std::initializer_list<std::string_view> phrases) {
  return std::any_of(error.notes.begin(), error.notes.end(),
                     [&](const CompilerNote& note) { return mentions(note.message, phrases); });
}

const FindingKind& kind_of(const CompilerError& error) {
  const std::string_view text = error.message;
  if (mentions(text, {" in asm", "inline asm", "asm operand", "for constraint"}) ||
      notes_mention(error, {"instantiated into assembly"}) || error.place.file == "<inline asm>") {
    return compile_asm;
  }
  if (text.starts_with(shared_memory_words) && contains(text, "exceeds limit")) {
    return shared_memory_limit;
  }
  if (is_cluster_name(quoted_name(text)) && mentions(text, {"undeclared", "unknown", " named "})) {
    return block_cluster;
  }
  if (contains(text, "reference to __global__ function") ||
      notes_mention(error, {"call to __global__ function from"})) {
    return device_launch;
  }
  if (mentions(text, {"exceeds limit", "ran out of registers"})) return compile_resources;
  if (mentions(text, {"image/texture API", "'tex1D", "'tex2D", "'tex3D", "'texCubemap", "'surf1D",
                      "'surf2D", "'surf3D", "'surfCubemap"})) {
    return compile_texture;
  }
  if (mentions(text,
               {"reference to __host__", "reference to __device__", "call to global function"}) ||
      notes_mention(error,
                    {"call to __host__ function from", "call to __device__ function from"})) {
    return compile_host_call;
  }
  if (mentions(text, {"undeclared", "unknown type name", "no member named", "no type named",
                      "no template named", "expected namespace name"}) ||
      !undefined_symbol(error).empty()) {
    return compile_undeclared;
  }
  if (mentions(text, {"is ambiguous", "ambiguous conversion"})) return compile_ambiguous;
  if (mentions(text, {"no matching", "no viable", "invalid operands"})) return compile_no_overload;
  if (mentions(text, {"redefinition", "conflicting types", "cannot overload",
                      "cannot be overloaded", "redeclared", "duplicate case"})) {
    return compile_redefinition;
  }
  return compile_error;
}

Finding finding_for_header(std::string_view header) {
  Finding finding{&compile_missing_header};
  finding.message = fmt::format("'{}' was not found", header);
  switch (origin_of_header(header)) {
    case HeaderOrigin::amd_library:
      finding.kind = &unit_not_checked;
      finding.message = fmt::format("not checked: the AMD library header '{}' is missing", header);
      finding.help = fmt::format("pass --library-headers DIR, where DIR holds {}", header);
      break;
    case HeaderOrigin::third_party:
      finding.kind = &unit_not_checked;
      finding.message = fmt::format("not checked: the system header '{}' is missing", header);
      finding.help = fmt::format("install the package with {}, or name its folder with -I", header);
      break;
    case HeaderOrigin::cuda:
      finding.message = fmt::format("'{}' is a CUDA header, which HIP does not have", header);
      finding.help =
          "replace what the code uses from it, or guard both with #ifndef "
          "__HIP_PLATFORM_AMD__; a header from outside the source folder needs porting too";
      break;
    case HeaderOrigin::project:
      break;
  }
  return finding;
}

}  // namespace

Finding finding_for(const CompilerError& error) {
  if (const std::string_view header = missing_header(error); !header.empty()) {
    return finding_for_header(to_utf8(header));
  }
  Finding finding{&kind_of(error)};
  finding.message = to_utf8(error.message.substr(0, error.message.find("; did you mean")));
  if (finding.kind == &shared_memory_limit) {
    finding.message.replace(0, shared_memory_words.size(), "shared memory");
  }
  if (finding.message.empty()) finding.message = "an #error directive was reached";
  if (finding.kind == &compile_error && error.place.file.empty()) {
    finding.help = "the compiler names no line: check the flags from -D and --compile-commands";
  }
  return finding;
}

}  // namespace crosswarp
