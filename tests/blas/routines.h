#pragma once

// ROUTINE(name, form, op, type): each line defines a routine in the shim, and has the reference program test
// it. A form is a list of Fortran parameters in shim.cpp; op and type end the C API's names.
// clang-format off
#define GEMMSMITH_FORTRAN_ROUTINES(ROUTINE) \
  ROUTINE(sgemm, GEMM, GEMM, F32) \
  ROUTINE(dgemm, GEMM, GEMM, F64) \
  ROUTINE(cgemm, GEMM, GEMM, C32) \
  ROUTINE(zgemm, GEMM, GEMM, C64) \
  ROUTINE(ssymm, SYMM, SYMM, F32) \
  ROUTINE(dsymm, SYMM, SYMM, F64) \
  ROUTINE(csymm, SYMM, SYMM, C32) \
  ROUTINE(zsymm, SYMM, SYMM, C64) \
  ROUTINE(chemm, SYMM, HEMM, C32) \
  ROUTINE(zhemm, SYMM, HEMM, C64) \
  ROUTINE(strsm, TRSM, TRSM, F32) \
  ROUTINE(dtrsm, TRSM, TRSM, F64) \
  ROUTINE(ctrsm, TRSM, TRSM, C32) \
  ROUTINE(ztrsm, TRSM, TRSM, C64)
// clang-format on
