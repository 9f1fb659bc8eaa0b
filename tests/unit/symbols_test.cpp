#include "report/symbols.h"

#include "report_samples.h"

namespace fencepost {
namespace {

struct Call {
    uintptr_t return_address = 0;
    int line = 0;
    int outer_line = 0;
};
Call last_call;

[[gnu::noinline]] void capture(int line) {
    last_call = {reinterpret_cast<uintptr_t>(__builtin_return_address(0)), line};
}

Call call_through(const char* library_path) {
    void* draw = test::function_of_library(library_path, "draw");
    const int outer_line = reinterpret_cast<int (*)(void (*)(int))>(draw)(capture);
    return {last_call.return_address, last_call.line, outer_line};
}

TEST(Symbols, ALambdaInTheProgramAndThenInlinedCallsInALibraryLoadedLater) {
    const auto lambda = [] { capture(__LINE__); };
    lambda();
    const auto own = platform::resolve_stack({&last_call.return_address, 1});
    ASSERT_FALSE(own.empty());
    EXPECT_TRUE(own[0].file.ends_with("/tests/unit/symbols_test.cpp")) << own[0].file;
    EXPECT_EQ(own[0].line, last_call.line);
    EXPECT_EQ(own[0].module, std::filesystem::absolute(FENCEPOST_UNIT_TESTS).generic_string());

    const Call call = call_through(FENCEPOST_SYMBOLS_PLUGIN);
    const auto stack = platform::resolve_stack({&call.return_address, 1});
    ASSERT_EQ(stack.size(), 2U);
    EXPECT_EQ(stack[0].function, FENCEPOST_INLINED_NAME);
    EXPECT_EQ(stack[0].line, call.line);
    EXPECT_EQ(stack[1].function, "draw");
    EXPECT_EQ(stack[1].line, call.outer_line);
    EXPECT_TRUE(stack[1].file.ends_with("/tests/unit/symbols_plugin.cpp")) << stack[1].file;
}

TEST(Symbols, LeadingFramesInALayerAreDropped) {
    const std::vector addresses{call_through(FENCEPOST_SYMBOLS_LAYER).return_address,
                                call_through(FENCEPOST_SYMBOLS_PLUGIN).return_address};
    const auto stack = platform::resolve_stack(addresses);
    ASSERT_EQ(stack.size(), 2U);
    EXPECT_EQ(stack[0].module, std::filesystem::absolute(FENCEPOST_SYMBOLS_PLUGIN).generic_string());
}

TEST(Symbols, AnAddressInNoModuleIsKept) {
    const auto stack = platform::resolve_stack(std::vector<uintptr_t>{0x11});
    ASSERT_EQ(stack.size(), 1U);
    EXPECT_EQ(stack[0].offset, 0x10U);
}

}  // namespace
}  // namespace fencepost
