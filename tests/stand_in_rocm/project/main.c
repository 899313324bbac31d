#include <stdio.h>
#include <stdlib.h>

int answer(int place);

int main(int argc, char** argv) {
  printf("%d\n", answer(argc > 1 ? atoi(argv[1]) : 0));
  return 0;
}
