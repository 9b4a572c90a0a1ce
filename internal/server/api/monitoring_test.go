package api

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestMonitoringSaysWhetherAllIsWell(t *testing.T) {
	for healthy, want := range map[bool]int{true: http.StatusOK, false: http.StatusServiceUnavailable} {
		answer := httptest.NewRecorder()
		handler := MonitoringHandler(func() bool { return healthy }, Options{Observe: func(*http.Request, Record) {}})
		handler.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/healthz", nil))
		if answer.Code != want {
			t.Errorf("got %d, want %d: %s", answer.Code, want, answer.Body)
		}
	}
}
