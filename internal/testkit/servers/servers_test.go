//go:build e2e

package servers

import (
	"fmt"
	"regexp"
	"testing"
)

func TestDataOutlivesARestart(t *testing.T) {
	for _, kind := range Kinds {
		t.Run(kind.Name, func(t *testing.T) {
			t.Parallel()
			s, err := Start(t.Context(), kind)
			if err != nil {
				t.Fatal(err)
			}
			defer s.Close()
			create := "CREATE TABLE once (id int)"
			if kind == MongoDB {
				create = `{"insert": "once", "documents": [{"_id": 1}]}`
			}
			if err := s.Run(t.Context(), create); err != nil {
				t.Fatal(err)
			}
			if err := s.Restart(t.Context()); err != nil {
				t.Fatal(err)
			}
			if err := s.Run(t.Context(), create); !regexp.MustCompile("already exists|duplicate key").MatchString(fmt.Sprint(err)) {
				t.Errorf("creating it again gave %v", err)
			}
		})
	}
}
