// The planner on a device, against a stand-in GPU whose memory the host cannot read.
#include <sys/mman.h>

#include <cstring>
#include <functional>

#include "graph/plan/executable.h"
#include "graph_builder.h"

namespace crosswarp::graph::test::on_device {
namespace {

using plan::ChosenBackend;
using plan::Executable;

/// Work is done only when the host waits, and its memory is readable only then.
class FakeGpu final : public Device {
 public:
  ~FakeGpu() override { munmap(memory_, size); }
  MemoryKind memory_kind() const override { return MemoryKind::cuda; }
  int ordinal() const override { return 0; }
  Outcome<> check_present() const override { return {}; }
  Outcome<void*> allocate(size_t bytes) const override {
    ++allocations;
    return static_cast<void*>(memory_ + std::exchange(used_, used_ + (bytes / 256 + 1) * 256));
  }
  void release(void* /*memory*/) const override {}
  bool can_reach(const void* address) const override {
    return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(memory_) < size;
  }
  Outcome<> copy(void* to, const void* from, size_t bytes, void* /*stream*/) const override {
    queue.emplace_back([=] { std::memcpy(to, from, bytes); });
    return {};
  }
  Outcome<> fill_with_zeros(void* to, size_t bytes, void* /*stream*/) const override {
    queue.emplace_back([=] { std::memset(to, 0, bytes); });
    return {};
  }
  Outcome<> wait(void* /*stream*/) const override {
    mprotect(memory_, size, PROT_READ | PROT_WRITE);
    for (const auto& work : std::exchange(queue, {})) work();
    mprotect(memory_, size, PROT_NONE);
    return {};
  }
  bool is_capturing(void* /*stream*/) const override { return captures; }
  Outcome<> record(void* /*graph*/, const std::function<Outcome<>(void*)>& work) const override {
    return work(nullptr);
  }

  template <class T>
  void* upload(const std::vector<T>& values) const {
    void* address = *allocate(values.size() * sizeof(T));
    EXPECT_TRUE(copy(address, values.data(), values.size() * sizeof(T), nullptr) && wait(nullptr));
    return address;
  }
  std::vector<float> download(const void* address, size_t count) const {
    std::vector<float> values(count);
    EXPECT_TRUE(copy(values.data(), address, count * sizeof(float), nullptr) && wait(nullptr));
    return values;
  }

  mutable std::vector<std::function<void()>> queue;
  mutable int allocations = 0;
  bool captures = false;

 private:
  static constexpr size_t size = 1 << 20;
  char* memory_ =
      static_cast<char*>(mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mutable size_t used_ = 0;
};

/// Takes only ADD, of three elements. The second operand may be passed by value.
class Adder final : public Engine {
 public:
  explicit Adder(const FakeGpu& gpu) : gpu_(gpu) {}
  std::string name() const override { return "adder"; }
  bool handles(Op op) const override { return op == Op::POINTWISE; }
  Outcome<Claim> claim(const Partition& /*partition*/, const Node& node) const override {
    if (node.text("mode") != "ADD") return declined("it only adds");
    return Claim{.nodes = {&node}};
  }
  Outcome<std::unique_ptr<Kernel>> build(const Program& /*program*/, const Claim& claim,
                                         const KnobChoices& /*choices*/) const override {
    return std::unique_ptr<Kernel>(std::make_unique<Sum>(gpu_, *claim.nodes[0]));
  }

 private:
  struct Sum final : Kernel {
    Sum(const FakeGpu& device, const Node& added) : gpu(device), node(added) {}
    std::string describe() const override { return ""; }
    Outcome<> run(const Call& call) const override {
      const Tensor& second = *node.input("IN_1");
      const auto* a = static_cast<const float*>(call[*node.input("IN_0")]);
      const auto* b = static_cast<const float*>(call[second]);
      auto* sum = static_cast<float*>(call[*node.output("OUT_0")]);
      EXPECT_TRUE(gpu.can_reach(a) && gpu.can_reach(sum));
      EXPECT_NE(gpu.can_reach(b), second.is_pass_by_value);
      const std::optional<float> value = second.is_pass_by_value ? std::optional(*b) : std::nullopt;
      gpu.queue.emplace_back([=, stride = node.output("OUT_0")->strides[0]] {
        for (int i = 0; i < 3; ++i) sum[i * stride] = a[i] + (value ? *value : b[i]);
      });
      return {};
    }
    const FakeGpu& gpu;
    const Node& node;
  };
  const FakeGpu& gpu_;
};

struct OnDevice : ::testing::Test {
  /// The uids count the tensors with buffers, in the order given.
  Outcome<std::shared_ptr<const Executable>> build(const std::vector<TensorPtr>& tensors) {
    for (size_t i = 0; i < tensors.size(); ++i) tensors[i]->uid = i + 1;
    EXPECT_TRUE(g.validate());
    return Executable::build(std::make_shared<const Program>(g.ir), backend, {});
  }
  TensorPtr add(const TensorPtr& a, const TensorPtr& b) {
    return g.pointwise(PointwiseMode::ADD, {a, b});
  }
  static std::string failure_of(const Executable& built, const std::vector<Buffer>& buffers) {
    const Outcome<> ran = built.run(buffers, {}, nullptr);
    return ran ? "" : ran.error().message;
  }

  FakeGpu gpu;
  Adder adder{gpu};
  Backend plugin{.engines = {&adder}, .memory = &gpu};
  ChosenBackend backend{.name = "fake", .plugin = &plugin};
  GraphBuilder g;
  TensorPtr x = g.input({3});
  std::vector<float> values{1, 2, 3};
};

#define EXPECT_HAS(text, part) EXPECT_PRED_FORMAT2(::testing::IsSubstring, part, text)

TEST_F(OnDevice, ACallOnTheGpusMemoryOnlyQueuesWorkAndKeepsItsWorkspace) {
  const auto built = *build({x, g.output(add(add(x, g.constant(10)), x))});
  const std::vector<Buffer> buffers{{1, gpu.upload(values)}, {2, gpu.upload(values)}};
  EXPECT_EQ(failure_of(*built, buffers), "");
  const int allocations = gpu.allocations;
  EXPECT_EQ(failure_of(*built, buffers), "");
  EXPECT_EQ(gpu.allocations, allocations);
  EXPECT_EQ(gpu.queue.size(), 4U);
  EXPECT_EQ(gpu.download(buffers[1].data, 3), (std::vector<float>{12, 14, 16}));

  gpu.captures = true;
  EXPECT_EQ(failure_of(*built, buffers), "");
  EXPECT_EQ(gpu.allocations, allocations + 1) << "a replay must not share a stream's workspace";
}

TEST_F(OnDevice, HostArraysThatInterleaveAreCopiedThereAndBack) {
  const auto built = *build({x, g.output(add(x, x), DataType::FLOAT, {3}),
                             g.output(add(x, g.constant(10)), DataType::FLOAT, {3})});
  std::vector<float> results(8, -1);
  const std::vector<Buffer> buffers{{1, values.data()}, {2, results.data()}, {3, &results[1]}};
  EXPECT_EQ(failure_of(*built, buffers), "");
  EXPECT_EQ(results, (std::vector<float>{2, 11, -1, 4, 12, -1, 6, 13}));

  gpu.captures = true;
  EXPECT_HAS(failure_of(*built, buffers), "cannot be captured");
}

TEST_F(OnDevice, AGraphWorksInPlaceWithoutWaiting) {
  const TensorPtr doubled = g.output(add(x, x));
  const auto built = *build({x, doubled, g.output(add(doubled, x))});
  void* shared = gpu.upload(values);
  void* tripled = gpu.upload(values);
  EXPECT_EQ(failure_of(*built, {{1, shared}, {2, shared}, {3, tripled}}), "");
  EXPECT_EQ(gpu.queue.size(), 3U);
  EXPECT_EQ(gpu.download(tripled, 3), (std::vector<float>{3, 6, 9}));
}

TEST_F(OnDevice, ANodeThatNoEngineTakesRunsOnTheHostUnlessTheBackEndIsForced) {
  const TensorPtr y = g.output(add(g.pointwise(PointwiseMode::NEG, {add(x, x)}), x));
  const std::vector<Buffer> buffers{{1, gpu.upload(values)}, {2, gpu.upload(values)}};
  const auto built = *build({x, y});
  EXPECT_EQ(failure_of(*built, buffers), "");
  EXPECT_EQ(gpu.download(buffers[1].data, 3), (std::vector<float>{-1, -2, -3}));

  backend.is_forced = true;
  const auto refused = build({x, y});
  ASSERT_FALSE(refused);
  EXPECT_HAS(refused.error().message, "(adder: it only adds)");
}

TEST_F(OnDevice, RaggedAttentionRunsOnTheHostFromTheGpusMemory) {
  // Two batches of one token, packed with a row between them. With one key, O is V.
  const TensorPtr offsets = g.input({3, 1, 1, 1}, {}, DataType::INT32);
  const TensorPtr lengths = g.input({2, 1, 1, 1}, {}, DataType::INT32);
  const TensorPtr rows = g.input({2, 1, 2, 1});
  const TensorPtr o = g.output(g.add(
      Op::SDPA,
      {{"Q", rows}, {"K", rows}, {"V", rows}, {"SEQ_LEN_Q", lengths}, {"SEQ_LEN_KV", lengths}}, "O",
      {{"padding_mask", true}}));
  rows->ragged_offset = o->ragged_offset = offsets;
  const auto built = *build({offsets, lengths, rows, o});
  const std::vector<Buffer> buffers{{1, gpu.upload<int32_t>({0, 2, 3})},
                                    {2, gpu.upload<int32_t>({1, 1})},
                                    {3, gpu.upload(values)},
                                    {4, gpu.upload<float>({-1, -1, -1, -1})}};
  EXPECT_EQ(failure_of(*built, buffers), "");
  EXPECT_EQ(gpu.download(buffers[3].data, 4), (std::vector<float>{1, -1, 3, -1}));
}

TEST_F(OnDevice, ABufferInTheWrongMemoryIsRefused) {
  const TensorPtr y = g.output(add(x, x));
  const Buffer result{2, values.data()};
  const Buffer on_second_gpu{.uid = 1, .data = gpu.upload(values), .place = Place::gpu, .gpu = 1};
  EXPECT_HAS(failure_of(**build({x, y}), {on_second_gpu, result}), "is on GPU 1");

  backend = {.name = "reference", .fallback_reason = "there is no cuDNN", .is_beside_gpu = true};
  for (const Buffer& buffer : {on_second_gpu, Buffer{1, on_second_gpu.data}}) {
    EXPECT_HAS(failure_of(**build({x, y}), {buffer, result}),
               "not in host memory, and the graph runs on the CPU, as there is no cuDNN");
  }
}

#undef EXPECT_HAS

}  // namespace
}  // namespace crosswarp::graph::test::on_device
