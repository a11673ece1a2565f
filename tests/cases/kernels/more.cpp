// Each kernel maps in[i] to out[i], or throws.
#include <algorithm>
#include <array>
#include <bitset>
#include <cstdint>
#include <iostream>
#include <numeric>
#include <span>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>

#define KERNEL(name) extern "C" void name(int64_t i, const int32_t *in, int32_t *out)

struct Odd : std::runtime_error {
  explicit Odd(int32_t x) : std::runtime_error("odd: " + std::to_string(x)) {}
};

KERNEL(several_types) {
  if (in[i] < 0) {
    if (in[i] == -1)
      throw std::invalid_argument("minus one");
    if (in[i] == -2)
      throw 42;
    throw Odd(in[i]);
  }
  out[i] = in[i];
}

KERNEL(message_built_first) {
  if (in[i] % 7 == 3) {
    std::string message = "value ";
    message += std::to_string(in[i]);
    message += " is not allowed";
    throw std::out_of_range(message);
  }
  out[i] = in[i] % 7;
}

KERNEL(message_from_stream) {
  if (in[i] % 4 == 1) {
    std::ostringstream stream;
    stream << "thread " << i << " failed";
    std::cerr << stream.str() << std::endl;
    throw std::logic_error(stream.str());
  }
  out[i] = in[i] % 4;
}

[[noreturn]] static void fail(const std::string &why) { throw std::runtime_error(why); }

struct Guard {
  int32_t *count;
  ~Guard() { ++*count; }
};

__attribute__((noinline)) static int32_t checked(int32_t x) {
  if (x % 6 == 5)
    fail("five over, at " + std::to_string(x));
  return x / 6;
}

KERNEL(destructors) {
  int32_t count = 0, result = 0;
  {
    const Guard guard{&count};
    result = checked(in[i]);
  }
  out[i] = result + count;
}

static int32_t must_not_throw(int32_t x) noexcept { return checked(x); }
KERNEL(through_noexcept) { out[i] = must_not_throw(in[i]); }

KERNEL(harmless_catches) {
  try {
    try {
      out[i] = checked(in[i]);
    } catch (const std::out_of_range &) {
      out[i] = -1;
    }
  } catch (const std::bad_alloc &) {
    out[i] = -2;
  }
}

KERNEL(rethrow) {
  try {
    out[i] = checked(in[i]);
  } catch (...) {
    throw;
  }
}

KERNEL(containers) {
  std::array<int32_t, 6> values{5, in[i] % 9, 3, 8, in[i] % 4, 1};
  std::reverse(values.begin(), values.end());
  const std::span<const int32_t> view(values);
  const std::bitset<12> bits(0xa5a);
  out[i] = *std::max_element(view.begin(), view.end()) + std::accumulate(view.begin(), view.end(), 0) +
           view[static_cast<uint32_t>(in[i]) % 7] + bits.test(static_cast<uint32_t>(in[i]) % 13);
}

KERNEL(clamp_and_text) {
  const int32_t low = in[i] % 10, high = 5, value = 3;
  out[i] = std::clamp(value, low, high) + std::string_view("abcdefgh").at(static_cast<uint32_t>(in[i]) % 9);
}

KERNEL(choice_of_texts) {
  const std::string_view text = in[i] & 2 ? "three" : "one";
  out[i] = text.back() + (text == "one");
}

KERNEL(variants) {
  std::variant<int32_t, float> value = in[i];
  if (in[i] % 3 == 0)
    value = 1.5f;
  out[i] = std::get<int32_t>(value);
}

struct Shape {
  virtual ~Shape() = default;
  virtual int32_t sides(int32_t x) const = 0;
};
struct Square : Shape {
  int32_t sides(int32_t x) const override { return checked(x) + 4; }
};
struct Line : Shape {
  int32_t sides(int32_t) const override { return 1; }
};
KERNEL(virtual_calls) {
  const Square square;
  const Line line;
  const Shape *shape = in[i] & 1 ? static_cast<const Shape *>(&square) : &line;
  out[i] = shape->sides(in[i]);
}

struct Quiet : std::exception {
  const char *what() const noexcept override { return "told by what"; }
};
KERNEL(after_the_message) {
  const std::array<int32_t, 2> pair{1, 2};
  if (in[i] < 0) {
    const std::string message = "negative: " + std::to_string(in[i]);
    out[i] = -7;
    if (in[i] == -2)
      throw Quiet();
    throw std::runtime_error(message);
  }
  if (in[i] > 0)
    throw std::range_error(std::to_string(pair.at(in[i])));
}

__attribute__((noinline)) static void require(bool holds, const char *why) {
  if (!holds)
    throw std::invalid_argument(why);
}
KERNEL(merged_and_told) {
  require(in[i] != 1, "is one");
  require(in[i] != 2, "is two");
  if (in[i] > 9) {
    const std::string message = std::to_string(in[i]);
    if (in[i] & 1)
      throw std::underflow_error(message);
    throw std::overflow_error(message);
  }
}
