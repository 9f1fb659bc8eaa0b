// Disabling or suppressing one rule changes no other rule's findings on unrelated objects.

#include <algorithm>
#include <random>
#include <set>

#include "script.h"

using namespace fencepost::test;

namespace {

// Each has resources of its own, and leaves the script on the graphics queue.
struct Mistake {
    const char* rule;
    void (*make)(Script&);
};

constexpr Mistake kMistakes[] = {
    {kReadAfterWrite,
     [](Script& s) {
         const Buffer data = s.buffer();
         s.overwrite(data);
         s.copy_out(data);
     }},
    {kWriteAfterRead,
     [](Script& s) {
         const Buffer data = s.buffer();
         s.copy_out(data);
         s.overwrite(data);
     }},
    {kWriteAfterWrite,
     [](Script& s) {
         const Image target = s.image();
         s.blit(s.image(), target);
         s.overwrite(target);
     }},
    {kUnproved,
     [](Script& s) {
         const Buffer data = s.buffer();
         s.run_shader("write_anywhere.comp", {storage(data)});
         s.run_shader("read_anywhere.comp", {storage(data)});
     }},
    {kLayoutMismatch, [](Script& s) { s.copy_out(s.image(), {kSource}); }},
    {kUndefinedRead, [](Script& s) { s.copy_out(s.image({.written = false})); }},
    {"memory.cross-queue-race",
     [](Script& s) {
         const Buffer data = s.buffer();
         s.overwrite(data);
         s.flush({}, s.graphics2);
         s.overwrite(data);
         s.flush({}, s.graphics);
     }},
    {"memory.host-write-in-flight",
     [](Script& s) {
         const Buffer data = s.buffer({.mapped = true});
         s.copy_out(data);
         s.flush();
         data.words[0] = 1;
     }},
    {"transfer.missing",
     [](Script& s) {
         const Buffer data = s.buffer();
         VkSemaphore filled = s.semaphore();
         s.run(s.transfer, [&](auto c) { s.fill(c, data); }, {.signals = {{filled}}});
         s.copy_out(data);
         s.flush({.waits = {{filled}}});
     }},
    {"transfer.acquire-without-release",
     [](Script& s) { s.barrier(s.commands(), {.buffer = s.buffer(), .from = s.compute, .to = s.graphics}); }},
    {"lifetime.destroyed-in-use",
     [](Script& s) {
         const Buffer data = s.buffer();
         s.overwrite(data);
         s.flush();
         s.destroy(data.handle);
     }},
    {"descriptor.update-in-use",
     [](Script& s) {
         const Kernel kernel(s, "read_uniform.comp", {.buffer = s.buffer()});
         s.run(s.graphics, kernel);
         s.write(kernel.set, {.buffer = s.buffer()});
     }},
    {"command-buffer.reset-in-use", [](Script& s) { s.rerecord(s.run(s.graphics, {})); }},
    {"event.reset-race",
     [](Script& s) {
         VkEvent flag = s.event();
         s.reset_event(s.commands(), flag, kTransfer);
         s.set_event(s.commands(), flag, kCompute);
     }},
};

std::multiset<std::string> rules_of(const std::vector<LoggedFinding>& findings) {
    std::multiset<std::string> rules;
    for (const LoggedFinding& finding : findings) rules.insert(finding.rule);
    return rules;
}

class RuleIndependence : public Script {
  protected:
    // Makes every mistake in a random order, with submits in random places.
    void expect_all_but(const std::string& hidden, uint32_t seed) {
        SCOPED_TRACE("without " + hidden + ", seed " + std::to_string(seed));
        std::mt19937 random(seed);
        std::vector<Mistake> mistakes(std::begin(kMistakes), std::end(kMistakes));
        std::shuffle(mistakes.begin(), mistakes.end(), random);
        std::multiset<std::string> expected;
        for (const Mistake& mistake : mistakes) {
            mistake.make(*this);
            if (random() % 2 == 0) flush();
            if (mistake.rule != hidden) expected.insert(mistake.rule);
        }
        finish();
        EXPECT_EQ(rules_of(findings()), expected);
    }

  private:
    void program() override {
        uint32_t seed = 0;
        for (const Mistake& hidden : kMistakes) {
            ++seed;
            const std::string none = sandbox->write_file("none.txt", "");
            restart({{"disable", ""}, {"suppressions", none}});
            expect_all_but("", seed);
            restart({{"disable", hidden.rule}});
            expect_all_but(hidden.rule, seed);
            restart({{"disable", ""},
                     {"suppressions", sandbox->write_file("one.txt", std::string("rule:") + hidden.rule + "\n")}});
            expect_all_but(hidden.rule, seed);
        }
        restart({{"suppressions", sandbox->path("none.txt")}});
    }
};

[[maybe_unused]] const bool kIndependenceAdded =
    FENCEPOST_ADD_SCRIPT(RuleIndependence, "RuleIndependence", HidingOneRuleChangesNoOther, "", .apis = kSync2);

}  // namespace
