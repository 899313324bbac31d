// The toolkit has nvcc, headers, and for each library a linker script that names its twin. Its
// folder is named after all that it depends on, so it never changes once it is there.
#include "env/cuda_side.h"

#include <fmt/core.h>

#include "base/hash.h"
#include "base/process.h"
#include "base/resources.h"
#include "base/text.h"
#include "emulate/build_cache.h"
#include "env/cuda_headers.h"
#include "env/host_compilers.h"
#include "port/branches.h"
#include "port/cudnn/headers.h"
#include "toolchain/cuda_libraries.h"
#include "toolchain/own_libraries.h"
#include "toolchain/toolchain.h"
#include "toolchain/words.h"

namespace crosswarp {
namespace {

constexpr std::string_view toolkits_name = "cuda-toolkits-1";
constexpr std::string_view redirect_library = "libcrosswarp_redirect.so";

using ToolkitFiles = std::map<std::string, std::string>;

/// An empty script links nothing, so a program builds unless it calls the library.
std::string linker_script(const CudaLibrary& library, const RocmSide& rocm) {
  if (const Result<fs::path> graph = library.is_cudnn() ? find_graph_library() : Error{})
    return fmt::format("INPUT(AS_NEEDED(\"{}\"))\n", graph->native());
  const fs::path twin = rocm.root / "lib" / fmt::format("lib{}.so", library.amd);
  std::error_code ignored;
  if (library.amd.empty() || !fs::exists(twin, ignored)) return "/* Nothing to link. */\n";
  return fmt::format("INPUT(\"{}\")\n", twin.native());
}

void add_libraries(const RocmSide& rocm, ToolkitFiles& files) {
  for (const CudaLibrary& library : cuda_libraries()) {
    if (!library.is_in_toolkit && !library.has_twin()) continue;
    const std::string script = linker_script(library, rocm);
    for (const std::string_view name : library.names) {
      // Those two are only CMake's names.
      if (name.ends_with('*') || is_one_of(name, {"toolkit", "cuda_driver"})) continue;
      for (const char* ending : {".so", ".a", "_static.a"}) {
        files[fmt::format("lib64/lib{}{}", name, ending)] = script;
      }
    }
  }
}

/// Builds look for cuDNN inside the toolkit, and in a folder of its own.
void add_cudnn(ToolkitFiles& files) {
  for (auto& [path, text] : stand_in_cudnn()) {
    if (const auto with_names = files.find(path); with_names != files.end())
      text = with_names->second.insert(0, text.substr(0, text.rfind("#include")));
    files["cudnn/" + path] = std::move(text);
  }
}

void add_cudnn_links(std::map<std::string, fs::path>& links) {
  const Result<fs::path> graph = find_graph_library();
  if (!graph) return;
  for (const std::string_view name : find_cuda_library("cudnn")->names)
    links.emplace(fmt::format("cudnn/lib/lib{}.so", name), *graph);
  // CMake puts this folder on a program's run path, where the loader looks for the soname.
  for (fs::path name = real_path(*graph).filename(); name.has_extension(); name = name.stem())
    links.emplace("cudnn/lib" / name, *graph);
}

ToolkitFiles toolkit_files(const CudaSide& side) {
  ToolkitFiles files;
  for (auto& [path, text] : cuda_headers()) files["include/" + path] = std::move(text);
  add_libraries(side.rocm, files);
  add_cudnn(files);
  files["bin/nvcc"] = side.script_for({"nvcc"});
  files["version.txt"] = fmt::format("CUDA Version {}.0\n", cuda_release());
  files["version.json"] = fmt::format(
      "{{\"cuda\": {{\"name\": \"crosswarp\", \"version\": \"{}.0\"}}}}\n", cuda_release());
  files["nvvm/libdevice/README"] = "CMake looks for this folder.\n";
  files["libexec/redirect.c"] = resource("runtime/toolkit/cuda/redirect.c");
  return files;
}

/// By the path of the link. With AMD's headers among them, one -I serves a host compiler.
std::map<std::string, fs::path> toolkit_links(const CudaSide& side, const Toolchain& toolchain) {
  std::map<std::string, fs::path> links{{"lib", "lib64"},
                                        {"lib64/stubs", "."},
                                        {"targets/x86_64-linux/include", "../../include"},
                                        {"targets/x86_64-linux/lib", "../../lib64"}};
  add_cudnn_links(links);
  // Where CUDA 13 keeps them.
  for (const std::string folder : {"cub", "cuda", "nv"}) {
    links.emplace("include/cccl/" + folder, "../" + folder);
  }
  std::error_code ignored;
  for (const fs::path& entry : fs::directory_iterator(side.rocm.root / "include", ignored)) {
    links.try_emplace("include" / entry.filename(), entry);
  }
  // The compiler may be a script, so it is asked where LLVM is: in lib/clang/VERSION.
  const Result<std::string> own =
      run_successfully({{toolchain.compiler, "-w", "-print-resource-dir"}}, "");
  if (own)
    links.emplace("lib64/llvm/libomp.so", real_path(fs::path(trim(*own)) / "../../libomp.so"));
  return links;
}

Result<> build_redirection(const fs::path& folder, const Toolchain& toolchain) {
  const Result<std::string> built =
      run_successfully({{toolchain.compiler, "-w", "-O1", "-shared", "-fPIC", "-U_FORTIFY_SOURCE",
                         "-fno-delete-null-pointer-checks", "-Wl,--as-needed",
                         fmt::format("-DCROSSWARP_TOOLKITS=\"{}\"", toolkits_name), "-x", "c",
                         "redirect.c", "-ldl", "-o", std::string(redirect_library)},
                        folder},
                       "install the C library's development files, such as libc6-dev");
  return built ? Result<>() : built.error();
}

Result<> fill_toolkit(const fs::path& folder, const CudaSide& side) {
  const Result<Toolchain> toolchain = find_toolchain();
  if (!toolchain) return toolchain.error();
  for (const auto& [name, text] : toolkit_files(side)) {
    const fs::path path = folder / name;
    Result<> done = make_folders(path.parent_path());
    if (done)
      done = write_file(path, text, name.starts_with("bin/") ? 0755 : 0644, Placement::direct);
    if (!done) return done;
  }
  for (const auto& [name, target] : toolkit_links(side, *toolchain)) {
    const fs::path path = folder / name;
    std::error_code ignored;
    Result<> done = make_folders(path.parent_path());
    if (done && !fs::exists(path, ignored)) done = write_symlink(path, target);
    if (!done) return done;
  }
  return build_redirection(folder / "libexec", *toolchain);
}

Result<> make_toolkit(const CudaSide& side) {
  if (Result<> made = make_folders(toolkits_folder()); !made) return made;
  const Result<TemporaryFolder> scratch = TemporaryFolder::create(toolkits_folder());
  if (!scratch) return scratch.error();
  if (Result<> filled = fill_toolkit(scratch->path() / "toolkit", side); !filled) return filled;
  std::error_code error;
  fs::rename(scratch->path() / "toolkit", side.root, error);
  // Another process may have been quicker.
  if (!error || !find_program(side.nvcc()).empty()) return {};
  return file_error("make", side.root.native(), error.value());
}

void add_word(Variables& variables, const char* name, std::string_view word, char separator) {
  const std::string old = environment_variable(name);
  if (contains(old, word)) return;
  variables.set(name,
                old.empty() ? std::string(word) : fmt::format("{}{}{}", old, separator, word));
}

void point_at_cudnn(const fs::path& root, Variables& variables) {
  variables.prepend("CMAKE_PREFIX_PATH", root);
  // No build needs these, but one that is set must not lead to NVIDIA's.
  const auto change = [&](std::initializer_list<const char*> names, const fs::path& folder) {
    for (const char* name : names) {
      if (!environment_variable(name).empty()) variables.set(name, folder);
    }
  };
  change({"CUDNN_DIR", "CUDNN_HOME", "CUDNN_PATH", "CUDNN_ROOT", "CUDNN_ROOT_DIR"}, root);
  change({"CUDNN_INCLUDE_DIR", "CUDNN_INCLUDE_PATH"}, root / "include");
  change({"CUDNN_LIB_DIR", "CUDNN_LIBRARY_PATH"}, root / "lib");
}

}  // namespace

std::string cuda_release() {
  const int64_t version = AssumedCuda().version;
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

fs::path toolkits_folder() { return real_path(cache_folder()) / toolkits_name; }

std::string CudaSide::script_for(const std::vector<std::string>& arguments) const {
  std::string script = "#!/bin/sh\n";
  std::map<std::string, std::string> variables = rocm.variables.changed();
  variables["CROSSWARP_CACHE_DIR"] = real_path(cache_folder());
  for (const auto& [name, value] : variables) {
    if (name.starts_with("CROSSWARP_"))
      script += fmt::format("export {}={}\n", name, quote_word(value));
  }
  script += "exec " + quote_word(own_program().native());
  for (const std::string& argument : arguments) script += " " + quote_word(argument);
  return script + " \"$@\"\n";
}

void CudaSide::preload_redirection(Variables& variables) const {
  const fs::path folder = root / "libexec";
  // The loader splits $LD_PRELOAD at blanks too, but not its search path.
  const bool has_blank = contains(folder.native(), " ");
  if (has_blank) variables.append("LD_LIBRARY_PATH", folder);
  if (!contains(environment_variable("LD_PRELOAD"), redirect_library)) {
    variables.append("LD_PRELOAD",
                     has_blank ? fs::path(redirect_library) : folder / redirect_library);
  }
  // AddressSanitizer otherwise refuses to start behind any preloaded library.
  add_word(variables, "ASAN_OPTIONS", "verify_asan_link_order=0", ':');
}

Result<CudaSide> cuda_side(const BuildTargets& targets) {
  Result<RocmSide> rocm = rocm_side(targets);
  if (!rocm) return rocm.error();
  CudaSide side{{}, targets, std::move(*rocm)};
  uint64_t key = file_identity(side.rocm.hipcc, hash_bytes(side.script_for({})));
  if (const Result<fs::path> graph = find_graph_library()) key = hash_bytes(graph->native(), key);
  side.root = toolkits_folder() / to_hex(file_identity(own_program(), key));
  if (!find_program(side.nvcc()).empty()) return side;
  if (const Result<> made = make_toolkit(side); !made) return made.error();
  return side;
}

Result<Variables> build_variables(const BuildTargets& targets, Redirection redirection) {
  const Result<CudaSide> side = cuda_side(targets);
  if (!side) return side.error();
  const Result<HostCompilers> compilers = wrap_host_compilers(*side);
  if (!compilers) return compilers.error();

  Variables variables = side->rocm.variables;
  variables.prepend("PATH", side->root / "bin");
  variables.prepend("PATH", compilers->by_name);
  variables.prepend("LIBRARY_PATH", side->library_folder());
  variables.prepend("CMAKE_LIBRARY_PATH", side->library_folder());
  for (const char* name : {"CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CUDA_DIR", "CUDA_INSTALL_PATH",
                           "CUDA_BIN_PATH", "CUDA_TOOLKIT_ROOT_DIR"}) {
    variables.set(name, side->root);
  }
  variables.set("CUDACXX", side->nvcc());
  // Builds need neither, and CMake warns of the second.
  if (!environment_variable("NVCC").empty()) variables.set("NVCC", side->nvcc());
  if (!environment_variable("CUDAToolkit_ROOT").empty())
    variables.set("CUDAToolkit_ROOT", side->root);
  point_at_cudnn(side->root / "cudnn", variables);
  add_word(variables, "NVCC_APPEND_FLAGS", nvidia_stopper, ' ');
  // ccache must not mistake what a compiler makes here for what it makes elsewhere.
  variables.append("CCACHE_EXTRAFILES", side->nvcc());

  const bool redirects = redirection == Redirection::on;
  variables.set(redirect_cuda_variable, redirects ? side->root : "");
  variables.set(redirect_programs_variable, redirects ? compilers->by_path : "");
  if (redirects) side->preload_redirection(variables);
  return variables;
}

}  // namespace crosswarp
