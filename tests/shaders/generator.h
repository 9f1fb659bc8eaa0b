#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

namespace fencepost::test {

// What a generated shader stores to. Bindings 0 to 4 are buffers, 5 is a table of buffers and 6 an image. The last
// target is a pushed address.
constexpr uint32_t kTableBinding = 5;
constexpr uint32_t kImageBinding = 6;
constexpr uint32_t kAddressTarget = 7;
constexpr uint32_t kTargetCount = 8;
// It reads small numbers from one buffer, and marks each target that it reaches in another.
constexpr uint32_t kInputBinding = 8;
constexpr uint32_t kReachedBinding = 9;

constexpr uint32_t kTableEntries = 3;
constexpr uint32_t kTargetWords = 1024;
constexpr uint32_t kImageSide = 32;
constexpr uint32_t kInputWords = 16;

// With this specialization constant on, a store that is out of bounds goes to the word or texel just beyond them.
constexpr uint32_t kClampingConstant = 0;

// A random compute shader in GLSL, with no undefined behaviour if it clamps.
std::string generate_shader(std::mt19937& random);

// Push constants for it. The first two words are for the address.
std::vector<uint32_t> generate_push_constants(std::mt19937& random);

}  // namespace fencepost::test
