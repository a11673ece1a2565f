// The aligned and the unthrowing forms of `new`, and a class with a virtual destructor.
// run: --each k --threads 1 --arg i64[]=3,1000000000000000,5
// expect: 0,1,15
#include <cstdint>
#include <memory>
#include <new>
struct alignas(256) Wide {
  char bytes[256];
};
struct Shape {
  virtual ~Shape() = default;
  virtual long area() const = 0;
};
struct Strip : Shape {
  long length;
  Strip(long length) : length(length) {}
  long area() const override { return 3 * length; }
};
extern "C" void k(long, long *p) {
  Wide *volatile wide = new Wide[p[0]];
  p[0] = reinterpret_cast<std::uintptr_t>(wide) % 256;
  delete[] wide;
  char *volatile none = new (std::nothrow) char[p[1]];
  p[1] = !none;
  Shape *volatile made = new Strip(p[2]);
  p[2] = std::unique_ptr<Shape>(made)->area();
}
