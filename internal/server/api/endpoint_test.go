package api

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"
)

type hungStore struct{ Backend }

func (hungStore) Names(ctx context.Context) ([]string, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestHungStoreIsUnavailableAtTheDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, w := time.Now(), httptest.NewRecorder()
		Handler(hungStore{}, Options{}).ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/v1/indexes", nil))
		if took := time.Since(start); w.Code != http.StatusServiceUnavailable || took != 27*time.Second {
			t.Errorf("got %d after %v", w.Code, took)
		}
	})
}
