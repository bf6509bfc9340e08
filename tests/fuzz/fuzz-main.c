/* libFuzzer's entry point. FUZZ_TARGET names one of the functions in fuzz.h. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput (const guint8 *data, size_t size);

int
LLVMFuzzerTestOneInput (const guint8 *data, size_t size)
{
  FUZZ_TARGET (data, size);
  return 0;
}
