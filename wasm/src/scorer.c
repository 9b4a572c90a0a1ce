// The graph scorer: spreads a viewer's score along friendships for up to three rounds.
// docs/reference/scorer.md describes the algorithm and the ABI.
// Freestanding C for wasm32, with no imports.

#include <stdbool.h>
#include <stdint.h>
#include <wasm_simd128.h>

#define EXPORT(name) __attribute__((export_name(#name))) name

enum {
    ABI_VERSION = 2,
    // A round at most doubles the sum of all scores, so after three every score fits 32 bits.
    VIEWER_SCORE = 100 << 22,
    MAX_CUTS = 2,
    PAGE_BYTES = 1 << 16,
    FIRST_TABLE_BITS = 17,
    DENSE_BITS = 5, // a table with more than one slot in 32 filled is quicker to sweep
    DIGIT_BITS = 11,
    DIGITS = 1 << DIGIT_BITS,
    OVERRUN = 3, // how many items a loop over vectors may go past the end of a list
};

// An Entry has a score in its high half and a key in its low half. The key is the node plus one,
// so zeroed memory is an empty table.
typedef uint64_t Entry;

static Entry entry(uint32_t node, uint32_t score) { return (Entry)score << 32 | (node + 1); }
static uint32_t key_of(Entry e) { return (uint32_t)e; }
static uint32_t node_of(Entry e) { return key_of(e) - 1; }
static uint32_t score_of(Entry e) { return (uint32_t)(e >> 32); }

// Four words in a vector. Whatever its width, an access to memory costs one bounds check.
typedef uint32_t Quad __attribute__((vector_size(16), aligned(4), may_alias));

// Memory is never freed: buffers serve one viewer after another, and the host drops an instance
// that has grown large.

typedef struct {
    void *data;
    uint64_t bytes;
} Buffer;

// Returns fresh zeroed pages, or traps if there are none.
static void *allocate(uint64_t bytes) {
    uintptr_t first = __builtin_wasm_memory_grow(0, (bytes + PAGE_BYTES - 1) / PAGE_BYTES);
    if (first == UINTPTR_MAX) {
        __builtin_trap();
    }
    return (void *)(first * PAGE_BYTES);
}

// Makes room for count items. What the buffer held may be lost.
static void *reserve(Buffer *buffer, uint64_t count, uint32_t item_bytes) {
    uint64_t bytes = count * item_bytes;
    if (bytes > buffer->bytes) {
        buffer->bytes = bytes + bytes / 2;
        buffer->data = allocate(buffer->bytes);
    }
    return buffer->data;
}

// The table sums a round's scores, by linear probing. It is never more than half full.

static struct {
    Entry *slots;
    Entry *volatile end; // read only on a collision; volatile keeps it from taking a register
    Entry **filled;      // the slots in use, oldest first
    uint32_t count;
    uint32_t bits;
} table;

static const uint32_t GOLDEN_RATIO = 0x9E3779B1;

// Whether the entry belongs to another key. Whether a node is new is a coin toss that no processor
// predicts, so the two tests share one branch.
static bool collides(Entry e, uint32_t key) { return (uint64_t)key_of(e) * (key_of(e) ^ key) != 0; }

// Adds points, the high half of an entry, to the key, whose search begins at the slot. Returns the
// new end of the filled slots.
static Entry **put(Entry **filled, Entry *slot, uint32_t key, Entry points) {
    Entry found = *slot;
    if (__builtin_expect(!collides(found, key), true)) {
        *slot = (found | key) + points;
    } else {
        do {
            if (++slot == table.end) {
                slot = table.slots;
            }
            found = *slot;
        } while (collides(found, key));
        // volatile keeps the two stores apart, so the usual one shares its load's bounds check.
        *(volatile Entry *)slot = (found | key) + points;
    }
    *filled = slot;
    return filled + (found == 0);
}

// Returns the addresses of the slots where the searches for four keys begin.
static Quad first_slots(Quad keys, const Entry *slots, uint32_t shift) {
    Quad indexes = (Quad)wasm_u32x4_shr((v128_t)(keys * GOLDEN_RATIO), shift);
    return (uint32_t)slots + indexes * (uint32_t)sizeof(Entry);
}

// Adds a score to each of the nodes, for which there must be room.
//
// Most of the time goes here. Inlined, the loops would spill their variables under wazero's
// compiler.
__attribute__((noinline)) static void add(uint32_t score, const uint32_t *node, uint32_t count) {
    const uint32_t *end = node + count;
    Entry *slots = table.slots;
    Entry **filled = table.filled + table.count;
    uint32_t shift = 32 - table.bits;
    Entry points = (Entry)score << 32;
    for (; end - node >= 4; node += 4) {
        Quad keys = *(const Quad *)node + 1;
        Quad addresses = first_slots(keys, slots, shift);
#pragma unroll
        for (int i = 0; i < 4; i++) {
            filled = put(filled, (Entry *)addresses[i], keys[i], points);
        }
    }
    for (; node != end; node++) {
        uint32_t key = *node + 1;
        filled = put(filled, slots + (key * GOLDEN_RATIO >> shift), key, points);
    }
    table.count = filled - table.filled;
}

// Like add, but each node has a score of its own. One of 0 takes a slot like any other, and is
// dropped when the table is emptied.
__attribute__((noinline)) static void add_each(const uint32_t *score, const uint32_t *node,
                                               uint32_t count) {
    const uint32_t *end = node + count;
    Entry *slots = table.slots;
    Entry **filled = table.filled + table.count;
    uint32_t shift = 32 - table.bits;
    for (; end - node >= 4; node += 4, score += 4) {
        Quad keys = *(const Quad *)node + 1;
        Quad addresses = first_slots(keys, slots, shift);
        Quad scores = *(const volatile Quad *)score; // volatile keeps it one load
#pragma unroll
        for (int i = 0; i < 4; i++) {
            filled = put(filled, (Entry *)addresses[i], keys[i], (Entry)scores[i] << 32);
        }
    }
    for (; node != end; node++, score++) {
        uint32_t key = *node + 1;
        filled = put(filled, slots + (key * GOLDEN_RATIO >> shift), key, (Entry)*score << 32);
    }
    table.count = filled - table.filled;
}

static void add_entry(Entry e) { add(score_of(e), &(uint32_t){node_of(e)}, 1); }

// Grows the table until it can take that many more nodes.
static void make_room(uint32_t more) {
    uint32_t bits = table.bits ? table.bits : FIRST_TABLE_BITS;
    while ((uint64_t)table.count + more > 1ULL << (bits - 1)) {
        bits++;
    }
    if (bits == table.bits) {
        return;
    }
    Entry **old = table.filled;
    uint32_t count = table.count;
    table.slots = allocate((uint64_t)sizeof(Entry) << bits);
    table.end = table.slots + (1U << bits);
    table.filled = allocate((uint64_t)sizeof(Entry *) << (bits - 1));
    table.count = 0;
    table.bits = bits;
    for (uint32_t i = 0; i < count; i++) {
        add_entry(*old[i]);
    }
}

// Shares by weight.

static uint64_t sum_of(const uint16_t *weights, uint32_t count) {
    v128_t sums = wasm_u64x2_splat(0);
    uint32_t i = 0;
    for (; count - i >= 8; i += 8) {
        v128_t pairs = wasm_u32x4_extadd_pairwise_u16x8(wasm_v128_load(weights + i));
        sums = wasm_i64x2_add(sums, wasm_u64x2_extend_low_u32x4(pairs));
        sums = wasm_i64x2_add(sums, wasm_u64x2_extend_high_u32x4(pairs));
    }
    uint64_t sum = wasm_u64x2_extract_lane(sums, 0) + wasm_u64x2_extract_lane(sums, 1);
    for (; i < count; i++) {
        sum += weights[i];
    }
    return sum;
}

// Sets each share to floor(score * weight / parts). It works four at a time, so both arrays need
// room for OVERRUN more.
//
// To spare a division for each friend, score / parts is worked out once, to 16 binary places. A
// weight is under 2^16, so its product with that is either the share or one less, and the remainder
// tells which. The remainder is under 2 * parts. If that fits 32 bits, so that it comes out right
// although its terms overflow, all of this can be done in the lanes of a vector.
__attribute__((noinline)) static void divide(uint32_t *shares, uint32_t score, uint64_t parts,
                                             const uint16_t *weights, uint32_t count) {
    if (parts > UINT32_MAX / 2) {
        for (uint32_t i = 0; i < count; i++) {
            shares[i] = (uint64_t)score * weights[i] / parts;
        }
        return;
    }
    uint64_t ratio = ((uint64_t)score << 16) / parts;
    uint32_t whole = ratio >> 16;
    uint32_t fraction = ratio & UINT16_MAX;
    for (uint32_t i = 0; i < count; i += 4) {
        Quad weight = (Quad)wasm_u32x4_load16x4(weights + i);
        Quad share = weight * whole + (weight * fraction >> 16);
        Quad remainder = weight * score - share * (uint32_t)parts;
        *(Quad *)(shares + i) = share - (Quad)(remainder >= (uint32_t)parts); // true is -1
    }
}

// The pool, and the run that is computing it.
//
// A friend of the viewer whose weight is too light for a share is an inner member all the same,
// with a score of 0, since no cut may drop them once a later round has reached them. Until then the
// host is not told of them.

static struct {
    uint32_t alpha, max_fanout, cuts, keep[MAX_CUTS];
    uint32_t round;   // from 0
    Entry *members;   // the pool as the round began: first the inner members, then the others
    uint32_t size;    // of members
    uint32_t inner;   // how many are the viewer and their friends, who keep their places
    bool *hubs;       // which inner members have proved to have more than max_fanout friends
    uint32_t longest; // the longest list that this round spreads along
    uint32_t next;    // the member whose list comes next
} run;

static Buffer member_buffer, hub_buffer, request_buffer, list_buffer, share_buffer, sort_buffer,
    pool_buffer;
static uint32_t histogram[DIGITS];

// Whether a member is known to pass nothing on, so that their list is not asked for.
static bool is_idle(uint32_t member) {
    return member < run.inner && (run.hubs[member] || score_of(run.members[member]) == 0);
}

// Shares a score equally among some friends.
static void spread(uint32_t score, const uint32_t *friends, uint32_t count) {
    uint64_t parts = (uint64_t)count + run.alpha;
    if (count > 0 && parts <= score) {
        make_room(count);
        add(score / (uint32_t)parts, friends, count);
    }
}

// Shares a score among some friends by their weights.
static void spread_by_weight(uint32_t score, const uint32_t *friends, const uint16_t *weights,
                             uint32_t count) {
    uint32_t *shares = reserve(&share_buffer, (uint64_t)count + OVERRUN, sizeof(uint32_t));
    divide(shares, score, sum_of(weights, count) + run.alpha, weights, count);
    make_room(count);
    add_each(shares, friends, count);
}

// Empties some of the filled slots, oldest first. Those with at least that score join the pool.
__attribute__((noinline)) static void drain(uint32_t from, uint32_t to, uint32_t least) {
    Entry *member = run.members + run.size;
    Entry **end = table.filled + to;
    for (Entry **filled = table.filled + from; filled != end; filled++) {
        Entry e = **filled;
        **filled = 0;
        *member = e;
        member += score_of(e) >= least;
    }
    run.size = member - run.members;
}

// Empties every slot, eight at a time in order of memory. Those above the bar join the pool.
__attribute__((noinline)) static void sweep(uint32_t bar) {
    Entry *member = run.members + run.size;
    Entry *end = table.end;
    Quad bars = {UINT32_MAX, bar, UINT32_MAX, bar}; // no key passes
    for (Entry *slot = table.slots; slot != end; slot += 8) {
        const volatile v128_t *pairs = (v128_t *)slot; // read last first, for one bounds check
        v128_t highest = pairs[3];
        for (int i = 2; i >= 0; i--) {
            highest = wasm_u32x4_max(highest, pairs[i]);
        }
        if (wasm_v128_any_true((v128_t)((Quad)highest > bars))) {
            for (int i = 0; i < 8; i++) {
                *member = slot[i];
                member += score_of(slot[i]) > bar;
            }
        }
    }
    __builtin_memset(table.slots, 0, sizeof(Entry) << table.bits);
    run.size = member - run.members;
}

// Returns the score that would be at index k if the entries were sorted highest first. It fixes
// one digit of that score a pass, so neither ties nor the order of the entries slow it.
static uint32_t kth_highest(const Entry *entries, uint32_t count, uint32_t k) {
    Entry any = 0;
    for (uint32_t i = 0; i < count; i++) {
        any |= entries[i];
    }
    uint32_t unknown = 32 - __builtin_clz(score_of(any));
    uint32_t score = 0;
    while (unknown > 0) {
        uint32_t digits = unknown < DIGIT_BITS ? 1U << unknown : DIGITS;
        unknown -= __builtin_ctz(digits);
        __builtin_memset(histogram, 0, sizeof histogram);
        for (uint32_t i = 0; i < count; i++) {
            uint32_t digit = (score_of(entries[i]) ^ score) >> unknown;
            if (digit < digits) { // it agrees with the digits fixed so far
                histogram[digit]++;
            }
        }
        uint32_t digit = digits - 1;
        while (histogram[digit] <= k) {
            k -= histogram[digit--];
        }
        score |= digit << unknown;
    }
    return score;
}

// Keeps the inner members and at most k others. A tie at the cut goes out whole. Returns the bar:
// the score that those who stay have beaten.
static uint32_t cut(uint32_t k) {
    Entry *others = run.members + run.inner;
    uint32_t count = run.size - run.inner;
    if (count <= k) {
        return 0;
    }
    uint32_t bar = kth_highest(others, count, k);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        Entry e = others[i];
        others[kept] = e;
        kept += score_of(e) > bar;
    }
    run.size = run.inner + kept;
    return bar;
}

// Empties the table into the pool, and cuts that to the inner members and k others. More people can
// only raise the bar, so a cut among the first to arrive, who tend to score highest, rules out most
// of the rest as they are read.
static void collect(uint32_t k) {
    run.members = reserve(&member_buffer, table.count + 1, sizeof(Entry));
    run.size = 0;
    uint64_t enough = run.inner + 2ULL * k;
    uint32_t first = enough < table.count ? enough : table.count;
    drain(0, run.inner, 0);
    drain(run.inner, first, 1);
    uint32_t bar = cut(k);
    if (table.count - first > (1U << table.bits) >> DENSE_BITS) {
        sweep(bar);
    } else {
        drain(first, table.count, bar + 1);
    }
    cut(k);
    table.count = 0;
}

// One stable pass of a radix sort by key.
static void sort_digit(Entry *to, const Entry *from, uint32_t count, uint32_t shift) {
    __builtin_memset(histogram, 0, sizeof histogram);
    for (uint32_t i = 0; i < count; i++) {
        histogram[(key_of(from[i]) >> shift) % DIGITS]++;
    }
    for (uint32_t digit = 0, start = 0; digit < DIGITS; digit++) {
        uint32_t size = histogram[digit];
        histogram[digit] = start;
        start += size;
    }
    for (uint32_t i = 0; i < count; i++) {
        to[histogram[(key_of(from[i]) >> shift) % DIGITS]++] = from[i];
    }
}

// The ABI.

// In a list's first word, beside its length: weights follow the friends.
static const uint32_t WEIGHTED = 1U << 31;

typedef struct {
    uint32_t count, longest, nodes[];
} Request;

typedef struct {
    uint32_t count, nodes_then_scores[];
} Pool;

// Lets every member keep their score, and asks for the lists that they will spread it along.
static const Request *begin_round(uint32_t longest) {
    Request *request = reserve(&request_buffer, 2ULL + run.size, sizeof(uint32_t));
    *request = (Request){.longest = longest};
    make_room(run.size);
    for (uint32_t i = 0; i < run.size; i++) {
        add_entry(run.members[i]);
        if (!is_idle(i)) {
            request->nodes[request->count++] = node_of(run.members[i]);
        }
    }
    run.longest = longest;
    run.next = 0;
    return request;
}

uint32_t EXPORT(tsute_abi)(void) { return ABI_VERSION; }

const Request *EXPORT(tsute_start)(uint32_t viewer, uint32_t alpha, uint32_t max_fanout,
                                   uint32_t cuts, uint32_t keep1, uint32_t keep2) {
    if (cuts > MAX_CUTS) {
        __builtin_trap();
    }
    run.inner = 0;
    collect(UINT32_MAX); // the last run may have been abandoned
    run = (__typeof__(run)){
        .alpha = alpha, .max_fanout = max_fanout, .cuts = cuts, .keep = {keep1, keep2}, .size = 1};
    run.members = reserve(&member_buffer, 1, sizeof(Entry));
    run.members[0] = entry(viewer, VIEWER_SCORE);
    return begin_round(UINT32_MAX); // max_fanout does not bind the viewer
}

uint32_t *EXPORT(tsute_buffer)(uint32_t words) {
    return reserve(&list_buffer, (uint64_t)words + OVERRUN, sizeof(uint32_t));
}

void EXPORT(tsute_feed)(uint32_t lists) {
    const uint32_t *word = list_buffer.data;
    for (; lists > 0; lists--) {
        while (is_idle(run.next)) {
            run.next++;
        }
        uint32_t member = run.next++;
        bool weighted = *word & WEIGHTED;
        uint32_t degree = *word++ & ~WEIGHTED;
        if (degree > run.longest) {
            if (member < run.inner) {
                run.hubs[member] = true;
            }
            continue;
        }
        if (run.round == 0 && degree > run.max_fanout) {
            run.cuts = 0;
        }
        uint32_t score = score_of(run.members[member]);
        const uint32_t *friends = word;
        word += degree;
        if (weighted) {
            spread_by_weight(score, friends, (const uint16_t *)word, degree);
            word += (degree + 1) / 2;
        } else {
            spread(score, friends, degree);
        }
    }
}

const Request *EXPORT(tsute_step)(void) {
    static const Request done;
    if (run.round == 0) {
        run.inner = table.count;
        collect(UINT32_MAX);
        run.hubs = reserve(&hub_buffer, run.inner, sizeof(bool));
        __builtin_memset(run.hubs, 0, run.inner);
    } else {
        collect(run.keep[run.round - 1]);
    }
    return run.round++ < run.cuts ? begin_round(run.max_fanout) : &done;
}

const Pool *EXPORT(tsute_pool)(void) {
    Entry *sorted = reserve(&sort_buffer, 2ULL * run.size, sizeof(Entry));
    Entry *spare = sorted + run.size;
    uint32_t size = 0;
    for (const Entry *e = run.members, *end = e + run.size; e != end; e++) {
        spare[size] = *e;
        size += score_of(*e) > 0;
    }
    sort_digit(sorted, spare, size, 0);
    sort_digit(spare, sorted, size, DIGIT_BITS);
    sort_digit(sorted, spare, size, 2 * DIGIT_BITS);

    Pool *pool = reserve(&pool_buffer, 1 + 2ULL * size, sizeof(uint32_t));
    pool->count = size;
    for (uint32_t i = 0; i < size; i++) {
        pool->nodes_then_scores[i] = node_of(sorted[i]);
        pool->nodes_then_scores[size + i] = score_of(sorted[i]);
    }
    return pool;
}
