#pragma once

// ROUTINE(name, form, op, type): each line defines a routine in the shim, and has the reference program test
// it. A form is a list of Fortran parameters in shim.cpp; op and type end the C API's names.
// clang-format off
#define GEMMSMITH_FORTRAN_TYPED(ROUTINE, t, type) \
  ROUTINE(t##gemm,  GEMM,  GEMM,  type) \
  ROUTINE(t##symm,  SYMM,  SYMM,  type) \
  ROUTINE(t##trsm,  TRSM,  TRSM,  type) \
  ROUTINE(t##trmm,  TRMM,  TRMM,  type) \
  ROUTINE(t##syrk,  SYRK,  SYRK,  type) \
  ROUTINE(t##syr2k, SYR2K, SYR2K, type)

#define GEMMSMITH_FORTRAN_HERMITIAN(ROUTINE, t, type) \
  ROUTINE(t##hemm,  SYMM,  HEMM,  type) \
  ROUTINE(t##herk,  SYRK,  HERK,  type) \
  ROUTINE(t##her2k, SYR2K, HER2K, type)

#define GEMMSMITH_FORTRAN_ROUTINES(ROUTINE) \
  GEMMSMITH_FORTRAN_TYPED(ROUTINE, s, F32) \
  GEMMSMITH_FORTRAN_TYPED(ROUTINE, d, F64) \
  GEMMSMITH_FORTRAN_TYPED(ROUTINE, c, C32) \
  GEMMSMITH_FORTRAN_TYPED(ROUTINE, z, C64) \
  GEMMSMITH_FORTRAN_HERMITIAN(ROUTINE, c, C32) \
  GEMMSMITH_FORTRAN_HERMITIAN(ROUTINE, z, C64)
// clang-format on
