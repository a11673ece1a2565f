/* SANITIZED is 1 in a build with AddressSanitizer, and 0 in any other. */
#ifndef FOIBLE_TESTS_SANITIZED_H
#define FOIBLE_TESTS_SANITIZED_H

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define SANITIZED 1
#endif
#endif
#ifndef SANITIZED
#define SANITIZED 0
#endif

#endif
