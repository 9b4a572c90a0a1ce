package source

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/tsute-search/tsute/internal/engine/schema"
)

const benchRows = 100_000

// beside times read and a peer from the standard library on one file.
func beside(b *testing.B, name, header, rowFormat string, read func(path string) error, peer func(io.Reader) error) {
	content := []byte(header)
	for i := range benchRows {
		content = fmt.Appendf(content, rowFormat, 1_000_000+i, i*7919%benchRows)
	}
	path := write(b, name, string(content))
	run := func(name string, once func() error) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(content)))
			b.ReportAllocs()
			for b.Loop() {
				if err := once(); err != nil && !errors.Is(err, io.EOF) {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*benchRows), "ns/row")
		})
	}
	run("tsute", func() error { return read(path) })
	run("stdlib", func() error {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		return peer(file)
	})
}

func documents(b *testing.B) func(string) error {
	return func(path string) error {
		return ReadDocuments(b.Context(), []string{path}, people, Options{}, func(*schema.Document) error { return nil })
	}
}

func splitCSV(file io.Reader) (err error) {
	reader := csv.NewReader(file)
	for reader.ReuseRecord = true; err == nil; {
		_, err = reader.Read()
	}
	return err
}

var benchText = strings.Repeat("喫茶店と散歩, tea and long walks. ", 3)

func BenchmarkJSONLines(b *testing.B) {
	row := `{"id":%d,"name":"` + benchText + `","region":"tokyo","tags":["tea","go"],"age":%d,"active":true,"seen":"2026-01-02T03:04:05Z"}` + "\n"
	beside(b, "a.jsonl", "", row, documents(b), func(file io.Reader) (err error) {
		var person struct {
			ID, Age            int
			Name, Region, Seen string
			Tags               []string
			Active             bool
		}
		for decoder := json.NewDecoder(file); err == nil; {
			err = decoder.Decode(&person)
		}
		return err
	})
}

func BenchmarkCSV(b *testing.B) {
	row := `%d,"` + benchText + `",tokyo,tea|go,%d,t,2026-01-02 03:04:05+00` + "\n"
	beside(b, "a.csv", "id,name,region,tags,age,active,seen\n", row, documents(b), splitCSV)
}

func BenchmarkEdges(b *testing.B) {
	beside(b, "a.csv", "from,to\n", "%d,%d\n", func(path string) error {
		return ReadEdges(b.Context(), []string{path}, Options{},
			func(string) (bool, error) { return false, nil }, func(_, _ []byte, _ uint16) error { return nil })
	}, splitCSV)
}
