// Mutated shaders must never crash or hang the reader, nor give it a footprint that breaks its own rules.
#include <gtest/gtest.h>

#include <chrono>
#include <cstdlib>
#include <iostream>

#include "assembly.h"
#include "generator.h"
#include "sites.h"

namespace fencepost::test {
namespace {

constexpr int kShortRuns = 3000;
constexpr size_t kHeaderWords = 5;

struct Sample {
    Spirv code;
    VkShaderStageFlagBits stage = VK_SHADER_STAGE_COMPUTE_BIT;
};

std::vector<Sample> samples(std::mt19937& random, int generated) {
    std::vector<Sample> all = {{pointer_loop("OpPtrAccessChain %word_pointer %pointer %c1")},
                               {pointer_loop("OpSelect %word_pointer %more %second_word %pointer")}};
    const auto add = [&](const Compiled& shader) {
        all.insert(all.end(), {{shader.plain, shader.stage}, {shader.optimized, shader.stage}});
    };
    for (int i = 0; i < generated; ++i) add(Compiled(compile_glsl(generate_shader(random))));
    add(glsl(R"(
        layout(local_size_x_id = 0, local_size_y = 2) in;
        layout(constant_id = 1) const int kCount = 3;
        struct Item { mat3 turn; uvec2 range[kCount + 1]; };
        layout(buffer_reference) buffer Items { Item at[]; };
        layout(binding = 0, row_major) buffer Data { Item first; uint rest[]; } table[4];
        layout(binding = 1, r32ui) uniform uimage2DArray image;
        layout(push_constant) uniform Push { uvec2 address; uint64_t far; uint which[2]; float scale; };
        void main() {
            ivec3 id = ivec3(gl_GlobalInvocationID);
            if (any(greaterThanEqual(id, imageSize(image))) || scale < 1) return;
            Items(address).at[id.x].turn = table[which[1]].first.turn;
            Items(far + id.y * 16).at[0].range[which[id.z]] = uvec2(table[0].rest.length());
            imageAtomicAdd(image, id, atomicAdd(table[1].rest[id.x / 4], 1));
        })"));
    add(glsl(R"(
        layout(binding = 0) uniform texture2D images[2][3];
        layout(binding = 1) uniform sampler how;
        layout(binding = 2, input_attachment_index = 0) uniform subpassInput earlier;
        layout(location = 0) out vec4 colors[2];
        void main() {
            colors[0] = texelFetchOffset(images[1][2], textureSize(images[0][0], 1), 0, ivec2(1));
            if (modf(colors[0].a, colors[1].a) < 0.5) discard;
            colors[1] = texture(sampler2D(images[0][1], how), vec2(0)) + subpassLoad(earlier);
        })",
             "frag"));
    add(glsl(R"(
        layout(binding = 0) readonly buffer Data { vec4 data[]; };
        layout(location = 0) in mat4 turn;
        void main() { gl_Position = turn * data[gl_VertexIndex - gl_BaseVertex + 8 * gl_InstanceIndex]; })",
             "vert"));
    return all;
}

uint32_t awkward_number(std::mt19937& random) {
    const uint32_t bit = 1U << random() % 32;
    const std::array<uint32_t, 6> numbers = {
        0, bit, bit - 1, 0 - bit, static_cast<uint32_t>(random() % 70), static_cast<uint32_t>(random())};
    return numbers[random() % numbers.size()];
}

// Most changes keep the instructions whole, so that they get past the parser.
void mutate(Spirv& code, std::mt19937& random) {
    std::vector<size_t> starts;
    for (size_t at = kHeaderWords; at < code.size() && code[at] >> 16 != 0 && (code[at] >> 16) <= code.size() - at;
         at += code[at] >> 16) {
        starts.push_back(at);
    }
    if (starts.empty()) return;
    const size_t start = starts[random() % starts.size()];
    const size_t other = starts[random() % starts.size()];
    const size_t length = code[start] >> 16;
    const size_t operand = start + (length > 1 ? 1 + random() % (length - 1) : 0);
    const auto first = code.begin() + start;
    switch (random() % 12) {
        case 0:
            code.erase(first, first + length);
            break;
        case 1:
            if (other < start) std::rotate(code.begin() + other, first, first + length);
            break;
        case 2:
            code[start] = (code[start] & 0xFFFF0000) | (code[other] & 0xFFFF);
            break;
        case 3:
            code[start] += random() % 9 - 4;
            break;
        case 4:
            code[random() % code.size()] ^= 1U << random() % 32;
            break;
        case 5:
        case 6:
            code[start + length - 1] = awkward_number(random);
            break;
        case 7:
        case 8:
            code[operand] += random() % 9 - 4;
            break;
        case 9:
            code[operand] = code[other + random() % (code[other] >> 16)];
            break;
        default:
            // The same operand of the next instruction of its kind, which is likely to have a fitting type.
            for (const size_t like : starts) {
                if (like < other || code[like] != code[start]) continue;
                code[operand] = code[like + operand - start];
                break;
            }
    }
}

Work awkward_work(std::mt19937& random) {
    Work work;
    work.kind = static_cast<shaders::Launch::Kind>(random() % 4);
    const bool is_tame = random() % 2 == 0;
    for (uint32_t& count : work.count) count = is_tame ? 1 + random() % 9 : std::max(awkward_number(random), 1U);
    for (uint32_t& first : work.first) first = is_tame ? 0 : awkward_number(random);
    work.push.resize(random() % 10);
    for (uint32_t& word : work.push) word = awkward_number(random);
    for (uint32_t binding = 0; binding < 2; ++binding) {
        work.with_size(binding, {awkward_number(random), awkward_number(random), awkward_number(random)});
    }
    return work;
}

void check(const shaders::Shader& shader, const Work& work) {
    ASSERT_TRUE(shader.known || (shader.sites.empty() && shader.bindings.empty()));
    for (size_t i = 0; i < shader.sites.size(); ++i) {
        const shaders::Site& site = shader.sites[i];
        ASSERT_TRUE(site.set == shaders::Site::kAddress || std::ranges::any_of(shader.bindings, [&](const auto& used) {
                        return used.set == site.set && used.binding == site.binding;
                    }));
        const shaders::Footprint footprint = work.footprint(shader, i);
        if (footprint.certainty == Certainty::Never) continue;
        ASSERT_FALSE(footprint.bytes.empty() || footprint.elements.empty() || footprint.x.empty());
        ASSERT_EQ(footprint.doubt == Doubt::None, footprint.exact && footprint.certainty == Certainty::Certain);
        ASSERT_FALSE(footprint.exact && (footprint.reaches_back || footprint.certainty == Certainty::Possible));
        const Stripes& stripes = footprint.stripes;
        ASSERT_TRUE(!stripes ||
                    (stripes.phase < stripes.period && stripes.width < stripes.period && stripes.width > 0));
    }
}

TEST(FuzzShaders, MutatedCode) {
    using Clock = std::chrono::steady_clock;
    const char* seconds = std::getenv("FENCEPOST_FUZZ_SECONDS");
    const uint32_t seed = seconds != nullptr ? std::random_device()() : 1;
    std::cout << "seed " << seed << '\n' << std::flush;
    std::mt19937 random(seed);
    const std::vector<Sample> all = samples(random, seconds != nullptr ? 6 : 1);
    const auto end = Clock::now() + std::chrono::seconds(seconds != nullptr ? std::stoi(seconds) : 0);
    int runs = 0;
    int read = 0;
    for (; runs < kShortRuns || Clock::now() < end; ++runs) {
        Sample sample = all[random() % all.size()];
        for (int changes = 1 << random() % 4; changes > 0; --changes) mutate(sample.code, random);
        Constants constants;
        if (random() % 4 == 0) constants = {{0, awkward_number(random)}, {1, awkward_number(random)}};
        const auto shader = reduce(sample.code, sample.stage, constants);
        read += shader->known ? 1 : 0;
        for (int i = 0; i < 4; ++i) ASSERT_NO_FATAL_FAILURE(check(*shader, awkward_work(random))) << "run " << runs;
    }
    std::cout << runs << " mutants, of which " << read << " were read\n";
    EXPECT_GT(read, runs / 4);
}

}  // namespace
}  // namespace fencepost::test
