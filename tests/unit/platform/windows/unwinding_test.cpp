#include <gtest/gtest.h>

#include <fstream>

// See cmake/windows/mend_unwind_tables.py.
TEST(Unwinding, PassesThroughTheTemplatesOfTheCppLibrary) {
    std::ifstream file;
    file.exceptions(std::ios::failbit);
    EXPECT_THROW(file.open("no such file"), std::exception);
}
