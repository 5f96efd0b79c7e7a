/* Runs a program through the C API on one thread: `embedded FILE SETTING`. */
#include "runtime/script/coupler.h"

#include <stdio.h>

int main(int count, char **words) {
  if (count != 3) return 2;
  const char *setting = words[2];
  Coupler *coupler =
      coupler_new(&(CouplerOptions){.settings = &setting, .setting_count = 1, .threads = 1});
  if (!coupler) return 1;
  CouplerStatus status = coupler_run_file(coupler, words[1]);
  fputs(coupler_errors(coupler), stderr);
  coupler_free(coupler);
  return status != COUPLER_OK;
}
