// What the interpreter must refuse, each beside its nearest legal neighbour.
#include <fmt/core.h>

#include <string>

#include "tests/cdna/snippet.h"
#include "tests/support/catch.h"

namespace gemmsmith::cdna {
namespace {

using test::holds;

std::string outcome(const Snippet& snippet) {
  try {
    snippet.run();
    return "ran";
  } catch (const Fault& fault) {
    return fault.what();
  }
}

/// `code` has a {} for the part that is `right` or `wrong`.
void check_pair(const std::string& code, const std::string& right, const std::string& wrong,
                const std::string& fault, const std::string& arch = "gfx942") {
  INFO(arch << ": " << code << ", with " << wrong);
  CHECK(outcome({fmt::format(fmt::runtime(code), right), arch, 2}) == "ran");
  CHECK_THAT(outcome({fmt::format(fmt::runtime(code), wrong), arch, 2}), holds(fault));
}

TEST_CASE("what the interpreter does not know is a fault") {
  check_pair("{} v2, v0", "v_mov_b32", "v_screen_partition_4se_b32",
             "unknown opcode\nin wave 0, at 0xc: v_screen");
  check_pair("v_mul_f32 v2, v0, v0 {}", "clamp", "mul:2", "unknown modifier mul");
  check_pair("v_mfma_f32_16x16x4_f32 v[4:7], v2, v3, 0{}", "", " blgp:1", "unknown modifier blgp");
  check_pair("ds_write_b32 v1, v0{}", "", " gds", "unknown modifier gds");
  check_pair("s_mov_b64 s[2:3], {}", "vcc", "src_shared_base", "unknown operand src_shared_base");
}

TEST_CASE("a register may not be used before its wait") {
  const std::string two_loads = "global_load_dword v2, v1, s[0:1]; global_load_dword v3, v1, s[0:1];";
  check_pair(two_loads + "s_waitcnt vmcnt({}); v_mov_b32 v4, v2", "1", "2",
             "v2 is used before its s_waitcnt");
  check_pair(two_loads + "s_waitcnt vmcnt(1); v_mov_b32 {}, 0", "v2", "v3",
             "v3 is used before its s_waitcnt");
  check_pair(two_loads + "{}", "global_load_dword v2, v1, s[0:1]", "ds_read_b32 v2, v1", "v2 is used before");
  check_pair("ds_read_b32 v2, v1; s_waitcnt {}(0); v_mov_b32 v3, v2", "lgkmcnt", "vmcnt",
             "v2 is used before");
  // Scalar loads return in any order.
  check_pair(
      "s_load_dword s2, s[0:1], 0x0; s_load_dword s3, s[0:1], 0x4; s_waitcnt lgkmcnt({}); s_mov_b32 s4, s2",
      "0", "1", "s2 is used before");
}

TEST_CASE("an MFMA needs its wait states") {
  const std::string half = "v_mfma_f32_16x16x16_f16 v[4:7], v[2:3], v[2:3], v[8:11]; s_nop {};";
  const std::string needs = "needs 1 more wait states after an MFMA";
  check_pair(half + "v_mov_b32 v2, v7", "10", "9", "v7 " + needs, "gfx90a");
  check_pair(half + "v_mov_b32 v2, v7", "6", "5", "v7 " + needs);
  check_pair(half + "v_mov_b32 v2, v7", "7", "6", "v7 " + needs, "gfx950");
  check_pair(half + "v_mov_b32 v4, 0", "6", "5", "v4 " + needs);
  check_pair(half + "v_mov_b32 v8, 0", "2", "1", "v8 " + needs);
  check_pair(half + "v_mfma_f32_16x16x16_f16 v[8:11], v[4:5], v[2:3], 0", "6", "5", "v4 " + needs);
  check_pair("v_mfma_f64_16x16x4_f64 a[0:7], v[2:3], v[2:3], 0; s_nop 15; s_nop {}; ds_write_b32 v1, a0", "1",
             "0", "a0 " + needs);
  check_pair("v_mfma_f32_16x16x4_f32 v[4:7], v2, v2, 0; v_mfma_f32_16x16x4_f32 v[4:7], v2, v2, {}", "v[4:7]",
             "v[6:9]", "after an MFMA");
  check_pair("v_mov_b32 v2, 0; s_nop {}; v_mfma_f32_16x16x4_f32 v[4:7], v2, v3, 0", "1", "0",
             "after the ALU wrote it");
}

TEST_CASE("waves may not race in LDS") {
  const std::string barrier = "s_waitcnt lgkmcnt(0); s_barrier", other = "v_xor_b32 v2, 0x100, v1;";
  check_pair(other + "ds_write_b32 v1, v0; {}; ds_read_b32 v3, v2", barrier, "s_nop 0", "LDS race");
  check_pair(other + "ds_read_b32 v3, v2; {}; ds_write_b32 v1, v0", barrier, "s_nop 0", "LDS race");
  check_pair(other + "ds_write_b8 v1, v0; ds_write_b8 v2, v0 offset:{}", "1", "0", "LDS race");
  check_pair(other + "ds_write_b32 v1, v0; {}; ds_read_b32 v3, v2", barrier, "s_barrier",
             "still in flight at the barrier");
}

TEST_CASE("a stray access is a fault") {
  check_pair("global_store_dword v1, v0, s[0:1] offset:{}", "0", "1",
             "stray access: 4 bytes at 509 in a buffer of 512");
  check_pair("global_load_dword v2, v1, s[0:1] offset:{}", "0", "-4", "stray access");
  check_pair("s_load_dwordx2 s[2:3], s[0:1], {}", "0x1f8", "0x1fc", "stray access");
  check_pair("ds_read_b32 v2, v1 offset:{}", "3584", "3588", "stray access: 4 bytes at 4096");
  check_pair("scratch_store_dword off, v0, off offset:{}", "12", "16", "stray access");
  const std::string buffer = "s_mov_b32 s3, 0x20000; s_movk_i32 s2, ";
  check_pair(buffer + "{}; buffer_load_dword v2, v1, s[0:3], 0 offen offset:4", "512", "516", "stray access");
  check_pair(buffer + "{}; buffer_load_dword v2, v1, s[0:3], 0 offen", "8", "10", "it is not defined");
  check_pair(buffer + "8; buffer_load_dword v2, v1, s[0:3], {} offen", "0", "4", "it is not defined");
}

TEST_CASE("bank conflicts are counted") {
  const auto conflicts = [](const std::string& access, int stride) {
    Profile profile;
    Snippet{fmt::format("v_mul_u32_u24 v2, {}, v0; {}", stride, access)}.run(&profile);
    return profile[profile.size() - 2].conflict_cycles;
  };
  CHECK(conflicts("ds_read_b32 v4, v2", 0) == 0);
  CHECK(conflicts("ds_read_b32 v4, v2", 4) == 0);
  CHECK(conflicts("ds_read_b32 v4, v2", 8) == 2);
  CHECK(conflicts("ds_read_b128 v[4:7], v2", 16) == 0);
  CHECK(conflicts("ds_write_b128 v2, v[4:7]", 64) == 24);
}

}  // namespace
}  // namespace gemmsmith::cdna
