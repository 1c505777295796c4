// Real footage on the GPU, against the CPU.
#include "tests/pipelines/shell.hpp"

namespace beltvision::test {
namespace {

// A set is prepared and run on the CPU once.
class Footage {
 public:
  Footage(const std::string& folder, const std::string& preparation, const std::string& arguments)
      : run_(fmt::format("S='{}'; beltvision run {}", path_of(folder).string(), arguments)) {
    shell.run(fmt::format("S='{}'; {}", path_of(folder).string(), preparation));
    EXPECT_FALSE(contains(shell.run(run_ + " --backend cpu -o cpu.jsonl"), "decoding too"));
  }

  static std::filesystem::path path_of(const std::string& folder) {
    return shared_folder() / "data" / folder;
  }

  void expect_the_same_on_the_gpu(const char* in_summary = "back end  CUDA") const {
    EXPECT_TRUE(contains(shell.run(run_ + " --backend cuda -o gpu.jsonl"), in_summary));
    expect_as_on_cpu("gpu.jsonl");
  }

  void expect_as_on_cpu(const std::string& name) const {
    const Finished difference = shell.attempt("diff cpu.jsonl " + name);
    EXPECT_EQ(difference.code, 0) << difference.out.substr(0, 300);
  }

  Shell shell;

 private:
  std::string run_;
};

const Footage& day_and_night() {
  static const Footage kSet(
      "belt-day-night",
      "beltvision calibrate \"$S/images\" --corners 167,54,765,54,742,486,177,486 -o line.toml",
      "\"$S/images\" --config line.toml");
  return kSet;
}

const Footage& boards() {
  static const Footage kSet("boards", "beltvision train \"$S/teach\" -o items.model",
                            "\"$S/check/images\" --model items.model");
  return kSet;
}

const Footage& chocolates() {
  static const Footage kSet(
      "chocolates",
      "set -e; ln -s \"$S/video2.mp4\" .; mkdir teach; cp \"$S/labels/frame000.txt\" teach/first.txt; "
      "gst-launch-1.0 filesrc location=video2.mp4 ! qtdemux ! h264parse ! openh264dec ! videoconvert ! "
      "pngenc snapshot=true ! filesink location=teach/first.png; "
      "beltvision calibrate video2.mp4 --corners 132,60,1193,60,1838,700,-655,700 --length-ratio 0.6 -o "
      "line.toml; "
      "beltvision train teach --config line.toml -o items.model",
      "video2.mp4 --config line.toml --model items.model");
  return kSet;
}

TEST(RealFootageOnGpu, StillsGiveTheCpusBytes) {
  NEEDS_GPU();
  NEEDS_FILE(Footage::path_of("belt-day-night"));
  NEEDS_FILE(Footage::path_of("boards"));
  day_and_night().expect_the_same_on_the_gpu();
  boards().expect_the_same_on_the_gpu();
}

TEST(RealFootageOnGpu, VideoThroughNvdecGivesTheCpusBytes) {
  NEEDS_GPU();
  NEEDS_GPU_FEATURE(Shell().attempt("gst-inspect-1.0 --exists nvh264dec").code == 0,
                    "GStreamer's nvh264dec is absent");
  NEEDS_FILE(Footage::path_of("chocolates"));
  chocolates().expect_the_same_on_the_gpu("decoding too");
  chocolates().shell.run(
      "gst-launch-1.0 filesrc location=video2.mp4 ! qtdemux ! h264parse ! nvh264dec ! "
      "'video/x-raw(memory:CUDAMemory)' ! "
      "beltvision backend=cuda config=line.toml model=items.model location=nvdec.jsonl ! fakesink");
  chocolates().expect_as_on_cpu("nvdec.jsonl");
}

}  // namespace
}  // namespace beltvision::test
