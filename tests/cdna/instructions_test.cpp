// What instructions compute. Kernels exercise the common ones; these are the rare ones, and the corners.
#include <bit>
#include <cstdint>
#include <string>

#include "tests/cdna/snippet.h"
#include "tests/support/catch.h"

namespace gemmsmith::cdna {
namespace {

/// Lane 5's value of v2, once the code has run with v3 = 0x12345678, v4 = -3, v5 = 2.5f and v6 = halves (1,
/// -2).
uint32_t v2_after(const std::string& code) {
  return Snippet{
      "v_mov_b32 v2, 0xaaaabbbb; v_mov_b32 v3, 0x12345678; v_mov_b32 v4, -3; v_mov_b32 v5, 0x40200000;"
      "v_mov_b32 v6, 0xc0003c00;" +
          code + "; s_mov_b64 exec, -1; global_store_dword v1, v2, s[0:1]",
      "gfx950"}
      .run()[5];
}

uint32_t bits(float value) { return std::bit_cast<uint32_t>(value); }

struct Case {
  const char* code;
  uint32_t expected;
};

void check_each(std::initializer_list<Case> cases, const std::string& ending = "") {
  for (const auto& [code, expected] : cases) {
    INFO(code);
    CHECK(v2_after(code + ending) == expected);
  }
}

TEST_CASE("scalar instructions give their results and set SCC") {
  check_each({{"s_movk_i32 s2, 0xfff0", -16U},
              {"s_mov_b32 s2, 5; s_mulk_i32 s2, 0xfffe", -10U},
              {"s_mul_hi_i32 s2, -1, 2", -1U},
              {"s_mul_hi_u32 s2, -1, 2", 1},
              {"s_add_u32 s3, -1, 1; s_addc_u32 s2, 4, 0", 5},
              {"s_add_i32 s3, -1, 1; s_addc_u32 s2, 4, 0", 4},
              {"s_sub_u32 s3, 0, 1; s_subb_u32 s2, 4, 1", 2},
              {"s_min_i32 s3, -1, 1; s_cselect_b32 s2, 7, 8", 7},
              {"s_min_u32 s3, -1, 1; s_cselect_b32 s2, 7, 8", 8},
              {"s_bfe_i32 s2, 0xf0, 0x40004", -1U},
              {"s_ashr_i64 s[2:3], -8, 1", -4U},
              {"s_mov_b64 s[4:5], 0xffffffff; s_lshr_b64 s[2:3], s[4:5], 31", 1},
              {"s_flbit_i32_b32 s2, 1", 31},
              {"s_flbit_i32 s2, -2", 31},
              {"s_ff1_i32_b64 s2, 0", -1U},
              {"s_brev_b32 s2, 1", 0x80000000},
              {"s_sext_i32_i8 s2, 0x180", -128U},
              {"s_pack_hh_b32_b16 s2, 0x10002, 0x30004", 0x30001},
              {"s_cmpk_lt_i32 0, 0xffff; s_cselect_b32 s2, 7, 8", 8},
              {"s_cmpk_lt_u32 0, 0xffff; s_cselect_b32 s2, 7, 8", 7},
              {"s_mov_b64 exec, 12; s_andn2_saveexec_b64 s[4:5], 15; s_mov_b32 s2, exec_lo", 3}},
             "; s_mov_b64 exec, -1; v_mov_b32 v2, s2");
}

TEST_CASE("vector instructions compute on integers") {
  check_each({{"v_mad_i32_i24 v2, v4, 0x1000002, 1", -5U},
              {"v_add_u32 v2, v4, 9 clamp", -1U},
              {"v_sub_u32 v2, 2, 9 clamp", 0},
              {"v_med3_i32 v2, v4, 9, 1", 1},
              {"v_bfe_i32 v2, v3, 0, 4", -8U},
              {"v_perm_b32 v2, v3, v4, 0x0d0c0907", 0xff00ff12},
              {"v_alignbyte_b32 v2, v4, v3, 3", 0xfffffd12},
              {"v_bitop3_b32 v2, v3, 0xff, 0xf bitop3:0x6c", (0x12345678 & 0xf) ^ 0xff},
              {"v_add_co_u32 v7, vcc, v4, v0; v_addc_co_u32 v2, vcc, 0, 0, vcc", 1},
              {"v_mad_i64_i32 v[7:8], s[2:3], v4, 2, 0; v_mov_b32 v2, v8", -1U},
              {"v_pk_mov_b32 v[7:8], v[3:4], v[3:4] op_sel:[1,0]; v_sub_u32 v2, v8, v7", 0x1234567b},
              {"v_pk_add_u16 v2, v3, 1 op_sel_hi:[1,0]", 0x12355679},
              {"v_cmpx_gt_u32 vcc, 5, v0; v_mov_b32 v2, 1", 0xaaaabbbb}});
}

TEST_CASE("vector instructions compute on real numbers") {
  check_each({{"v_fma_f32 v2, -|v5|, 2.0, 0.5", bits(-4.5)},
              {"v_rndne_f32 v2, v5", bits(2)},
              {"v_ldexp_f32 v2, v5, v4", bits(0.3125)},
              {"v_frexp_exp_i32_f32 v2, v5", 2},
              {"v_cvt_u32_f32 v2, -1.0", 0},
              {"v_cvt_i32_f32 v2, 0x7f800000", 0x7fffffff},
              {"v_cvt_f32_ubyte3 v2, v3", bits(18)},
              {"v_add_f64 v[7:8], 0x40040000, 0.5; v_cvt_f32_f64 v2, v[7:8]", bits(3)},
              {"v_cvt_pk_bf16_f32 v2, 0x3f818000, v5", 0x40203f82},
              {"v_pk_mul_f16 v2, v6, v6 op_sel:[0,1] neg_hi:[1,0]", 0xc400c000},
              {"v_fma_mix_f32 v2, v6, v5, 1.0 op_sel:[1,0,0] op_sel_hi:[1,0,0]", bits(-4)},
              {"v_cmp_class_f32 vcc, 1, 0x80; v_cndmask_b32 v2, 0, 1, vcc", 1},
              {"v_cmp_nlt_f32 vcc, -1, v5; v_cndmask_b32 v2, 0, 1, vcc", 1}});
}

TEST_CASE("a narrow result keeps or clears the rest of its register, as its instruction says") {
  check_each(
      {{"v_cvt_f16_f32_e32 v2, v5", 0x4100},
       {"v_fma_mixhi_f16 v2, v5, 1.0, 0", 0x4100bbbb},
       {"v_mad_u16 v2, v3, 1, 0 op_sel:[1,0,0,0]", 0xaaaa1234},
       {"v_mov_b32_sdwa v2, v3 dst_sel:BYTE_2 dst_unused:UNUSED_PAD src0_sel:BYTE_1", 0x560000},
       {"v_mov_b32_sdwa v2, v3 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:DWORD", 0x5678bbbb},
       {"v_mov_b32_sdwa v2, sext(v6) dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:WORD_1", 0xffffc000}});
}

TEST_CASE("values move between lanes") {
  check_each({{"v_mov_b32_dpp v2, v0 quad_perm:[1,3,0,2] row_mask:0xf bank_mask:0xf", 7},
              {"v_add_u32_dpp v2, v0, v0 row_shr:2 row_mask:0xf bank_mask:0xf", 8},
              {"v_mov_b32_dpp v2, v0 row_shr:8 row_mask:0xf bank_mask:0xf", 0xaaaabbbb},
              {"v_mov_b32_dpp v2, v0 row_shr:8 row_mask:0xf bank_mask:0xf bound_ctrl:1", 0},
              {"v_mov_b32_dpp v2, v0 row_mirror row_mask:0xf bank_mask:0xd", 0xaaaabbbb},
              {"ds_bpermute_b32 v2, v1, v0 offset:248; s_waitcnt lgkmcnt(0)", 3},
              {"v_mbcnt_lo_u32_b32 v2, 0x55, 0; v_mbcnt_hi_u32_b32 v2, -1, v2", 3},
              {"s_mov_b64 exec, 24; v_readfirstlane_b32 s2, v0; v_writelane_b32 v2, s2, 5", 3}});
}

TEST_CASE("memory instructions move what they name") {
  check_each({{"ds_write_b16_d16_hi v1, v6; ds_read_i8 v2, v1 offset:1", 0xffffffc0},
              {"ds_write2st64_b32 v1, v3, v4 offset0:1 offset1:2; ds_read_b32 v2, v1 offset:512", -3U},
              {"scratch_store_dword off, v0, off offset:8; scratch_load_dword v2, off, off offset:8", 5},
              {"v_mov_b32 v7, 0; global_atomic_add v2, v7, v0, s[0:1] sc0", 10},
              // The buffer holds 24 bytes, so the second dword of lane 5 is beyond it.
              {"global_store_dword v1, v3, s[0:1]; s_mov_b32 s2, 24; s_mov_b32 s3, 0x20000;"
               "buffer_load_dwordx2 v[7:8], v1, s[0:3], 0 offen; s_waitcnt vmcnt(0); v_add_u32 v2, v7, v8",
               0x12345678}},
             "; s_waitcnt vmcnt(0) lgkmcnt(0)");
}

}  // namespace
}  // namespace gemmsmith::cdna
