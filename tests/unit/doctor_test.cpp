// Faults that this machine cannot be made to show from outside: another glibc, another user.
#include <gtest/gtest.h>

#include "base/process.h"
#include "doctor/checks.h"

namespace crosswarp::doctor {
namespace {

std::vector<Diagnosis> findings_on(const Host& host, const fs::path& file = {}) {
  loader::FileCache files;
  Exam exam(files, host, {}, file);
  exam.is_of_machine = file.empty();
  for (const auto check : checks) check(exam);
  return exam.findings;
}

TEST(Doctor, an_executable_stack_fails_from_glibc_2_41_on) {
  const Result<TemporaryFolder> folder = TemporaryFolder::create();
  ASSERT_TRUE(folder);
  for (const std::string flag : {"execstack", "noexecstack"}) {
    const fs::path library = folder->path() / ("lib" + flag + ".so");
    ASSERT_TRUE(
        run_successfully({{"gcc", "-shared", "-xc", "/dev/null", "-z", flag, "-o", library}}, ""));
    for (const unsigned minor : {40, 41}) {
      Host host{.system = loader::System::current()};
      host.system.glibc_minor = minor;
      const std::vector<Diagnosis> findings = findings_on(host, library);
      ASSERT_EQ(findings.size(), flag == "execstack" && minor == 41 ? 1 : 0);
      if (findings.empty()) continue;
      EXPECT_EQ(findings[0].id, "executable-stack");
      EXPECT_EQ(findings[0].fix, "patchelf --clear-execstack " + library.string());
    }
  }
}

TEST(Doctor, a_denied_device_asks_for_its_group) {
  Host host{.system = loader::System::current()};
  host.machine.gpus = {{.vendor = Vendor::amd, .unusable = "there is no permission"}};
  host.machine.device_nodes = {{"/dev/kfd", NodeAccess::denied, "render"}};
  const std::vector<Diagnosis> findings = findings_on(host);
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0].id, "device-inaccessible");
  EXPECT_EQ(findings[0].severity, Severity::error);
  EXPECT_EQ(findings[0].fix, "sudo usermod -aG render \"$USER\"");
}

}  // namespace
}  // namespace crosswarp::doctor
