//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
)

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

// settingLines returns the lines of a configuration file, without blank ones and comments.
func settingLines(t *testing.T, path string) (lines []string) {
	t.Helper()
	for line := range strings.Lines(readText(t, path)) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#") {
			lines = append(lines, line)
		}
	}
	return lines
}

// stage has the arguments of a Dockerfile's instructions, from one FROM to the next.
type stage map[string][]string

func readDockerfile(t *testing.T) (build, image stage) {
	t.Helper()
	for _, line := range settingLines(t, "../Dockerfile") {
		instruction, arguments, _ := strings.Cut(line, " ")
		if instruction == "FROM" {
			build, image = image, stage{}
		}
		image[instruction] = append(image[instruction], arguments)
	}
	return build, image
}

// words returns the JSON array of an instruction such as ENTRYPOINT.
func (s stage) words(t *testing.T, instruction string) (words []string) {
	t.Helper()
	must(t, json.Unmarshal([]byte(strings.TrimPrefix(s[instruction][0], "CMD ")), &words))
	return words
}
