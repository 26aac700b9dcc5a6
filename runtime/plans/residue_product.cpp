// An FP64 product from INT8 residues. For each stretch of K the norms kernel scales the lines, and then each
// panel of D takes these launches:
//
//     residues --> modular --> gemm, with its gate open only if the guard refused --> modular --> rebuild
//     planes       the guard   FP64 sums                                              residues    D
//
// All are issued whatever the guard says, so the host never waits for it.
#include "runtime/plans/residue_product.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/plans/panels.h"
#include "runtime/plans/product.h"
#include "runtime/plans/schedule.h"
#include "solutiondb/residue_args.h"

namespace gemmsmith {
namespace {

constexpr int64_t kMostWorkspace = int64_t{1} << 30;
constexpr int64_t kMostPanels = 1 << 15;  // Of all stretches and members, so that a layout is quickly made.

class ResidueProduct {
 public:
  ResidueProduct(const Solution& solution, Layout& layout)
      : type_(solution.main_kernel().info.signature.type), solution_(solution), layout_(layout) {}

  /// Each product has the whole workspace to itself. False if no panels suit.
  bool place(const KernelArgs& args, int edge) {
    if (std::max(args.m, args.n) > kMostWorkspace) return false;
    Layout own;
    own.reserve(sizeof(GuardState));
    places_.scales_a = own.reserve(args.m * int64_t{sizeof(LineScale)});
    places_.scales_b = own.reserve(args.n * int64_t{sizeof(LineScale)});
    const auto panels =
        choose_panels(args, type_, kMostWorkspace - static_cast<int64_t>(own.workspace_bytes), edge);
    if (!panels) return false;
    panels_ = *panels;
    planes_of_a_ = own.reserve(panels_.planes_of_a);
    planes_of_b_ = own.reserve(panels_.planes_of_b);
    places_.sums = own.reserve(panels_.sums);
    layout_.workspace_bytes = std::max(layout_.workspace_bytes, own.workspace_bytes);
    for (const Source source : {Source::a, Source::b, Source::c, Source::d})
      demand_alignment(source, size_of(type_), layout_);
    return ceil_div(args.m, panels_.rows) * ceil_div(args.n, panels_.columns) <=
           kMostPanels / args.batch / ceil_div(args.k, panels_.depth);
  }

  void append(const Launch& product) {
    for (int64_t member = 0; member < product.args.batch; ++member) {
      for (int64_t k = 0; k < product.args.k && layout_.refusal == nullptr; k += panels_.depth) {
        Launch stretch = k == 0 ? product : adding_to_d(product);
        KernelArgs& args = stretch.args;
        for (MatrixArg* matrix : {&args.a, &args.b, &args.c, &args.d})
          matrix->offset += member * matrix->stride;
        args.batch = 1;
        args.k = std::min<int64_t>(panels_.depth, args.k - k);
        places_.first_k = k;
        append_stretch(stretch, static_cast<double>(args.k) / static_cast<double>(product.args.k));
      }
    }
  }

 private:
  [[nodiscard]] const KernelInfo& kernel(Role role) const { return solution_.kernels.at(role)->info; }

  void append_stretch(const Launch& stretch, double share_of_k) {
    append_norms(stretch);
    const KernelArgs& whole = stretch.args;
    const int64_t down = ceil_div(whole.m, panels_.rows), across = ceil_div(whole.n, panels_.columns);
    const bool b_is_inner = panels_.b_is_inner;
    for (int64_t outer = 0; outer < (b_is_inner ? down : across); ++outer) {
      bool has_outer = false;
      for (int64_t inner = 0; inner < (b_is_inner ? across : down); ++inner) {
        const int64_t i = b_is_inner ? outer : inner, j = b_is_inner ? inner : outer;
        if ((whole.region == kLowerTiles && i < j) || (whole.region == kUpperTiles && i > j)) continue;
        places_.first_row = i * panels_.rows;
        places_.first_column = j * panels_.columns;
        Launch panel = stretch;
        panel.args.m = std::min<int64_t>(panels_.rows, whole.m - places_.first_row);
        panel.args.n = std::min<int64_t>(panels_.columns, whole.n - places_.first_column);
        if (i != j) panel.args.region = kWhole;
        places_.outputs = std::llround(outputs_of(panel.args) * share_of_k);
        if (!std::exchange(has_outer, true)) append_conversion(panel, !b_is_inner, false);
        append_conversion(panel, b_is_inner, false);
        append_modular(panel, true);
        append_native(panel);
        append_modular(panel, false);
        append_rebuild(panel);
      }
    }
  }

  static double outputs_of(const KernelArgs& panel) {
    return static_cast<double>(panel.m * panel.n) * (panel.region == kWhole ? 1 : 0.5);
  }

  void append_norms(Launch launch) {
    const KernelArgs& args = launch.args;
    const KernelInfo& norms = kernel(launch.role = Role::norms);
    launch.plan_args.set(places_);
    launch.k_steps = ceil_div(args.k, norms.tile_k);
    launch.bytes = static_cast<double>((args.m + args.n) * args.k * size_of(type_));
    append_launch(launch, ceil_div(args.m, norms.tile_m) + ceil_div(args.n, norms.tile_m), layout_);
  }

  /// The cost model takes it that no panel is redone, so a copy costs it nothing but the launch.
  void append_conversion(Launch launch, bool of_b, bool copies) {
    const int64_t lines = of_b ? launch.args.n : launch.args.m;
    ResidueArgs plan = places_;
    plan.planes = of_b ? planes_of_b_ : planes_of_a_;
    plan.of_b = of_b;
    plan.copies = copies;
    launch.plan_args.set(plan);
    launch.role = Role::residues;
    launch.k_steps = copies ? 0 : 1;
    launch.bytes =
        static_cast<double>(launch.k_steps * lines * launch.args.k * (size_of(type_) + planes_of(type_) + 1));
    append_launch(launch, ceil_div(lines, kernel(launch.role).tile_m) * ceil_div(launch.args.k, kResidueStep),
                  layout_);
  }

  /// A launch from and to the workspace, which takes nothing of the call.
  static Launch within_workspace(const KernelArgs& panel) {
    constexpr Source kOwn = Source::workspace;
    return {.args = {.m = panel.m, .n = panel.n, .k = panel.k, .batch = 1, .region = panel.region},
            .a = kOwn,
            .b = kOwn,
            .c = kOwn,
            .d = kOwn,
            .alpha = ScalarSource::constant,
            .beta = ScalarSource::constant,
            .adds_bias = false};
  }

  void append_modular(const Launch& panel, bool judges) {
    Launch launch = within_workspace(panel.args);
    KernelArgs& args = launch.args;
    const KernelInfo& modular = kernel(launch.role = Role::modular);
    args.k = round_up(args.k, kResidueStep);
    args.batch = judges ? 1 : planes_of(type_);
    const int64_t first_plane = judges ? planes_of(type_) : 0;
    args.a = {.ld = args.k,
              .stride = args.m * args.k,
              .offset = planes_of_a_ + first_plane * args.m * args.k,
              .transposed = 1};
    args.b = {
        .ld = args.k, .stride = args.n * args.k, .offset = planes_of_b_ + first_plane * args.n * args.k};
    ResidueArgs plan = places_;
    plan.judges = judges;
    launch.plan_args.set(plan);
    const int64_t blocks = schedule_tiles(args, modular, solution_.settings);
    launch.cluster = modular.cluster_m * modular.cluster_n;
    launch.k_steps = mean_k_steps(args, modular);
    launch.bytes = static_cast<double>(args.batch) *
                   (static_cast<double>((args.m + args.n) * args.k) + (judges ? 0 : outputs_of(args)));
    append_launch(launch, blocks, layout_);
  }

  /// Sums for the rebuild kernel. With its gate shut it writes zeros there, before the residues arrive.
  void append_native(const Launch& panel) {
    Launch launch = within_workspace(panel.args);
    KernelArgs& args = launch.args;
    const auto part_of = [&](bool of_b, Source& source) -> MatrixArg {
      MatrixArg matrix = of_b ? panel.args.b : panel.args.a;
      if (matrix.structure != kGeneral) {
        append_conversion(panel, of_b, true);
        return {.ld = round_up(args.k, kResidueStep),
                .offset = (of_b ? planes_of_b_ : planes_of_a_) / size_of(type_),
                .transposed = !of_b};
      }
      const int64_t line = of_b ? places_.first_column : places_.first_row, k = places_.first_k;
      matrix.offset += (matrix.transposed != 0) != of_b ? k + line * matrix.ld : line + k * matrix.ld;
      source = of_b ? panel.b : panel.a;
      return matrix;
    };
    args.a = part_of(false, launch.a);
    args.b = part_of(true, launch.b);
    args.c = args.d = {.ld = round_up(args.m, kCellRows), .offset = places_.sums / size_of(type_)};
    args.k_order = panel.args.k_order;
    args.alpha.real = 1;
    launch.gate = offsetof(GuardState, redo);
    append_product(launch, solution_, layout_);
    if (layout_.refusal != nullptr) return;
    layout_.launches.back().k_steps = 0;
    layout_.launches.back().bytes = outputs_of(args) * size_of(type_);
  }

  void append_rebuild(Launch launch) {
    launch.role = Role::rebuild;
    launch.plan_args.set(places_);
    launch.bytes = outputs_of(launch.args) * (planes_of(type_) + size_of(type_));
    append_launch(launch, ceil_div(launch.args.m, kCellRows) * ceil_div(launch.args.n, kCellColumns),
                  layout_);
  }

  Type type_;
  const Solution& solution_;
  Layout& layout_;
  Panels panels_{};
  ResidueArgs places_{};  ///< Of the panel in hand.
  int64_t planes_of_a_ = 0, planes_of_b_ = 0;
};

}  // namespace

void append_residue_product(const Launch& product, const Solution& solution, int edge, Layout& layout) {
  const auto present = [&solution](Role role) { return solution.has(role); };
  if (!std::ranges::all_of(kResidueRoles, present) || !present(Role::gemm)) {
    layout.refusal = "a kernel for residues is missing";
  } else if (solution.settings.splits != 1 || edge < 0 || edge % kResidueStep != 0) {
    layout.refusal = "the settings are out of range";
  } else if (product.args.k == 0 || product.args.d.indirect) {
    layout.refusal = "residues need a depth, and no pointer arrays";
  } else if (ResidueProduct panels(solution, layout); panels.place(product.args, edge)) {
    panels.append(product);
  } else {
    layout.refusal = "too many panels";
  }
}

}  // namespace gemmsmith
