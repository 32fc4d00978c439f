/* Stands for all of MSVC's C headers, as far as cuda_runtime.h needs them.
   CUDA's own headers declare most of the functions. */
#pragma once

#define _ACRTIMP
#define _CRTIMP
#define _CRT_JIT_INTRINSIC
#define __CRTDECL

#define NULL 0
#define CHAR_MIN (-128)
#define INT_MAX 0x7fffffff
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 0xffffffffU

typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned int uint32_t;
typedef long long int64_t;
typedef unsigned long long uint64_t;
typedef long clock_t;
typedef int64_t ptrdiff_t;
typedef uint64_t size_t;
typedef uint64_t uintptr_t;

#ifdef __cplusplus
extern "C" {
void exit(int status);
unsigned short _byteswap_ushort(unsigned short value);
unsigned long _byteswap_ulong(unsigned long value);
uint64_t _byteswap_uint64(uint64_t value);
double _j0(double x);
double _j1(double x);
double _jn(int order, double x);
double _y0(double x);
double _y1(double x);
double _yn(int order, double x);
}

template <class Number> bool isfinite(Number);
template <class Number> bool isinf(Number);
template <class Number> bool isnan(Number);
template <class Number> bool signbit(Number);
#endif
