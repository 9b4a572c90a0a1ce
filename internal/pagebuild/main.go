// Command pagebuild bundles the search page's sources, in web/page, into
// web/index.html and web/assets. It also bundles the modules that are written as
// several files, into web/bundles. `make web` runs it from the repository's root.
//
// Its output is committed, so that building tsute takes no bundler.
package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"log"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	esbuild "github.com/evanw/esbuild/pkg/api"
)

// asset is a file of web/assets.
type asset struct {
	// name is the file's name without its hash.
	name string
	// source is the file in web/page that it is made from, with all that this imports.
	source string
	// reference is the URL by which the sources ask for it, and is replaced in the output.
	reference string
}

// assets lists each file before those that refer to it, so that their hashes cover its name.
// The scripts share no chunk, since that would be one more file before the first search.
var assets = []asset{
	{"worker.js", "network/worker.js", "worker.js"},
	{"network.js", "network/view.js", "../network/view.js"},
	{"app.js", "app.js", "web/page/app.js"},
	{"page.css", "styles/page.css", "web/page/styles/page.css"},
	{"icon.svg", "icon.svg", "web/page/icon.svg"},
}

// bundledModules are the modules for other sites that import parts of their own. A browser
// cannot retry a part that fails to load, and API Gateway refuses a burst of a dozen files.
var bundledModules = []string{"search-box.js", "instantsearch.js"}

func main() {
	if err := write("web"); err != nil {
		log.Fatal(err)
	}
}

func write(web string) error {
	files, err := build(web)
	if err != nil {
		return err
	}
	for _, name := range []string{"assets", "bundles"} {
		folder := filepath.Join(web, name)
		if err := os.RemoveAll(folder); err != nil {
			return err
		}
		if err := os.Mkdir(folder, 0o755); err != nil {
			return err
		}
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(web, name), []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// build returns the contents of the generated files, by their paths in web.
func build(web string) (map[string]string, error) {
	sources := filepath.Join(web, "page")
	files := map[string]string{}
	hashedNames := map[string]string{} // by reference
	for _, a := range assets {
		content, err := bundle(sources, a.source)
		if err != nil {
			return nil, err
		}
		content = link(content, hashedNames, "")
		name := withHash(a.name, content)
		hashedNames[a.reference] = name
		files["assets/"+name] = content
	}
	html, err := os.ReadFile(filepath.Join(sources, "index.html"))
	if err != nil {
		return nil, err
	}
	files["index.html"] = link(string(html), hashedNames, "web/assets/")
	for _, name := range bundledModules {
		if files["bundles/"+name], err = bundle(web, name, importClient); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// importClient leaves client.js out of a bundle, so that the bundle and the site share one class ApiError.
var importClient = esbuild.Plugin{Name: "import-client", Setup: func(build esbuild.PluginBuild) {
	build.OnResolve(esbuild.OnResolveOptions{Filter: `/client\.js$`}, func(esbuild.OnResolveArgs) (esbuild.OnResolveResult, error) {
		return esbuild.OnResolveResult{Path: "./client.js", External: true}, nil
	})
}}

func bundle(folder, source string, plugins ...esbuild.Plugin) (string, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return "", err
	}
	result := esbuild.Build(esbuild.BuildOptions{
		AbsWorkingDir: folder,
		EntryPoints:   []string{"./" + source},
		Outdir:        "unwritten",
		Bundle:        true,
		Format:        esbuild.FormatESModule,
		Loader:        map[string]esbuild.Loader{".svg": esbuild.LoaderCopy},
		Plugins:       plugins,
		Charset:       esbuild.CharsetUTF8,
		// Identifiers stay, so that a stack trace can be read without a source map.
		MinifyWhitespace: true,
		MinifySyntax:     true,
	})
	if problems := slices.Concat(result.Errors, result.Warnings); len(problems) > 0 {
		return "", errors.New(strings.Join(esbuild.FormatMessages(problems, esbuild.FormatMessagesOptions{}), ""))
	}
	return string(result.OutputFiles[0].Contents), nil
}

// link replaces each quoted reference with a relative URL, which also works under a path prefix.
func link(content string, hashedNames map[string]string, folder string) string {
	for reference, name := range hashedNames {
		content = strings.ReplaceAll(content, `"`+reference+`"`, `"`+folder+name+`"`)
	}
	return content
}

func withHash(name, content string) string {
	extension := path.Ext(name)
	hash := sha256.Sum256([]byte(content))
	return fmt.Sprintf("%s-%x%s", strings.TrimSuffix(name, extension), hash[:6], extension)
}
