// Makes the built-in scorer a plug-in that needs every permitted import. It traps at
// the start unless each does what docs/scorer.md says. wasi.wasm was built by
//
//   clang-14 --target=wasm32 -O2 -ffreestanding -mbulk-memory -msimd128 -c wasi.c ../../../wasm/src/scorer.c
//   wasm-ld-14 --no-entry --strip-all --stack-first -z stack-size=16384 -o wasi.wasm wasi.o scorer.o

#include <stdint.h>

#define WASI(name) __attribute__((import_module("wasi_snapshot_preview1"), import_name(#name))) name

int WASI(args_sizes_get)(uint32_t *, uint32_t *);
int WASI(environ_sizes_get)(uint32_t *, uint32_t *);
int WASI(args_get)(int, int);
int WASI(environ_get)(int, int);
int WASI(sched_yield)(void);
int WASI(clock_time_get)(int, uint64_t, uint64_t *);
int WASI(random_get)(void *, int);
int WASI(poll_oneoff)(int, int, int, uint32_t *);
int WASI(fd_write)(int, const uintptr_t *, int, uint32_t *);
int WASI(fd_close)(int);
int WASI(fd_fdstat_get)(int, int);
int WASI(fd_fdstat_set_flags)(int, int);
int WASI(fd_filestat_get)(int, int);
int WASI(fd_prestat_get)(int, int);
int WASI(fd_prestat_dir_name)(int, int, int);
int WASI(fd_read)(int, int, int, int);
int WASI(fd_seek)(int, int64_t, int, int);
void WASI(proc_exit)(int);

enum { BAD_DESCRIPTOR = 8 };

static void expect(int holds) {
    if (!holds) {
        proc_exit(1);
        __builtin_trap();
    }
}

__attribute__((export_name("_initialize"))) void initialize(void) {
    uint32_t words[] = {1, 1, 1, 1, 1, 1};
    expect(args_sizes_get(&words[0], &words[1]) == 0 && environ_sizes_get(&words[2], &words[3]) == 0);
    expect(random_get(&words[4], sizeof words[4]) == 0 && poll_oneoff(0, 0, 0, &words[5]) == 0);
    for (int i = 0; i < 6; i++) {
        expect(words[i] == 0);
    }
    expect(args_get(0, 0) == 0 && environ_get(0, 0) == 0 && sched_yield() == 0);

    uint64_t now = 0;
    expect(clock_time_get(0, 0, &now) == 0 && now == 1000000000);

    const uintptr_t vectors[] = {(uintptr_t)"ab", 2, (uintptr_t)"cde", 3};
    expect(fd_write(1, vectors, 2, &words[0]) == 0 && words[0] == 5);

    expect(fd_close(3) == BAD_DESCRIPTOR && fd_read(0, 0, 0, 0) == BAD_DESCRIPTOR);
    expect(fd_fdstat_get(3, 0) == BAD_DESCRIPTOR && fd_fdstat_set_flags(3, 0) == BAD_DESCRIPTOR);
    expect(fd_filestat_get(3, 0) == BAD_DESCRIPTOR && fd_seek(3, 0, 0, 0) == BAD_DESCRIPTOR);
    expect(fd_prestat_get(3, 0) == BAD_DESCRIPTOR && fd_prestat_dir_name(3, 0, 0) == BAD_DESCRIPTOR);
}
