#pragma once

// What compilers spell differently. No other shared file uses a compiler's own extensions.
#if defined(__GNUC__) || defined(__clang__)

#define FENCEPOST_ALWAYS_INLINE [[gnu::always_inline]]
#define FENCEPOST_NOINLINE [[gnu::noinline]]
#define FENCEPOST_FLATTEN [[gnu::flatten]]
#define FENCEPOST_COLD [[gnu::cold]]
#define FENCEPOST_UNSANITIZED __attribute__((no_sanitize("address", "thread")))
// These two follow a lambda's parameters.
#define FENCEPOST_INLINE_LAMBDA __attribute__((always_inline))
#define FENCEPOST_NOINLINE_LAMBDA __attribute__((noinline))
// Follows the name of a thread_local, whose use then makes no call into the dynamic linker.
#define FENCEPOST_FAST_TLS [[gnu::tls_model("initial-exec")]]

#define FENCEPOST_RETURN_ADDRESS() __builtin_return_address(0)
#define FENCEPOST_STACK_ADDRESS() __builtin_frame_address(0)
#define FENCEPOST_UNLIKELY(condition) __builtin_expect(condition, 0)
#define FENCEPOST_UNREACHABLE() __builtin_unreachable()
#define FENCEPOST_PREFETCH(address) __builtin_prefetch(address)
#define FENCEPOST_PREFETCH_TO_WRITE(address) __builtin_prefetch(address, 1)
#if defined(__aarch64__)
// Most cores take `yield` for a no-op.
#define FENCEPOST_SPIN_PAUSE() asm volatile("isb" ::: "memory")
#else
#define FENCEPOST_SPIN_PAUSE() __builtin_ia32_pause()
#endif

#else

#include <intrin.h>

#define FENCEPOST_ALWAYS_INLINE [[msvc::forceinline]]
#define FENCEPOST_NOINLINE [[msvc::noinline]]
#define FENCEPOST_FLATTEN [[msvc::flatten]]
#define FENCEPOST_COLD
#define FENCEPOST_UNSANITIZED __declspec(no_sanitize_address)
#define FENCEPOST_INLINE_LAMBDA [[msvc::forceinline]]
#define FENCEPOST_NOINLINE_LAMBDA [[msvc::noinline]]
#define FENCEPOST_FAST_TLS

#define FENCEPOST_RETURN_ADDRESS() _ReturnAddress()
#define FENCEPOST_STACK_ADDRESS() _AddressOfReturnAddress()
#define FENCEPOST_UNLIKELY(condition) (condition)
#define FENCEPOST_UNREACHABLE() __assume(false)
#define FENCEPOST_PREFETCH(address) _mm_prefetch(reinterpret_cast<const char*>(address), _MM_HINT_T0)
#define FENCEPOST_PREFETCH_TO_WRITE(address) _m_prefetchw(address)
#define FENCEPOST_SPIN_PAUSE() _mm_pause()

#endif

// A DLL's exports are listed in its .def file.
#if defined(_WIN32)
#define FENCEPOST_EXPORT
#else
#define FENCEPOST_EXPORT [[gnu::visibility("default")]]
#endif
