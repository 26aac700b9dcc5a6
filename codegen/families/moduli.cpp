#include "codegen/families/moduli.h"

#include <fmt/core.h>

#include <array>
#include <span>

#include "solutiondb/residue_args.h"

namespace gemmsmith {
namespace {

using Wide = __uint128_t;

// Each list is pairwise coprime, and its product has almost 118 bits. The complex moduli are odd, and -1 has
// a square root modulo each.
constexpr std::array<int, kRealPlanes> kRealModuli = {256, 255, 253, 251, 247, 241, 239, 233,
                                                      229, 227, 223, 217, 211, 199, 197};
constexpr std::array<int, kComplexPlanes / 2> kComplexModuli = {241, 233, 229, 221, 205, 197, 193, 181,
                                                                173, 157, 149, 137, 113, 109, 101, 97};

int root_of_minus_one(int p) {
  int root = 1;
  while (root * root % p != p - 1) ++root;
  return root;
}

int inverse_of(Wide value, int p) {
  int inverse = 1;
  while (value % p * inverse % p != 1) ++inverse;
  return inverse;
}

std::string limbs_of(Wide value) {
  const auto limb = [value](int i) { return static_cast<uint64_t>(value >> 40 * i) % (uint64_t{1} << 40); };
  return fmt::format("{{{{{}.0, {}.0, {}.0}}}}", limb(0), limb(1), limb(2));
}

/// A Modulus::Part. Residues are multiplied by `factor` on the way in, and divided by `divisor` on the way
/// out.
std::string part_of(int p, Wide product, int factor, int divisor) {
  uint64_t weights = 0;
  for (int byte = 0; byte < 8; ++byte)
    weights |= static_cast<uint64_t>((Wide(factor) << 8 * byte) % p) << 8 * byte;
  const auto bias = static_cast<int>(p - (Wide(factor) << 63) % p);
  const Wide others = product / p;
  return fmt::format("{{{:#x}, {:#x}, {}, {}}}", weights & UINT32_MAX, weights >> 32, bias,
                     limbs_of(others * inverse_of(others % p * divisor, p)));
}

}  // namespace

std::string moduli_macros(Type type) {
  const auto moduli = is_complex(type) ? std::span<const int>(kComplexModuli) : kRealModuli;
  Wide product = 1;
  for (const int p : moduli) product *= p;
  std::string table;
  for (const int p : moduli) {
    // The sum of a complex number's two residues is 2 re, and their difference is 2 j im.
    std::string parts = part_of(p, product, 1, parts_of(type));
    if (is_complex(type)) {
      const int j = root_of_minus_one(p);
      parts += ", " + part_of(p, product, j, 2 * j);
    }
    table += fmt::format(" \\\n  {{{}, {{{}}}}},", p, parts);
  }
  return fmt::format(
      "#define PLANES {}\n#define PLANES_PER_MODULUS {}\n#define MODULUS_PRODUCT {:a}\n"
      "#define MODULUS_PRODUCT_LIMBS {}\n#define MODULI {{{}}}\n",
      std::ssize(moduli) * parts_of(type), parts_of(type), static_cast<double>(product), limbs_of(product),
      table);
}

}  // namespace gemmsmith
