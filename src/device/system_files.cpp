#include "device/system_files.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>

#include "base/files.h"
#include "base/text.h"

namespace crosswarp {
namespace {

/// The kernel's files fit in a page; libdrm's list of names has some 30 KiB.
constexpr size_t longest_system_file_bytes = size_t{1} << 20;

std::string group_called(gid_t id) {
  std::array<char, 16384> buffer;
  group entry{};
  group* found = nullptr;
  getgrgid_r(id, &entry, buffer.data(), buffer.size(), &found);
  return found != nullptr ? found->gr_name : std::to_string(id);
}

}  // namespace

std::vector<std::string_view> SystemText::whole_lines() const {
  std::string_view rest = std::string_view(text).substr(0, text.rfind('\n') + 1);
  if (rest.starts_with("\xEF\xBB\xBF")) rest.remove_prefix(3);
  std::vector<std::string_view> lines;
  while (!rest.empty()) lines.push_back(trim(take_until(rest, '\n')));
  return lines;
}

bool SystemFiles::exists(std::string_view path) const {
  return access(located(path).c_str(), F_OK) == 0;
}

// Unlike read_file, this keeps errno, and does not believe the size that such files claim.
SystemText SystemFiles::read(std::string_view path) const {
  const Descriptor file(open(located(path).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) return {"", errno};
  SystemText result;
  std::array<char, 4096> buffer;
  while (result.text.size() <= longest_system_file_bytes) {
    const ssize_t count = ::read(file.get(), buffer.data(), buffer.size());
    if (count == 0) return result;
    if (count < 0 && errno != EINTR) return {"", errno};
    if (count > 0) result.text.append(buffer.data(), count);
  }
  return {"", EFBIG};
}

std::optional<uint64_t> SystemFiles::number(std::string_view path) const {
  const SystemText file = read(path);
  const std::vector<std::string_view> lines = file.whole_lines();
  if (lines.empty()) return std::nullopt;
  return lines[0].starts_with("0x") ? parse_unsigned(lines[0].substr(2), 16)
                                    : parse_unsigned(lines[0]);
}

std::vector<std::string> SystemFiles::list(std::string_view folder) const {
  std::vector<std::string> names;
  std::error_code failure;
  for (fs::directory_iterator entry(located(folder), failure), end; !failure && entry != end;
       entry.increment(failure)) {
    names.push_back(entry->path().filename());
  }
  std::ranges::sort(names);
  return names;
}

std::vector<unsigned> SystemFiles::numbered(std::string_view folder,
                                            std::string_view prefix) const {
  std::vector<unsigned> numbers;
  for (const std::string& name : list(folder)) {
    if (!name.starts_with(prefix)) continue;
    const std::optional<uint64_t> number = parse_unsigned(name.substr(prefix.size()));
    if (number && *number <= UINT_MAX) numbers.push_back(static_cast<unsigned>(*number));
  }
  std::ranges::sort(numbers);
  return numbers;
}

std::string SystemFiles::link_name(std::string_view path) const {
  std::error_code not_a_link;
  return fs::read_symlink(located(path), not_a_link).filename();
}

DeviceNode SystemFiles::device_node(const std::string& path) const {
  const std::string here = located(path);
  struct stat status{};
  if (stat(here.c_str(), &status) != 0)
    return {path, errno == EACCES ? NodeAccess::denied : NodeAccess::missing, ""};
  // Opening a node would wake its GPU. A read-only mount does not keep anyone from a device.
  const bool is_open = access(here.c_str(), R_OK | W_OK) == 0 || errno == EROFS;
  return {path, is_open ? NodeAccess::granted : NodeAccess::denied, group_called(status.st_gid)};
}

}  // namespace crosswarp
