package manual

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// goPrelude is what the manual's Go takes for granted.
const goPrelude = `package p
import ("context"; "log"; "net/http"; "strings"; "github.com/tsute-search/tsute"; "github.com/tsute-search/tsute/builder")
func _(ctx context.Context) error {
`

// exportData finds the compiled packages of the prelude, all in one call.
func exportData() importer.Lookup {
	list := exec.Command("go", "list", "-export", "-deps", "-f", "{{.ImportPath}}={{.Export}}", ".", "./builder")
	list.Dir = root
	files := map[string]string{}
	for line := range strings.Lines(string(must(list.Output()))) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), "=")
		files[path] = file
	}
	return func(path string) (io.ReadCloser, error) { return os.Open(files[path]) }
}

// Each block of a page may use what those above it declare.
func TestGoCompiles(t *testing.T) {
	files, checked := token.NewFileSet(), 0
	config := types.Config{Importer: importer.ForCompiler(files, "gc", exportData()), Error: func(err error) {
		if !strings.Contains(err.Error(), "and not used") {
			t.Error(err)
		}
	}}
	for _, page := range must(Read(root)) {
		var code, ends string
		for _, b := range page.Blocks {
			if b.Language == "go" {
				code, ends = code+fmt.Sprintf("{\n//line %s:%d\n%s", page.Path, b.Line+1, b.Text), ends+"}"
			}
		}
		if code != "" {
			file := must(parser.ParseFile(files, "", goPrelude+code+ends+"; return nil }", 0))
			_, _ = config.Check("p", files, []*ast.File{file}, nil) // reported above
			checked++
		}
	}
	if checked == 0 {
		t.Error("the manual has no Go")
	}
}
