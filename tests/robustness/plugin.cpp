// A library whose constructor, which runs under the dynamic linker's lock, calls the program that loads it.

#include <cstdlib>

// The variable has the function's address.
[[gnu::constructor]] static void on_load() {
    const auto address = std::strtoull(std::getenv("PLUGIN_CALLBACK"), nullptr, 10);
    reinterpret_cast<void (*)()>(address)();  // NOLINT(performance-no-int-to-ptr)
}
