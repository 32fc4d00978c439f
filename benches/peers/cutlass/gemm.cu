// Multiplies square matrices.
#include "gemm.cuh"

extern "C" bool multiply(const Half *a, const Half *b, Half *product, int side) {
    Gemm::Arguments arguments({side, side, side}, {a, side}, {b, side}, {product, side},
                              {product, side}, {1.0f, 0.0f});
    return Gemm()(arguments) == cutlass::Status::kSuccess;
}
