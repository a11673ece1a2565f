// Before C++20 a module leaves most of std::string to the shared library. The answers are from libstdc++ itself.
// compile: -std=c++17
// run: --each k --threads 4 --arg i32[]=0,1,3,40
// expect: 908677,382250,576135,966284
#include <string>
static unsigned hash(unsigned sum, const std::string &text) {
  for (const char *at = text.c_str(); *at; at++)
    sum = sum * 31 + *at;
  return sum * 31 + text.size();
}
extern "C" void k(long i, int *p) {
  std::string s = "hello";
  for (int n = 0; n < p[i]; n++) {
    s += "abc";
    s.push_back('a' + n % 26);
    s.append(2, 'y');
  }
  std::string t = s + s;
  t.insert(1, "zz");
  t.erase(2, 3);
  t.replace(0, 1, t.data() + 2, 4);
  t.replace(1, 5, "q");
  t.append(t);
  unsigned sum = hash(0, t);
  t = s;
  t.resize(2 * p[i], '!');
  t.reserve(100);
  t += std::to_string(p[i]);
  sum = hash(sum, t) + t.find("bc") + 3 * t.find('y') + 5 * t.rfind('l') + 7 * t.rfind("ab") + 11 * (t < s);
  sum += s.find_first_of("oy") + 3 * s.find_last_not_of('y') + 5 * s.find_first_not_of("ehl") + (s.compare("hello") > 0);
  t.swap(s);
  s.shrink_to_fit();
  sum = hash(hash(sum, s), t.substr(1));
  s.assign(3, 'a');
  p[i] = hash(hash(sum, s), std::string(p[i], 'x')) % 1000000;
}
