// A product of half-precision matrices on Ampere's tensor cores.
#pragma once
#include <cutlass/gemm/device/gemm.h>

using Half = cutlass::half_t;
using Rows = cutlass::layout::RowMajor;
using Columns = cutlass::layout::ColumnMajor;
using Gemm = cutlass::gemm::device::Gemm<Half, Rows, Half, Columns, Half, Rows, float,
                                         cutlass::arch::OpClassTensorOp, cutlass::arch::Sm80>;
