// The stored name of each field of each record, for JSON, SQL and text alike. Names and defaults are for
// ever, and a new field's default must mean what its absence used to.
#pragma once

#include "base/fields.h"
#include "problems/workload.h"
#include "solutiondb/records.h"

namespace gemmsmith {

GEMMSMITH_FIELDS(RecordedSpeed, label, gflops)
GEMMSMITH_FIELDS(DeviceInfo, platform, model, arch, features, units, clock_ghz, memory_gb_per_s, cache_bytes,
                 memory_bytes)
GEMMSMITH_FIELDS(Signature, type, out_type, trans_a, trans_b, triangle, type_b, compute, scale_a, scale_b,
                 activation, aux, groups)
GEMMSMITH_FIELDS(Box, inner, outer, swizzle_bytes)
GEMMSMITH_FIELDS(Niche, m, n, k)
GEMMSMITH_FIELDS(KernelCost, macs_per_cycle, step_cycles, tile_cycles, blocks_per_unit, pack_cycles)
GEMMSMITH_FIELDS(KernelInfo, name, parameters, role, signature, math, abi, tile_m, tile_n, tile_k,
                 tile_members, threads, shared_bytes, cluster_m, cluster_n, box_a, box_b, box_d, align_a,
                 align_b, align_d, max_extent, max_ld, max_cluster_splits, writes_partials, persistent,
                 dependent_launch, pointer_arrays, mirrors, folds, stores_mirror_image, reads_pieces, niche,
                 cost)
GEMMSMITH_FIELDS(Resources, registers, static_shared_bytes, spill_bytes)
GEMMSMITH_FIELDS(Kernel, info, arch, id, compiler, source, code, resources)
GEMMSMITH_FIELDS(Settings, splits, group, leaf)
GEMMSMITH_FIELDS(Solution, plan, kernels, settings)
GEMMSMITH_FIELDS(Versions, compiler, driver, vendor)
GEMMSMITH_FIELDS(Measurement, problem, solution, outcome, time_us, samples, checked, detail, versions)
GEMMSMITH_FIELDS(Algorithm, library, build, code)
GEMMSMITH_FIELDS(Pick, algorithm, workspace_bytes, time_us, spread)
GEMMSMITH_FIELDS(Evidence, time_us, spread, samples, vendor_us, error, date, versions, search, lt_us,
                 algorithms, pick)
GEMMSMITH_FIELDS(Winner, problem, math, solution, measured, evidence, checked)

}  // namespace gemmsmith
