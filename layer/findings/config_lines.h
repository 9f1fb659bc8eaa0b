#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace fencepost {

struct ConfigLine {
    size_t number = 0;
    std::string text;
};

struct ConfigFile {
    std::vector<ConfigLine> lines;  // trimmed, without comments, never empty
    std::string problem;            // why the file could not be read
};

// Reads a settings or suppressions file, whichever line ends it has and with or without a byte order mark.
ConfigFile read_config_file(const std::string& path);
ConfigFile parse_config_text(std::string_view text);

}  // namespace fencepost
