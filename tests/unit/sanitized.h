/* How much a test can afford. SANITIZED is 1 in a build with AddressSanitizer, and 0 in any other. */
#ifndef FOIBLE_TESTS_SANITIZED_H
#define FOIBLE_TESTS_SANITIZED_H

#include <stdlib.h>

/* `./dev thorough` sets this. Without it the longest tests take a smaller sample, to keep CI in time. */
#define THOROUGH (getenv("FOIBLE_THOROUGH") != NULL)

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define SANITIZED 1
#endif
#endif
#ifndef SANITIZED
#define SANITIZED 0
#endif

#endif
