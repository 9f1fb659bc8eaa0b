// A library that the test loads late, built with optimization and debug information.

using Capture = void (*)(int line);

namespace plugin {

struct Pass {
    [[gnu::always_inline]] static void record(Capture capture) { capture(__LINE__); }
};

}  // namespace plugin

// Gives the line of its own call.
extern "C" int draw(Capture capture) { return plugin::Pass::record(capture), __LINE__; }

#ifdef ACT_AS_LAYER
extern "C" void vkNegotiateLoaderLayerInterfaceVersion() {}
#endif
