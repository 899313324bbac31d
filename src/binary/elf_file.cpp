// libelf reads the headers and the dynamic entries, of either width and byte order. The tables
// that those point to are kept as checked views of the mapping.
#include "binary/elf_file.h"

#include <fmt/core.h>
#include <gelf.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <map>

#include "binary/elf_versions.h"

namespace crosswarp::binary {

struct ElfFile::Image {
  struct Section {
    std::string_view name;
    Extent extent;
  };

  Image() = default;
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;
  ~Image() {
    if (mapping != nullptr) munmap(mapping, bytes.size());
  }

  void* mapping = nullptr;
  std::string_view bytes;
  std::vector<Section> sections;
  std::unique_ptr<SymbolTable> symbols;
};

class ElfFile::Reader {
 public:
  explicit Reader(ElfFile& file) : file_(file), bytes_(file.image_->bytes) {}

  Result<> read() {
    const std::optional<Machine> found = Machine::of_header(bytes_);
    if (!found || bytes_.size() < (found->is_64_bit ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr))) {
      return not_elf();
    }
    file_.machine = *found;
    if (const Result<> done = read_header(); !done) return done;
    if (const Result<> done = read_segments(); !done) return done;
    DynamicTables tables{.is_64_bit = found->is_64_bit, .machine = found->number};
    if (const Result<> done = read_dynamic_entries(tables); !done) return done;
    if (found->is_little_endian) {
      if (const Result<> done = read_tables(tables); !done) return done;
    }
    file_.image_->symbols = std::make_unique<SymbolTable>(std::move(tables));
    read_sections();
    classify();
    return {};
  }

 private:
  static constexpr size_t most_needed = 2048;
  static constexpr ptrdiff_t most_path_entries = 2048;
  static constexpr uint64_t most_dynamic_bytes = 1 << 20;
  static constexpr uint64_t most_sections = 1 << 18;
  static constexpr uint64_t smallest_page_bytes = 4096;

  Error broken(std::string_view how) const {
    return {fmt::format("{} {}", file_.path, how), "reinstall it, or copy it again"};
  }

  Error damaged(std::string_view what) const { return broken(fmt::format("is damaged: {}", what)); }

  Error cut_short(uint64_t wanted_bytes) const {
    return broken(fmt::format("is cut short: it has {} bytes, and its headers describe at least {}",
                              bytes_.size(), wanted_bytes));
  }

  Error not_elf() const {
    if (bytes_.empty()) return broken("is empty");
    if (bytes_.starts_with(ELFMAG)) {
      return bytes_.size() < sizeof(Elf64_Ehdr) ? cut_short(sizeof(Elf64_Ehdr))
                                                : damaged("its ELF header is invalid");
    }
    const std::string_view start = bytes_.substr(0, 512);
    const auto is = [&](std::string_view what, std::string_view help) {
      return Error{fmt::format("{} is not an ELF file: it is {}", file_.path, what),
                   std::string(help)};
    };
    if (start.starts_with("version https://git-lfs")) {
      return is("a Git LFS pointer", "fetch its content with `git lfs pull`");
    }
    if (start.starts_with("MZ")) return is("a Windows binary", "use the build for Linux");
    if (start.starts_with("\xcf\xfa\xed\xfe"))
      return is("a macOS binary", "use the build for Linux");
    if (start.starts_with("!<arch>\n")) return is("a static archive", "unpack it with `ar x`");
    if (start.starts_with("PK\3\4")) return is("a zip archive or a wheel", "unpack it");
    if (start.starts_with("#!")) return is("a script", "name the program that it runs");
    if (start.starts_with("/* GNU ld script") || start.starts_with("INPUT")) {
      return is("a linker script", "use the library that it names");
    }
    return broken("is not an ELF file");
  }

  /// libelf allocates for every section at once, so a huge count is refused before it sees it.
  bool has_too_many_sections() const {
    const auto count_of = [&]<class Header, class Section>(Header, Section) -> uint64_t {
      const auto header = value_at<Header>(bytes_, 0);
      if (header.e_shnum != 0 || header.e_shoff == 0) return 0;
      if (!file_.machine.is_little_endian) return UINT64_MAX;
      return value_at<Section>(bytes_, header.e_shoff).sh_size;
    };
    return (file_.machine.is_64_bit ? count_of(Elf64_Ehdr{}, Elf64_Shdr{})
                                    : count_of(Elf32_Ehdr{}, Elf32_Shdr{})) > most_sections;
  }

  Result<> read_header() {
    if (has_too_many_sections()) {
      return broken(fmt::format("has more than {} sections", most_sections));
    }
    [[maybe_unused]] static const unsigned library_version = elf_version(EV_CURRENT);
    // libelf does not write to an image that is only read.
    elf_.reset(elf_memory(const_cast<char*>(bytes_.data()), bytes_.size()));
    if (!elf_ || gelf_getehdr(elf_.get(), &header_) == nullptr) {
      return damaged("its ELF header is invalid");
    }
    file_.processor_flags = header_.e_flags;
    file_.abi_version = header_.e_ident[EI_ABIVERSION];
    return {};
  }

  Result<> read_segments() {
    const size_t entry_bytes = gelf_fsize(elf_.get(), ELF_T_PHDR, 1, EV_CURRENT);
    const Extent table{header_.e_phoff, header_.e_phnum * entry_bytes};
    if (header_.e_phnum == 0) return {};
    if (header_.e_phentsize != entry_bytes) return damaged("its program headers have a wrong size");
    if (!table.fits(bytes_.size())) return cut_short(std::max(table.offset, table.end()));
    file_.wants_executable_stack = header_.e_machine == EM_X86_64 || header_.e_machine == EM_386;
    for (int i = 0; i < header_.e_phnum; ++i) {
      GElf_Phdr segment;
      if (gelf_getphdr(elf_.get(), i, &segment) == nullptr) {
        return damaged("its program headers cannot be read");
      }
      const Extent extent{segment.p_offset, segment.p_filesz};
      if (segment.p_type == PT_LOAD) {
        if (extent.size_bytes > 0 && !extent.fits(bytes_.size())) {
          return cut_short(std::max({extent.offset, extent.size_bytes, extent.end()}));
        }
        loads_.push_back(segment);
      } else if (segment.p_type == PT_DYNAMIC && segment.p_filesz > 0) {
        dynamic_ = segment;
        file_.is_dynamic = true;
      } else if (segment.p_type == PT_INTERP) {
        file_.interpreter = string_at(part_of(bytes_, extent), 0).value_or("");
      } else if (segment.p_type == PT_GNU_STACK) {
        file_.wants_executable_stack = (segment.p_flags & PF_X) != 0;
      }
    }
    return {};
  }

  /// From an address to the end of its segment; empty if the file has no bytes for it.
  std::string_view at_address(uint64_t address) const {
    for (auto segment = loads_.rbegin(); segment != loads_.rend(); ++segment) {
      const uint64_t within = address - segment->p_vaddr;
      if (address >= segment->p_vaddr && within < segment->p_filesz) {
        return bytes_.substr(segment->p_offset + within, segment->p_filesz - within);
      }
    }
    return {};
  }

  bool has(int64_t tag) const { return entries_.contains(tag); }
  uint64_t value(int64_t tag) const { return has(tag) ? entries_.at(tag) : 0; }
  std::string_view table(int64_t tag) const { return has(tag) ? at_address(value(tag)) : ""; }

  Result<> read_dynamic_entries(DynamicTables& tables) {
    if (!file_.is_dynamic) return {};
    const std::string_view entries = at_address(dynamic_.p_vaddr).substr(0, most_dynamic_bytes);
    const size_t entry_bytes = gelf_fsize(elf_.get(), ELF_T_DYN, 1, EV_CURRENT);
    const size_t count = std::min(entries.size(), dynamic_.p_filesz) / entry_bytes;
    Elf_Data* data = count == 0 ? nullptr
                                : elf_getdata_rawchunk(elf_.get(), entries.data() - bytes_.data(),
                                                       count * entry_bytes, ELF_T_DYN);
    if (data == nullptr) return damaged("its dynamic section lies outside it");
    std::vector<uint64_t> needed_at;
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(data, i, &entry) != nullptr && entry.d_tag != DT_NULL; ++i) {
      if (entry.d_tag == DT_NEEDED) needed_at.push_back(entry.d_un.d_val);
      entries_[entry.d_tag] = entry.d_un.d_val;
    }
    if (!has(DT_STRTAB)) return damaged("its dynamic section has no string table");
    if (needed_at.size() > most_needed) {
      return broken(fmt::format("needs more than {} libraries", most_needed));
    }
    tables.strings = table(DT_STRTAB);
    bool is_whole = true;
    const auto text = [&](uint64_t offset) {
      const std::optional<std::string_view> found = string_at(tables.strings, offset);
      is_whole = is_whole && found.has_value();
      return found.value_or("");
    };
    for (const uint64_t offset : needed_at) file_.needed.push_back(text(offset));
    if (has(DT_SONAME)) file_.soname = text(value(DT_SONAME));
    if (has(DT_RUNPATH)) {
      file_.runpath = text(value(DT_RUNPATH));
    } else if (has(DT_RPATH)) {
      file_.rpath = text(value(DT_RPATH));
    }
    if (!is_whole) return damaged("a name in its dynamic section lies outside it");
    if (std::ranges::count(file_.runpath.value_or(file_.rpath.value_or("")), ':') >=
        most_path_entries) {
      return broken(fmt::format("has a search path of more than {} folders", most_path_entries));
    }
    file_.binds_now = has(DT_BIND_NOW) || (value(DT_FLAGS) & DF_BIND_NOW) != 0 ||
                      (value(DT_FLAGS_1) & DF_1_NOW) != 0;
    file_.skips_default_folders = (value(DT_FLAGS_1) & DF_1_NODEFLIB) != 0;
    file_.refuses_dlopen = (value(DT_FLAGS_1) & DF_1_NOOPEN) != 0;
    return {};
  }

  Result<> read_tables(DynamicTables& tables) {
    for (const int64_t tag : {DT_SYMTAB, DT_GNU_HASH, DT_VERSYM}) {
      if (has(tag) && table(tag).empty()) return damaged("its symbol tables lie outside it");
    }
    tables.symbols = table(DT_SYMTAB);
    tables.gnu_hash = table(DT_GNU_HASH);
    tables.sysv_hash = table(DT_HASH);
    tables.symbol_versions = table(DT_VERSYM);
    if ((has(DT_VERNEED) && !read_needed_versions(table(DT_VERNEED), file_, tables)) ||
        (has(DT_VERDEF) && !read_defined_versions(table(DT_VERDEF), file_, tables))) {
      return damaged("its symbol versions cannot be read");
    }
    // The relative relocations, which come first, are most of them and name no symbol.
    const auto add = [&](int64_t tag, int64_t size_tag, Elf_Type form, uint64_t relative_count) {
      if (!has(tag)) return true;
      const size_t entry_bytes = gelf_fsize(elf_.get(), form, 1, EV_CURRENT);
      const std::string_view all = table(tag).substr(0, value(size_tag));
      const uint64_t skipped = std::min(relative_count, all.size() / entry_bytes) * entry_bytes;
      tables.relocations.push_back({all.substr(skipped), entry_bytes, tag == DT_JMPREL});
      return all.size() == value(size_tag);
    };
    if (!add(DT_RELA, DT_RELASZ, ELF_T_RELA, value(DT_RELACOUNT)) ||
        !add(DT_REL, DT_RELSZ, ELF_T_REL, value(DT_RELCOUNT)) ||
        !add(DT_JMPREL, DT_PLTRELSZ, value(DT_PLTREL) == DT_REL ? ELF_T_REL : ELF_T_RELA, 0)) {
      return damaged("its relocations lie outside it");
    }
    return {};
  }

  /// The loader never looks at sections, so damage to them is no error.
  void read_sections() {
    size_t names_index = 0;
    GElf_Shdr header;
    if (elf_getshdrstrndx(elf_.get(), &names_index) != 0 ||
        gelf_getshdr(elf_getscn(elf_.get(), names_index), &header) == nullptr) {
      return;
    }
    const std::string_view names = part_of(bytes_, {header.sh_offset, header.sh_size});
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_.get(), section)) != nullptr;) {
      if (gelf_getshdr(section, &header) == nullptr || header.sh_type == SHT_NOBITS) continue;
      if (const std::optional<std::string_view> name = string_at(names, header.sh_name)) {
        file_.image_->sections.push_back({*name, {header.sh_offset, header.sh_size}});
      }
    }
  }

  void classify() {
    const bool is_marked_program = header_.e_type == ET_EXEC || (value(DT_FLAGS_1) & DF_1_PIE) != 0;
    // Linkers from before DF_1_PIE leave only these signs.
    if (is_marked_program || (has(DT_DEBUG) && !file_.interpreter.empty())) {
      file_.type = ElfType::executable;
    } else if (header_.e_type == ET_DYN) {
      file_.type = ElfType::library;
    } else if (header_.e_type == ET_REL) {
      file_.type = ElfType::object;
    }
    const unsigned system = header_.e_ident[EI_OSABI];
    if (is_marked_program) {
      file_.refusal = "it is a program";
    } else if (header_.e_type != ET_DYN) {
      file_.refusal = "it is not a shared library";
    } else if (system != ELFOSABI_SYSV && system != ELFOSABI_GNU) {
      file_.refusal = "it is for another operating system";
    } else if (!file_.is_dynamic) {
      file_.refusal = "it has no dynamic section";
    } else if (std::ranges::any_of(loads_, [](const GElf_Phdr& segment) {
                 return (segment.p_vaddr - segment.p_offset) % smallest_page_bytes != 0;
               })) {
      file_.refusal = "a segment is not page-aligned";
    }
  }

  ElfFile& file_;
  std::string_view bytes_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
  GElf_Ehdr header_{};
  GElf_Phdr dynamic_{};
  std::vector<GElf_Phdr> loads_;
  std::map<int64_t, uint64_t> entries_;
};

ElfFile::ElfFile() : image_(std::make_unique<Image>()) {}

ElfFile::~ElfFile() = default;

Result<std::shared_ptr<const ElfFile>> ElfFile::open(const std::string& path) {
  const Result<Input> input = Input::open(path);
  if (!input) return input.error();
  const std::shared_ptr<ElfFile> file(new ElfFile);
  file->path = path;
  file->id = input->id();
  file->size_bytes = input->size_bytes();
  if (file->size_bytes > 0) {
    void* mapping = mmap(nullptr, file->size_bytes, PROT_READ, MAP_PRIVATE, input->descriptor(), 0);
    if (mapping == MAP_FAILED) return file_error("map", path, errno);
    file->image_->mapping = mapping;
    file->image_->bytes = {static_cast<const char*>(mapping), file->size_bytes};
  }
  if (const Result<> done = Reader(*file).read(); !done) return done.error();
  return {file};
}

Result<std::shared_ptr<const ElfFile>> ElfFile::of_bytes(std::string_view bytes, std::string name) {
  const std::shared_ptr<ElfFile> file(new ElfFile);
  file->path = std::move(name);
  file->size_bytes = bytes.size();
  file->image_->bytes = bytes;
  if (const Result<> done = Reader(*file).read(); !done) return done.error();
  return {file};
}

const SymbolTable& ElfFile::symbols() const { return *image_->symbols; }

bool ElfFile::has_sections() const { return !image_->sections.empty(); }

std::vector<Extent> ElfFile::sections(std::string_view name) const {
  std::vector<Extent> found;
  for (const Image::Section& section : image_->sections) {
    if (section.name == name) found.push_back(section.extent);
  }
  return found;
}

Result<Input> ElfFile::input() const {
  if (image_->mapping == nullptr) return Input::of_bytes(image_->bytes, path);
  Result<Input> again = Input::open(path);
  if (again && again->id() != id) {
    return Error{fmt::format("{} was replaced while it was being read", path), "try again"};
  }
  return again;
}

}  // namespace crosswarp::binary
