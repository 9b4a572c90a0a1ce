package memo

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestBudget(t *testing.T) {
	const size = 1000
	for _, c := range []struct{ name, gets, computed string }{
		{"three fit", "abcabc", "abc"},
		{"the least recently used goes", "abcadacb", "abcdb"},
		{"a value over the budget is not kept, and costs no other its place", "abXXab", "abXX"},
	} {
		cache, computed := New[rune, rune](NewBudget(3*(size+entryOverhead))), ""
		for _, key := range c.gets {
			got, err := cache.Get(t.Context(), key, func() (rune, int64, error) {
				if computed += string(key); key == 'X' {
					return key, 10 * size, nil
				}
				return key, size, nil
			})
			if got != key || err != nil {
				t.Fatalf("%s: %c gave %c, %v", c.name, key, got, err)
			}
		}
		if computed != c.computed {
			t.Errorf("%s: computed %s, want %s", c.name, computed, c.computed)
		}
	}
}

func TestRacersShareOneComputation(t *testing.T) {
	for _, budget := range []int64{0, 1 << 20} {
		synctest.Test(t, func(t *testing.T) {
			cache := New[string, int32](NewBudget(budget))
			var calls atomic.Int32
			var racers sync.WaitGroup
			for range 20 {
				racers.Go(func() {
					got, err := cache.Get(t.Context(), "k", func() (int32, int64, error) {
						time.Sleep(time.Second)
						return calls.Add(1), 1, nil
					})
					if got != 1 || err != nil {
						t.Errorf("budget %d: got computation %d, %v", budget, got, err)
					}
				})
			}
			racers.Wait()
		})
	}
}

func TestFailureIsNotShared(t *testing.T) {
	errOwn := errors.New("the leader's own")
	for name, fail := range map[string]func() error{"error": func() error { return errOwn }, "panic": func() error { panic(errOwn) }} {
		synctest.Test(t, func(t *testing.T) {
			cache := New[string, int](NewBudget(1 << 20))
			go func() {
				defer func() { _ = recover() }()
				_, err := cache.Get(t.Context(), "k", func() (int, int64, error) {
					time.Sleep(time.Minute)
					return 0, 0, fail()
				})
				if !errors.Is(err, errOwn) {
					t.Errorf("%s: the leader got %v", name, err)
				}
			}()
			synctest.Wait()
			seven := func() (int, int64, error) { return 7, 1, nil }
			hasty, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			if _, err := cache.Get(hasty, "k", seven); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("%s: a hasty waiter got %v", name, err)
			}
			if got, err := cache.Get(t.Context(), "k", seven); got != 7 || err != nil {
				t.Errorf("%s: a patient waiter got %d, %v", name, got, err)
			}
		})
	}
}

func TestCachesShareABudget(t *testing.T) {
	budget := NewBudget(3 * entryOverhead)
	letters, numbers := New[string, bool](budget), New[int, bool](budget)
	free := func() (bool, int64, error) { return true, 0, nil }
	_, _ = letters.Get(t.Context(), "a", free)
	_, _ = letters.Get(t.Context(), "b", free)
	_, _ = numbers.Get(t.Context(), 1, free)
	_, _ = numbers.Get(t.Context(), 2, free)
	if letters.Has("a") || !letters.Has("b") {
		t.Error("the oldest letter, and only that, should have made room for a number")
	}
	numbers.Forget(func(n int) bool { return n == 2 })
	_, _ = numbers.Get(t.Context(), 3, free)
	if numbers.Has(2) || !numbers.Has(1) || !letters.Has("b") {
		t.Error("the forgotten number, and only that, should have made room")
	}
}
