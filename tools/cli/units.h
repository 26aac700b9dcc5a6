// Quantities as people read and type them.
#pragma once

#include <string>
#include <string_view>

namespace gemmsmith::cli {

/// Such as "12.3 us", "4.56 s", "2 min 05 s" or "1 h 12 min".
std::string human_duration(double seconds);
/// The same for a kernel's time, which has a "~" before it if it is an estimate.
std::string human_time(double microseconds, bool measured = true);

/// Such as "512 B" or "1.50 MiB".
std::string human_bytes(double bytes);

/// With an SI prefix, such as "583 TFLOP/s" for the unit "FLOP/s".
std::string human_amount(double amount, std::string_view unit);

/// The seconds in "90s", "5m", "1.5h", "1h30m" or a bare number. Throws an InputError that names `flag`.
double parse_duration(std::string_view text, std::string_view flag);

}  // namespace gemmsmith::cli
