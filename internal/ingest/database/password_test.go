package database

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPasswordFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "s3cr3t")
	t.Setenv("MYSQL_PWD", "")
	t.Setenv("MYSQL_PWD_FILE", file)
	password := func(url string) (string, error) {
		a, err := ParseAddress(url)
		if err == nil {
			a, err = a.WithPasswordFile()
		}
		return a.Password, err
	}
	if _, err := password("mysql://app@db/app"); err == nil || !strings.Contains(err.Error(), "MYSQL_PWD_FILE") || strings.Contains(err.Error(), "s3cr3t") {
		t.Errorf("with no file, got %v", err)
	}
	for _, text := range []string{" a b ", " a b \n", "\ufeff a b \r\n"} {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := password("mysql://app@db/app"); got != " a b " || err != nil {
			t.Errorf("%q gave %q, %v", text, got, err)
		}
	}
	if got, _ := password("mysql://app:given@db/app"); got != "given" {
		t.Errorf("the file won over the URL, with %q", got)
	}
}
