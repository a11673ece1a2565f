/* until TEXT COMMAND...: starts the command on a terminal, and prints the milliseconds until it has shown the text,
 * then those of processor time that it had used. */
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

int main(int argc, char **argv) {
  static char output[1 << 16];
  int master = -1;
  const double start = milliseconds();
  const pid_t pid = argc > 2 ? forkpty(&master, NULL, NULL, NULL) : -1;
  if (pid <= 0) {
    if (pid == 0)
      execvp(argv[2], argv + 2);
    return 2;
  }
  size_t size = 0;
  for (ssize_t count = 1; count > 0 && !strstr(output, argv[1]); size += count > 0 ? (size_t)count : 0)
    count = read(master, output + size, sizeof output - size - 1);
  const double elapsed = milliseconds() - start;
  struct rusage usage;
  kill(pid, SIGKILL);
  wait4(pid, NULL, 0, &usage);
  if (!strstr(output, argv[1]))
    return 1;
  printf("%.3f %.3f\n", elapsed,
         (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e3 +
             (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e3);
  return 0;
}
