// What a kernel is handed at its launch.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>

#include "solutiondb/kernel.h"
#include "solutiondb/kernel_args.h"

namespace gemmsmith {

/// A kernel's last parameter, whose type only its plan knows. Most kernels have none.
class PlanArgs {
 public:
  void set(const auto& args) {
    static_assert(sizeof args <= sizeof bytes_);
    std::memcpy(bytes_.data(), &args, sizeof args);
  }
  template <class Args>
  [[nodiscard]] Args as() const {
    Args args;
    std::memcpy(&args, bytes_.data(), sizeof args);
    return args;
  }

 private:
  alignas(8) std::array<std::byte, 80> bytes_{};
};

struct Arguments {
  KernelArgs common{};
  PlanArgs plan;
};

/// The addresses of a kernel's parameters, as drivers take them: they read as many as the kernel has.
/// It points into `arguments` and `maps`.
class ParameterList {
 public:
  ParameterList(const KernelInfo& kernel, const Arguments& arguments, const TensorMaps* maps = nullptr);
  ParameterList(const ParameterList&) = delete;
  ParameterList& operator=(const ParameterList&) = delete;

  [[nodiscard]] void** data() { return const_cast<void**>(addresses_.data()); }
  [[nodiscard]] const KernelArgs& first() const { return *static_cast<const KernelArgs*>(addresses_[0]); }

 private:
  /// The one argument of kernels of ABI 1, which held the needs of every plan.
  struct Abi1Args {
    std::array<std::byte, offsetof(KernelArgs, k_order)> as_today;
    int right_side;
    MatrixArg packed_a, packed_b;
    const void *scales_a, *scales_b, *redone;
    int k_order;
  } abi1_;
  std::array<const void*, 3> addresses_;
};

}  // namespace gemmsmith
