// The room of many small blocks serves one large one, once they are freed.
// on: pocl intel amdgpu+ metal+
// run: --heap 65536 --each k --threads 1 --arg i32[]=1900,60000
// expect: 1900,7
// run: --heap 65536 --each k --threads 1 --arg i32[]=2100,1
// expect: throws 0
// run: --heap 65536 --each k --threads 1 --arg i32[]=1,66000
// expect: throws 0
#include <stdlib.h>
struct Link {
  struct Link *next;
};
void k(long i, int *p) {
  struct Link *volatile list = NULL;
  for (int n = 0; n < p[0]; n++) {
    struct Link *link = malloc(sizeof *link);
    link->next = list;
    list = link;
  }
  for (p[0] = 0; list; p[0]++) {
    struct Link *first = list;
    list = first->next;
    free(first);
  }
  char *volatile large = malloc(p[1]);
  large[p[1] - 1] = 7;
  p[1] = large[p[1] - 1];
  free(large);
}
