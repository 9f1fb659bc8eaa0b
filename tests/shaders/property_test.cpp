// Compares footprints with what generated shaders really write on lavapipe.
#include <gtest/gtest.h>

#include <cstdlib>
#include <iostream>

#include "lavapipe.h"

namespace fencepost::test {
namespace {

using shaders::Footprint;

constexpr int kDispatchesPerShader = 24;

struct Tally {
    int exact = 0;
    int somewhere = 0;
    int unsure = 0;
    int never = 0;
};

uint32_t number_from(const char* variable, uint32_t otherwise) {
    const char* text = std::getenv(variable);
    return text != nullptr ? std::stoul(text) : otherwise;
}

bool names(const Footprint& footprint, uint32_t target, uint32_t element, uint64_t byte, uint64_t address) {
    if (!footprint.elements.contains({element, element + 1})) return false;
    if (target == kImageBinding) {
        const uint32_t x = byte / 4 % kImageSide;
        const uint32_t y = byte / 4 / kImageSide;
        return footprint.x.contains({x, x + 1}) && footprint.y.contains({y, y + 1}) && footprint.z.contains({0, 1});
    }
    if (target == kAddressTarget) byte += address;
    const Stripes& stripes = footprint.stripes;
    return byte < footprint.bytes.end && (byte >= footprint.bytes.begin || footprint.reaches_back) &&
           (!stripes || (byte + stripes.period - stripes.phase) % stripes.period < stripes.width);
}

// What is wrong with the footprints of one target, if anything.
std::string fault_in(const Lavapipe& device, const shaders::Shader& shader, const Work& work, uint32_t target,
                     Tally& tally) {
    std::vector<Footprint> footprints;
    for (size_t i = 0; i < shader.sites.size(); ++i) {
        const shaders::Site& site = shader.sites[i];
        if ((site.set == shaders::Site::kAddress ? kAddressTarget : site.binding) != target) continue;
        const Footprint footprint = work.footprint(shader, i);
        const bool certain = footprint.certainty == Certainty::Certain;
        if (certain && !device.reached(target)) return "a certain store did not happen";
        if (footprint.certainty != Certainty::Never) footprints.push_back(footprint);
        if (work.kind == shaders::Launch::Kind::Indirect) continue;
        ++(footprint.certainty == Certainty::Never ? tally.never
           : footprint.exact                       ? tally.exact
           : certain                               ? tally.somewhere
                                                   : tally.unsure);
    }
    for (uint32_t element = 0; element < (target == kTableBinding ? kTableEntries : 1); ++element) {
        for (uint32_t word = 0; word < kTargetWords; ++word) {
            const bool written = device.written(target, element, word);
            for (const uint32_t byte : {4 * word, 4 * word + 3}) {
                bool is_named = false;
                for (const Footprint& footprint : footprints) {
                    if (!names(footprint, target, element, byte, device.pushed_address())) continue;
                    is_named = true;
                    if (footprint.exact && !written)
                        return "an exact footprint names unwritten word " + std::to_string(word);
                }
                if (written && !is_named) return "no footprint names written word " + std::to_string(word);
            }
        }
    }
    return {};
}

Work random_work(std::mt19937& random, uint64_t address) {
    Work work({1, 1, 1}, generate_push_constants(random));
    work.push[0] = static_cast<uint32_t>(address);
    work.push[1] = address >> 32;
    work.count[0] += random() % 5;
    work.count[1] += random() % 3;
    if (random() % 4 == 0) work.first[0] = random() % 3;
    return work;
}

void check_shader(Lavapipe& device, uint32_t seed, Tally& tally) {
    std::mt19937 random(seed);
    const std::string text = generate_shader(random);
    const Compiled compiled(compile_glsl(text));
    device.load(compiled.plain);
    const std::array forms = {reduce(compiled.plain), reduce(compiled.optimized)};
    for (int i = 0; i < kDispatchesPerShader; ++i) {
        std::vector<Work> variants = {random_work(random, device.pushed_address())};
        // The same work, with its size hidden.
        if (variants[0].first[0] == 0) variants.push_back(Work(variants[0]).of(shaders::Launch::Kind::Indirect));
        std::array<uint32_t, kInputWords> input{};
        for (uint32_t& word : input) word = random() % 8;
        device.dispatch(variants[0], input);
        for (const auto& shader : forms) {
            ASSERT_TRUE(shader->known) << "seed " << seed << "\n" << text;
            for (const Work& work : variants) {
                for (uint32_t target = 0; target < kTargetCount; ++target) {
                    ASSERT_EQ(fault_in(device, *shader, work, target, tally), "")
                        << "seed " << seed << ", target " << target << (shader == forms[0] ? "" : ", optimized")
                        << (&work == variants.data() ? "" : ", indirect") << ", groups "
                        << testing::PrintToString(work.count) << " from " << work.first[0] << ", pushed "
                        << testing::PrintToString(work.push) << "\n"
                        << describe(*shader, work) << "\n"
                        << text;
                }
            }
        }
    }
}

TEST(ShaderPropertySlow, FootprintsMatchWhatLavapipeWrites) {
    const uint32_t count = number_from("FENCEPOST_LONG_TESTS", 20);
    const uint32_t first = number_from("FENCEPOST_FIRST_SEED", 1);
    Lavapipe device;
    Tally tally;
    for (uint32_t seed = first; seed < first + count; ++seed) check_shader(device, seed, tally);
    std::cout << tally.exact << " exact, " << tally.somewhere << " certain but inexact, " << tally.unsure
              << " likely or possible, " << tally.never << " never\n";
    if (count < 20) return;
    // Calling everything possible would pass the rest.
    EXPECT_GT(tally.exact, tally.somewhere + tally.unsure);
    EXPECT_GT(std::min({tally.somewhere, tally.unsure, tally.never}), 0);
}

}  // namespace
}  // namespace fencepost::test
