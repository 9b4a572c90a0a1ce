package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"log"
	"os"
	"strings"

	"github.com/tsute-search/tsute/internal/community"
)

// seed fixes the vocabulary, the community and the queries.
const seed = 1

type dataset struct {
	files   community.Files
	queries map[string][]query // by kind
}

// prepare generates the community and its queries in dir, unless an earlier run has.
func prepare(ctx context.Context, dir string, people int) dataset {
	queries, _ := keep(dir, true, func() map[string][]query {
		vocabulary := loadVocabulary()
		files := generate(ctx, dir, people, vocabulary)
		return drawQueries(ctx, readPeople(ctx, files.Docs), vocabulary)
	})
	return dataset{community.FilesIn(dir), queries}
}

func generate(ctx context.Context, dir string, people int, vocabulary *community.Vocabulary) community.Files {
	log.Printf("generating %d people", people)
	return must(community.Write(ctx, dir, community.Options{People: people, Seed: seed, Vocabulary: vocabulary}))
}

// keep has fill make the contents of dir afresh, unless reuse is set and an
// earlier run finished doing so. What fill returns is saved last, beside dir,
// so work that was interrupted is never reused.
func keep[T any](dir string, reuse bool, fill func() T) (result T, earlier bool) {
	receipt := dir + ".json"
	saved, err := os.ReadFile(receipt)
	if reuse && err == nil && json.Unmarshal(saved, &result) == nil {
		return result, true
	}
	check(errors.Join(os.RemoveAll(receipt), os.RemoveAll(dir), os.MkdirAll(dir, 0o750)))
	result = fill()
	check(os.WriteFile(receipt, must(json.Marshal(result)), 0o600))
	return result, false
}

// profiles reads a community's documents.
func profiles(ctx context.Context, path string) iter.Seq[community.Profile] {
	return func(yield func(community.Profile) bool) {
		f := must(os.Open(path))
		defer finish(f.Close)
		for decoder := json.NewDecoder(f); decoder.More(); {
			var p community.Profile
			check(errors.Join(decoder.Decode(&p), ctx.Err()))
			if !yield(p) {
				return
			}
		}
	}
}

func eachFriendship(path string, visit func(pair)) {
	eachLine(path, func(line string) {
		if from, to, _ := strings.Cut(line, ","); from != "from" {
			visit(pairOf(from, to))
		}
	})
}

func eachLine(path string, visit func(string)) {
	f := must(os.Open(path))
	defer finish(f.Close)
	lines := bufio.NewScanner(f)
	for lines.Scan() {
		visit(lines.Text())
	}
	check(lines.Err())
}

func writeFile(path string, fill func(io.Writer)) {
	f := must(os.Create(path))
	defer finish(f.Close)
	w := bufio.NewWriter(f)
	fill(w)
	check(w.Flush())
}

func jsonLine(v any) []byte { return append(must(json.Marshal(v)), '\n') }
