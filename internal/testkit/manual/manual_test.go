package manual

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/tsute-search/tsute/internal/engine/schema"
	"github.com/tsute-search/tsute/internal/ingest/database/sourcefile"
)

const root = "../../../"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestEveryPageIsListed(t *testing.T) {
	pages, links := must(Read(root)), map[string][]string{}
	for _, page := range pages {
		links[page.Path] = page.Links
	}
	for _, page := range pages[1:] {
		contents := "README.md"
		if path.Dir(page.Path) == "docs/contributing" {
			contents = "CONTRIBUTING.md"
		}
		if !slices.Contains(links[contents], page.Path) {
			t.Errorf("%s does not list %s", contents, page.Path)
		}
	}
}

func TestLinksResolve(t *testing.T) {
	pages, anchors := must(Read(root)), map[string][]string{}
	for _, page := range pages {
		anchors[page.Path] = page.Anchors
	}
	for _, page := range pages {
		for _, link := range page.Links {
			if strings.HasPrefix(link, "https://") {
				continue
			}
			file, anchor, _ := strings.Cut(link, "#")
			target := page.Path
			if file != "" {
				target = path.Join(path.Dir(page.Path), file)
			}
			if _, err := os.Stat(root + target); err != nil || anchor != "" && !slices.Contains(anchors[target], anchor) {
				t.Errorf("%s: the link %s leads nowhere", page.Path, link)
			}
		}
	}
}

func TestMakeTargetsExist(t *testing.T) {
	makefile, named := string(must(os.ReadFile(root+"Makefile"))), regexp.MustCompile(`(?m)^make ([a-z][a-z0-9-]*)`)
	for _, page := range must(Read(root)) {
		code := slices.Clone(page.Spans)
		for _, b := range page.Blocks {
			code = append(code, b.Text)
		}
		for _, target := range named.FindAllStringSubmatch(strings.Join(code, "\n"), -1) {
			if !strings.Contains(makefile, "\n"+target[1]+":") {
				t.Errorf("%s: there is no %s", page.Path, target[0])
			}
		}
	}
}

// A command in a block of any other language would never be run.
var looksLikeCommand = regexp.MustCompile(`(?m)^(\$|tsute|curl|make|go|terraform) [a-z'-]`)

// These need the checkout or an account, or would change the machine.
var reachesOutside = regexp.MustCompile(`(?m)^(\$ )?(make|git|sudo|terraform|aws|go (run|test|install)) `)

func TestBlocksAreWellFormed(t *testing.T) {
	for _, page := range must(Read(root)) {
		for _, b := range page.Blocks {
			var err error
			switch b.Language {
			case "sh", "console":
				if len(b.Commands()) == 0 {
					t.Errorf("%s:%d: there is no prompt", page.Path, b.Line)
				}
				if tool := reachesOutside.FindString(b.Text); tool != "" && !strings.HasPrefix(b.Note, "not run: ") {
					t.Errorf("%s:%d: a test cannot run %q; put <!-- not run: REASON --> above the block", page.Path, b.Line, tool)
				}
			case "json":
				for d := json.NewDecoder(strings.NewReader(b.Text)); d.More() && err == nil; {
					err = d.Decode(new(any))
				}
			case "yaml":
				err = checkYAML(b.Text)
			case "", "go", "js", "jsx", "ts", "tsx", "html", "css", "hcl", "sql", "ini", "caddyfile", "python", "ruby":
				if looksLikeCommand.MatchString(b.Text) && b.Language != "go" {
					t.Errorf("%s:%d: commands belong in a block of sh or console", page.Path, b.Line)
				}
			default:
				t.Errorf("%s:%d: no test knows the language %s", page.Path, b.Line, b.Language)
			}
			if err != nil {
				t.Errorf("%s:%d: %v", page.Path, b.Line, err)
			}
		}
	}
}

// checkYAML takes a source file or a schema.
func checkYAML(text string) error {
	if strings.HasPrefix(text, "docs:") || strings.HasPrefix(text, "edges:") {
		_, err := sourcefile.Parse("the source", []byte(text))
		return err
	}
	return checkSchema(text)
}

// checkSchema takes a part of a schema as an addition to that of the example.
func checkSchema(text string) error {
	var whole, part map[string]any
	if err := errors.Join(yaml.Unmarshal(must(os.ReadFile(root+"example/schema.yaml")), &whole), yaml.Unmarshal([]byte(text), &part)); err != nil {
		return err
	}
	if maps.Copy(whole, part); part["name"] == nil {
		text = string(must(yaml.Marshal(whole)))
	}
	_, err := schema.Parse("the schema", []byte(text))
	return err
}
