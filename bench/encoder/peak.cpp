// Prints the int8 multiply-adds a second of a loop that does nothing else, on one thread for each core.
// Usage: peak INSTRUCTION_SET THREADS
#include <chrono>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

constexpr long kRounds = 100'000'000;

// Twelve sums that do not wait for each other.
#define TWELVE(step) step(2) step(3) step(4) step(5) step(6) step(7) step(8) step(9) step(10) step(11) step(12) step(13)
#define VNNI_512(sum) "vpdpbusd %zmm0, %zmm1, %zmm" #sum "\n"
#define VNNI_256(sum) "%{vex%} vpdpbusd %%ymm0, %%ymm1, %%ymm" #sum "\n"
// The least that AVX2 needs: a product into 16 bits, and an addition.
#define AVX2(sum) "vpmaddubsw %ymm0, %ymm1, %ymm14\n vpaddw %ymm14, %ymm" #sum ", %ymm" #sum "\n"

void spin(const std::string& set) {
  if (set == "avx512-vnni")
    for (long i = 0; i < kRounds; i++) asm volatile(TWELVE(VNNI_512));
  else if (set == "avx-vnni")
    for (long i = 0; i < kRounds; i++) asm volatile(TWELVE(VNNI_256) :);
  else
    for (long i = 0; i < kRounds; i++) asm volatile(TWELVE(AVX2));
}

int main(int, char** args) {
  const std::string set = args[1];
  std::vector<std::thread> threads(std::stoi(args[2]));
  const auto start = std::chrono::steady_clock::now();
  for (auto& thread : threads) thread = std::thread(spin, set);
  for (auto& thread : threads) thread.join();
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  std::printf("%.0f\n", threads.size() * kRounds * 12 * (set == "avx512-vnni" ? 64 : 32) / seconds.count());
}
