#include "runtime/vendors/entry_points.h"
#include "tests/devices/same_call.h"
#include "tests/support/catch.h"

#if __has_include(<openblas_config.h>)
#include <cblas.h>

namespace gemmsmith::test {

using namespace blas;

TEST_CASE("OpenBLAS is called as its header says") {
  GEMMSMITH_OPENBLAS_ENTRIES(CHECK_ENTRY)
  CHECK_ROUTINE(cblas_sgemm, CblasGemm<float>)
  CHECK_ROUTINE(cblas_zhemm, CblasSymm<const void*>)
  CHECK_ROUTINE(cblas_dtrsm, CblasTrsm<double>)
  CHECK_ROUTINE(cblas_ctrmm, CblasTrsm<const void*>)
  CHECK_ROUTINE(cblas_zherk, CblasSyrk<double>)
  using Her2k = CblasSyr2k<const void*, float>;
  CHECK_ROUTINE(cblas_cher2k, Her2k)
  CHECK(kCblasColumnMajor == CblasColMajor);
  CHECK(kCblasOptions.trans.numbers == std::array<int, 3>{CblasNoTrans, CblasTrans, CblasConjTrans});
  CHECK(kCblasOptions.side.numbers == std::array<int, 2>{CblasLeft, CblasRight});
  CHECK(kCblasOptions.uplo.numbers == std::array<int, 2>{CblasUpper, CblasLower});
  CHECK(kCblasOptions.diag.numbers == std::array<int, 2>{CblasNonUnit, CblasUnit});
}

}  // namespace gemmsmith::test
#else
TEST_CASE("OpenBLAS's header is installed") { gemmsmith::test::report_skip("cblas.h is not installed"); }
#endif
