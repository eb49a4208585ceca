// Allocates by each form of operator new, the size in its caller's name, and keeps only the first block. Exits with 0
// if running out of memory calls the new-handler and throws. Built with -shared, `run` does the same as a plugin.
#include <cstdint>
#include <new>

#define NOINLINE __attribute__((noinline))

namespace
{
struct Plain {
    char bytes[201];
};

struct alignas(256) Aligned {
    char bytes[512];
};

void *volatile kept;
void *volatile first;
volatile std::size_t too_much = SIZE_MAX / 4;
bool handler_ran;

template <typename T> T *keep(T *block)
{
    kept = block;
    return block;
}
} // namespace

extern "C" {
NOINLINE Plain *new_201()
{
    return keep(new Plain);
}

NOINLINE char *array_202()
{
    return keep(new char[202]);
}

NOINLINE char *nothrow_203()
{
    return keep(new (std::nothrow) char[203]);
}

NOINLINE Aligned *aligned_512()
{
    return keep(new Aligned);
}

NOINLINE Aligned *aligned_array_1024()
{
    return keep(new (std::nothrow) Aligned[2]);
}

int run()
{
    first = new_201();
    delete[] array_202();
    delete[] nothrow_203();
    delete aligned_512();
    delete[] aligned_array_1024();
    if (keep(new (std::nothrow) char[too_much]))
        return 1;
    std::set_new_handler([] {
        handler_ran = true;
        std::set_new_handler(nullptr);
    });
    try {
        keep(new char[too_much]);
    } catch (const std::bad_alloc &) {
        return handler_ran ? 0 : 1;
    }
    return 1;
}
}

int main()
{
    return run();
}
