// Package community generates a believable community, 60% Japanese and 40%
// English, with clustered friendships. The same options give the same files,
// and memory does not grow with the number of people.
package community

import (
	"bufio"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
)

const (
	maxPeople    = 1_000_000_000
	privateShare = 0.15
)

// Rule is the visibility rule of a community with privacy.
const Rule = "private = false OR _friend = true OR id = $viewer"

// WeightColumn is the column of the friendships' file that holds their weights, if they have any.
const WeightColumn = "weight"

//go:embed schema.yaml
var schemaYAML string

// Options describes a community.
type Options struct {
	// People is its size. Their ids are "1" to People.
	People int
	Seed   uint64
	// Vocabulary, if set, replaces the small built-in word lists.
	Vocabulary *Vocabulary
	// Privacy makes some profiles private, and puts Rule in the schema.
	Privacy bool
	// StrictNames makes the name a text field, which matches only by substring.
	StrictNames bool
	// Weights gives each friendship a weight, in WeightColumn: most are weak, and a few strong.
	Weights bool
	// Places gives most people a place called home, around their region's city, and the
	// schema a boost for living near the viewer.
	Places bool
}

// Vocabulary supplies the names and words of both languages.
type Vocabulary struct {
	Japanese, English Words
}

// Words holds lists, none empty, with the most frequent entry first. Entries
// are drawn by Zipf's law.
type Words struct {
	Family, Female, Male []string
	// Bio holds the words that bios are made from, about ten to each.
	Bio []string
}

// Files holds the paths of a community's schema, JSON Lines documents and CSV
// of friendships.
type Files struct {
	Schema, Docs, Edges string
}

// FilesIn returns the paths that Write uses in dir.
func FilesIn(dir string) Files {
	return Files{
		Schema: filepath.Join(dir, "schema.yaml"),
		Docs:   filepath.Join(dir, "people.jsonl"),
		Edges:  filepath.Join(dir, "friends.csv"),
	}
}

// Write generates a community in dir, which it creates if need be.
func Write(ctx context.Context, dir string, o Options) (Files, error) {
	if err := o.check(); err != nil {
		return Files{}, err
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return Files{}, err
	}
	files := FilesIn(dir)
	s := newSociety(o.People, o.Seed)
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() error { return os.WriteFile(files.Schema, o.schema(), 0o600) })
	g.Go(func() error { return s.writePeople(ctx, files.Docs, o) })
	g.Go(func() error { return s.writeFriends(ctx, files.Edges, o.Weights) })
	return files, g.Wait()
}

func (o Options) schema() []byte {
	text := schemaYAML
	if o.StrictNames {
		text = strings.Replace(text, "type: name", "type: text", 1)
	}
	if o.Places {
		const next = "ranking:"
		text = strings.Replace(text, next, "  home: {type: place, from: [lat, lng]}\n"+next, 1)
		text += "    - {near: home, half: 20km, weight: 0.3}\n"
	}
	if o.Privacy {
		const next = "  region:"
		text = strings.Replace(text, next, "  private: {type: bool}\n"+next, 1)
		text += "visibility: " + Rule + "\n"
	}
	return []byte(text)
}

func (o Options) check() error {
	if o.People < 1 || o.People > maxPeople {
		return fmt.Errorf("a community has 1 to %d people, not %d", maxPeople, o.People)
	}
	if o.Vocabulary == nil {
		return nil
	}
	for _, w := range []Words{o.Vocabulary.Japanese, o.Vocabulary.English} {
		if min(len(w.Family), len(w.Female), len(w.Male), len(w.Bio)) == 0 {
			return errors.New("the vocabulary has an empty list")
		}
	}
	return nil
}

// writeFile writes a header, and then calls write with the id of each person in turn.
func (s *society) writeFile(ctx context.Context, path, header string, write func(w io.Writer, id int) error) error {
	f, err := os.Create(filepath.Clean(path))
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(f, 1<<20)
	_, err = w.WriteString(header)
	for id := 1; id <= s.people && err == nil && ctx.Err() == nil; id++ {
		err = write(w, id)
	}
	return errors.Join(err, ctx.Err(), w.Flush(), f.Close())
}

func (s *society) writePeople(ctx context.Context, path string, o Options) error {
	a := &author{society: s, dice: newDice(s.seed), japanese: japanese, english: english, privacy: o.Privacy, places: o.Places}
	if v := o.Vocabulary; v != nil {
		a.japanese.Words, a.english.Words = v.Japanese, v.English
	}
	return s.writeFile(ctx, path, "", func(w io.Writer, id int) error { return json.NewEncoder(w).Encode(a.profile(id)) })
}

func (s *society) writeFriends(ctx context.Context, path string, weighted bool) error {
	header := "from,to"
	if weighted {
		header += "," + WeightColumn
	}
	d := newDice(s.seed)
	var friends []int
	var rows []byte
	return s.writeFile(ctx, path, header+"\n", func(w io.Writer, id int) error {
		friends = s.befriend(d, s.rank(id), friends)
		d.seek(topicWeights, id)
		rows = rows[:0]
		for _, friend := range friends {
			rows = append(strconv.AppendInt(rows, int64(id), 10), ',')
			rows = strconv.AppendInt(rows, int64(s.id(friend)), 10)
			if weighted {
				rows = strconv.AppendInt(append(rows, ','), int64(s.weight(d, s.rank(id), friend)), 10)
			}
			rows = append(rows, '\n')
		}
		_, err := w.Write(rows)
		return err
	})
}
