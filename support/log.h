// The daemons' log. Each message is written to standard error as one line. Any thread may log.
#pragma once

#include <fmt/core.h>

#include <string_view>

namespace berth {

enum class LogLevel { kDebug, kInfo, kWarn, kError };
enum class LogFormat { kText, kJson };

// Call this before any thread starts. By default the log is text, and has the levels from kInfo up.
void ConfigureLog(LogLevel level, LogFormat format);

// Control characters in the message are escaped, so no text from outside can forge a line.
void Log(LogLevel level, fmt::string_view format, fmt::format_args args);

template <typename... Args>
void LogDebug(fmt::format_string<Args...> format, Args&&... args) {
  Log(LogLevel::kDebug, format, fmt::make_format_args(args...));
}
template <typename... Args>
void LogInfo(fmt::format_string<Args...> format, Args&&... args) {
  Log(LogLevel::kInfo, format, fmt::make_format_args(args...));
}
template <typename... Args>
void LogWarn(fmt::format_string<Args...> format, Args&&... args) {
  Log(LogLevel::kWarn, format, fmt::make_format_args(args...));
}
template <typename... Args>
void LogError(fmt::format_string<Args...> format, Args&&... args) {
  Log(LogLevel::kError, format, fmt::make_format_args(args...));
}

}  // namespace berth
