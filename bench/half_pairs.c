// All 2^32 pairs of halves through -(a * b) against (-a) * b, vectorised by hand. Prints the seconds.
#include <immintrin.h>
#include <stdio.h>
#include <time.h>

#ifdef __AVX512F__
enum { LANES = 16 };
#define WIDEN(x) _mm512_cvtph_ps((__m256i)(x))
#define NARROW(x) (Halves) _mm512_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT)
#else
enum { LANES = 8 };
#define WIDEN(x) _mm256_cvtph_ps((__m128i)(x))
#define NARROW(x) (Halves) _mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT)
#endif
typedef short Halves __attribute__((vector_size(2 * LANES)));

int main(void) {
  const short sign = -0x8000;
  Halves first, wrong = {0};
  for (int lane = 0; lane < LANES; lane++) first[lane] = lane;
  clock_t started = clock();
  for (int bits = 0; bits < 1 << 16; bits++) {
    Halves a = (Halves){0} + (short)bits, b = first;
    for (int block = 0; block < (1 << 16) / LANES; block++, b += LANES) {
      Halves x = NARROW(WIDEN(a) * WIDEN(b)) ^ sign, y = NARROW(WIDEN(a ^ sign) * WIDEN(b));
      wrong |= (x != y) & ~(((x & 0x7fff) > 0x7c00) & ((y & 0x7fff) > 0x7c00));
    }
  }
  printf("%f\n", (double)(clock() - started) / CLOCKS_PER_SEC);
  for (int lane = 0; lane < LANES; lane++)
    if (wrong[lane]) return 1;
  return 0;
}
