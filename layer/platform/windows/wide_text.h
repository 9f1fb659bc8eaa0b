#pragma once

#include <string>
#include <string_view>

// Between UTF-8 and the UTF-16 of Windows. What is not valid becomes U+FFFD.
namespace fencepost::platform {

std::wstring widen(std::string_view text);
std::string narrow(std::wstring_view text);

}  // namespace fencepost::platform
