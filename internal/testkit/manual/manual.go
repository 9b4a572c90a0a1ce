// Package manual reads the README and the pages under docs, for the tests that
// hold them to the product.
package manual

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// Page is a Markdown file.
type Page struct {
	// Path is from the root of the checkout.
	Path   string
	Blocks []Block
	// Spans are the pieces of code within sentences and tables.
	Spans []string
	// Links are the targets of links and images, and Anchors those that headings offer.
	Links, Anchors []string
}

// Block is a fenced block of code.
type Block struct {
	Language, Text string
	Line           int
	// Note is the text of an HTML comment just above it, which readers do not see.
	Note string
}

// Read returns the pages of the checkout at root, the README first.
func Read(root string) ([]Page, error) {
	var pages []Page
	for _, pattern := range []string{"README.md", "README.ja.md", "CONTRIBUTING.md", "docs/*.md", "docs/*/*.md"} {
		paths, _ := fs.Glob(os.DirFS(root), pattern) // fails only for a malformed pattern
		for _, path := range paths {
			source, err := os.ReadFile(filepath.Join(root, path))
			if err != nil {
				return nil, err
			}
			pages = append(pages, parse(path, source))
		}
	}
	if len(pages) == 0 {
		return nil, fmt.Errorf("%s has no manual", root)
	}
	return pages, nil
}

// notInAnchor is what GitHub drops from a heading.
var notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)

func parse(path string, source []byte) Page {
	page := Page{Path: path}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // only the visitor could fail
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.FencedCodeBlock:
			page.Blocks = append(page.Blocks, block(node, source))
		case *ast.CodeSpan:
			page.Spans = append(page.Spans, plain(node, source))
		case *ast.Link:
			page.Links = append(page.Links, string(node.Destination))
		case *ast.Image:
			page.Links = append(page.Links, string(node.Destination))
		case *ast.Heading:
			words := notInAnchor.ReplaceAllString(strings.ToLower(plain(node, source)), "")
			page.Anchors = append(page.Anchors, strings.ReplaceAll(words, " ", "-"))
		}
		return ast.WalkContinue, nil
	})
	return page
}

func block(node *ast.FencedCodeBlock, source []byte) Block {
	b := Block{Language: string(node.Language(source)), Text: string(node.Lines().Value(source))}
	if node.Lines().Len() > 0 {
		b.Line = bytes.Count(source[:node.Lines().At(0).Start], []byte("\n"))
	}
	if comment, ok := node.PreviousSibling().(*ast.HTMLBlock); ok && comment.HTMLBlockType == ast.HTMLBlockType2 {
		b.Note = strings.Trim(string(comment.Lines().Value(source)), "<!-> \n")
	}
	return b
}

// plain returns the text below a node, without its markup.
func plain(node ast.Node, source []byte) string {
	if t, ok := node.(*ast.Text); ok {
		return string(t.Value(source))
	}
	var all strings.Builder
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		all.WriteString(plain(child, source))
	}
	return all.String()
}

// Command is something to type into a shell.
type Command struct {
	Text string
	// Output is what a console block shows below it.
	Output string
}

// Commands returns the whole of an sh block as one, or those after each prompt of a console block.
func (b Block) Commands() (commands []Command) {
	switch b.Language {
	case "sh":
		return []Command{{Text: b.Text}}
	case "console":
		for _, typed := range strings.Split("\n"+b.Text, "\n$ ")[1:] {
			typed += "\n"
			end := endOfCommand.FindStringIndex(typed)[1]
			commands = append(commands, Command{Text: typed[:end], Output: strings.TrimSpace(typed[end:])})
		}
	}
	return commands
}

var endOfCommand = regexp.MustCompile(`[^\\|]\n`)
