#include "generator.h"

#include <array>

namespace fencepost::test {
namespace {

constexpr uint32_t kSmallConstants = 4;

constexpr const char* kDeclarations = R"(#version 460
#extension GL_EXT_buffer_reference : require
layout(constant_id = 0) const bool kClamps = false;
layout(binding = 0) buffer B0 { uint b0[]; };
layout(binding = 1) buffer B1 { uint b1[]; };
layout(binding = 2) buffer B2 { uint b2[]; };
layout(binding = 3) buffer B3 { uint b3[]; };
layout(binding = 4) buffer B4 { uint b4[]; };
layout(binding = 5) buffer Entry { uint at[]; } table[3];
layout(binding = 6, r32ui) uniform uimage2D image;
layout(binding = 8) readonly buffer Input { uint given[]; };
layout(binding = 9) buffer Reached { uint reached[]; };
layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };
layout(push_constant) uniform Push { Words words; uint p0; uint p1; uint p2; uint p3; uint wild; };
uint word(uint i) { return kClamps ? min(i, 1024) : i; }
ivec2 texel(uint x, uint y) { return ivec2(kClamps ? min(x, 32) : x, kClamps ? min(y, 32) : y); }
)";

// Draws are made one statement at a time, since C++ leaves the order of operands open and a seed must mean one shader.
class Generator {
  public:
    explicit Generator(std::mt19937& random) : random_(random) {}

    std::string shader() {
        std::string text = kDeclarations + expand("layout(local_size_x = $G, local_size_y = $g) in;\n");
        std::string calls;
        for (target_ = 0; target_ < kTargetCount; ++target_) {
            const std::string name = "fill" + std::to_string(target_);
            names_.clear();
            text += "void " + name + "() {\n" + statement(1 + below(4)) + "}\n";
            calls += name + "(); ";
        }
        return text + "void main() { " + calls + "}\n";
    }

  private:
    uint32_t below(uint32_t limit) { return random_() % limit; }
    std::string one_of(std::initializer_list<const char*> forms) { return expand(forms.begin()[below(forms.size())]); }

    // Fills each $ of a form from the left.
    std::string expand(const std::string& form) {
        std::string text;
        for (size_t i = 0; i < form.size(); ++i) text += form[i] == '$' ? part(form[++i]) : std::string(1, form[i]);
        return text;
    }

    std::string part(char kind) {
        switch (kind) {
            case 'G':
                return one_of({"1", "2", "3", "4", "8"});
            case 'g':
                return one_of({"1", "1", "2", "3"});
            case 'k':
                return std::to_string(1 + below(5)) + "u";
            case 'p':
                return "p" + std::to_string(below(kSmallConstants));
            case 'u':  // uniform and small
                return one_of({"$k", "$p", "$p", "0u", "($p + $k)", "($p * 2u)", "gl_NumWorkGroups.x", "min($p, $p)"});
            case 'i':
                return one_of({"gl_GlobalInvocationID.x", "gl_GlobalInvocationID.x", "gl_GlobalInvocationID.x",
                               "gl_GlobalInvocationID.y", "gl_GlobalInvocationID.y", "gl_LocalInvocationID.x",
                               "gl_WorkGroupID.x", "gl_LocalInvocationIndex"});
            case 'v':
                return !names_.empty() && below(3) != 0 ? names_[below(names_.size())] : part('i');
            case 'm':
                return one_of({"given[$k]", "given[$i % 16u]"});
            case 'e':
                return one_of({"$v", "$v", "$v", "($v + $u)", "($v + $u)", "($v * $k + $u)", "($v * $u + $v)",
                               "($v * $k + $v)", "($e - $u)", "$u", "$E"});
            case 'E':
                return one_of(
                    {"($e / $k)",        "($e % $k)",         "($e >> 2)",          "(($v * 4u + $u) >> 2)",
                     "($e & $k)",        "min($e, $u)",       "max($e, $u)",        "uint(clamp(int($e), 0, int($u)))",
                     "($u * 3u - $v)",   "($e + wild)",       "($v * wild)",        "($v + $m)",
                     "($v + ($m & 3u))", "($v * $v)",         "($U ? $e : $e)",     "($c ? $e : $e)",
                     "($v << 1 | 1u)",   "uint(int($e) / 2)", "uint(int($e) >> 1)", "($v << $p % 3u)",
                     "($e + $e)"});
            case 'o':
                return one_of({"<", "<", "<", "<=", ">", ">=", "==", "!="});
            case 'U':
                return one_of({"($p $o $k)", "($p $o $p)", "(wild $o $p)"});
            case 'c':
                return one_of(
                    {"($v $o $u)", "($v $o $u)", "($v < $u)", "($e $o $u)", "(int($e) $o int($u))", "$U", "$C"});
            case 'C':
                return one_of({"($c && $c)", "($c || $c)", "($U || $c)", "($c && $m > 3u)", "($c || $m > 3u)", "!$c",
                               "($e $o $e)", "($v < $m)", "($m $o $u)", "($e $o wild)", "(int($e) $o int(wild))",
                               "($v < min($u, $e))", "any(greaterThanEqual(gl_GlobalInvocationID.xy, uvec2($u, $u)))"});
            default:
                return {};
        }
    }

    std::string store() {
        const std::string mark = "reached[" + std::to_string(target_) + "] = 1;\n";
        if (target_ == kImageBinding) {
            const std::string place =
                one_of({"$e, $e", "gl_GlobalInvocationID.x + $u, gl_GlobalInvocationID.y + $u", "$v, $v"});
            return mark + "imageStore(image, texel(" + place + "), uvec4(1));\n";
        }
        std::string array = target_ == kAddressTarget ? "words.at" : "b" + std::to_string(target_);
        if (target_ == kTableBinding) array = one_of({"table[$p % 3u].at", "table[1].at"});
        const std::string index = part('e');
        std::string text = mark + array + "[word(" + index + ")] = 1;\n";
        const std::string neighbour = array + "[word(" + index + " + $k)] = 1;\n";
        while (below(4) == 0) text += expand(neighbour);
        return text;
    }

    // Every loop ends within some tens of iterations.
    std::string loop(uint32_t depth) {
        const std::string name = "i" + std::to_string(names_.size());
        const std::string start = one_of({"0u", "0u", "$u", "$i"});
        const std::string bound = one_of({"$u", "$u", "$u", "$u * 3u", "$i", "$m"});
        const std::string step = one_of({"1u", "1u", "$k", "($p + 1u)", "gl_NumWorkGroups.x * gl_WorkGroupSize.x"});
        const std::string extra = "j" + std::to_string(names_.size());
        const std::string before = "uint " + name + " = " + start + ", " + extra + expand(" = $e;\n");
        names_.insert(names_.end(), {name, name, extra});
        ++loop_depth_;
        std::string body = "{" + statement(depth) + "}";
        if (below(4) == 0) body += one_of({"if ($c) break;\n", "if ($c) return;\n", "if ($c) continue;\n"});
        body += extra + one_of({" += $u;\n", " -= $k;\n", " += $v;\n", " *= 2u;\n", " = $e;\n"});
        --loop_depth_;
        const std::string advance = name + " += " + step;
        const std::string test = name + " < " + bound;
        const std::array<std::string, 9> forms = {
            "for (; " + test + "; " + name + " = 2u * " + name + " + 1u) {" + body + "}",
            "for (; " + test + "; " + advance + ") { if (" + name + expand(" $o $u && $m > 3u) break;") + body + "}",
            "for (; " + test + "; " + advance + ") {" + body + "}",
            "for (; " + name + " <= " + bound + "; " + advance + ") {" + body + "}",
            "for (; " + name + " < " + start + " + 3u; " + advance + ") {" + body + "}",
            "for (; " + name + " != " + start + " + " + bound + "; ++" + name + ") {" + body + "}",
            "for (" + name + " = " + bound + "; int(" + name + ") >= int(" + start + "); " + name + " -= " + step +
                ") {" + body + "}",
            "do {" + body + "} while ((" + advance + ") < " + bound + ");",
            "for (;; " + advance + ") { if (!(" + test + ")) break;" + body + "}"};
        std::string text = before + forms[below(4) == 0 ? 2 : below(forms.size())] + "\n";
        if (below(6) == 0) text += store();
        names_.resize(names_.size() - 3);
        return "{" + text + "}";
    }

    std::string statement(uint32_t depth) {
        if (depth-- <= 1) return store();
        const uint32_t kind = below(10);
        if (kind < 3 && loop_depth_ < 2) return loop(depth);
        std::string text;
        if (kind < 5) {
            text = expand("if ($c) {\n");
            text += statement(depth) + "}";
            return below(4) == 0 ? text + " else {\n" + statement(depth) + "}\n" : text + "\n";
        }
        if (kind < 7) {
            text = loop_depth_ == 0
                       ? one_of({"if ($c) return;\n", "if ($c) return;\n", "if ($c) { if ($c) return; }\n"})
                       : one_of({"if ($c) return;\n", "if ($c) break;\n"});
            return text + statement(depth);
        }
        const std::string name = "n" + std::to_string(names_.size());
        text = "uint " + name + expand(" = $e;\n");
        if (below(4) == 0) text += expand("if ($c) " + name + " += $u;\n");
        if (below(8) == 0) {
            text += expand("switch ($p) { case 1: " + name + " += $k; case 2: " + name +
                           " += $i; break; case 3: return; }\n");
        }
        names_.push_back(name);
        text += statement(depth + below(2));
        names_.pop_back();
        return "{" + text + "}";
    }

    std::mt19937& random_;
    uint32_t target_ = 0;
    uint32_t loop_depth_ = 0;
    std::vector<std::string> names_;
};

}  // namespace

std::string generate_shader(std::mt19937& random) { return Generator(random).shader(); }

std::vector<uint32_t> generate_push_constants(std::mt19937& random) {
    std::vector<uint32_t> words(2);
    for (uint32_t i = 0; i < kSmallConstants; ++i) words.push_back(random() % (random() % 2 == 0 ? 5 : 13));
    // Near a place where numbers wrap.
    const uint32_t quarter = random() % 4;
    words.push_back((quarter << 30) + random() % 17 - 8);
    return words;
}

}  // namespace fencepost::test
