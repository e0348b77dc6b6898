// A program in any language: it passes the speed on, unless something is near.
// A real one would use a JSON library, and call its node's own callbacks from this loop.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double number(const char *line, const char *key) {
  const char *found = strstr(line, key);
  return found ? strtod(found + strlen(key), NULL) : 0;
}

int main(void) {
  char line[4096];
  double metres = 1e9;
  while (fgets(line, sizeof line, stdin)) {
    if (strstr(line, "\"topic\":\"/range\"")) metres = number(line, "\"metres\":");
    if (strstr(line, "\"topic\":\"/smooth\"")) {
      double speed = metres < 0.5 ? 0 : number(line, "\"speed\":");
      printf("[{\"topic\":\"/cmd_vel\",\"message\":{\"speed\":%.17g}}]\n", speed);
    } else {
      puts("[]");
    }
    fflush(stdout);
  }
}
