// Package repocheck holds the repository to what its docs say of it.
package repocheck

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const root = "../.."

var (
	codeBlock   = regexp.MustCompile("(?s)```(go|text)\n(.*?)```")
	anyBlock    = regexp.MustCompile("(?s)```.*?```")
	localLink   = regexp.MustCompile(`\]\(([^):#]*)(#[^)]*)?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

// contents joins every file with an extension.
func contents(t *testing.T, extension string) string {
	t.Helper()
	var all strings.Builder
	repository := os.DirFS(root)
	require.NoError(t, fs.WalkDir(repository, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != "." && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if err != nil || filepath.Ext(path) != extension {
			return err
		}
		text, err := fs.ReadFile(repository, path)
		all.Write(text)
		return err
	}))
	return squeeze(all.String())
}

func pages(t *testing.T) (all []string) {
	t.Helper()
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/reference/*.md"} {
		found, err := filepath.Glob(filepath.Join(root, pattern))
		require.NoError(t, err)
		require.NotEmpty(t, found)
		all = append(all, found...)
	}
	return all
}

func prose(t *testing.T, page string) string {
	t.Helper()
	text, err := os.ReadFile(page)
	require.NoError(t, err)
	return anyBlock.ReplaceAllString(string(text), "")
}

// anchors are those that GitHub gives a page's headings.
func anchors(t *testing.T, page string) (all []string) {
	t.Helper()
	for _, found := range heading.FindAllStringSubmatch(prose(t, page), -1) {
		all = append(all, "#"+strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-"))
	}
	return all
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range pages(t) {
		own := anchors(t, page)
		for _, link := range localLink.FindAllStringSubmatch(prose(t, page), -1) {
			target, anchor := filepath.Join(filepath.Dir(page), link[1]), link[2]
			if link[1] == "" {
				assert.Contains(t, own, anchor, page)
			} else if assert.FileExists(t, target, page) && anchor != "" {
				assert.Contains(t, anchors(t, target), anchor, "%s links to %s", page, link[1])
			}
		}
	}
}

func TestDocsShowOnlyRealCodeAndRealOutput(t *testing.T) {
	sources := map[string]string{"go": contents(t, ".go"), "text": contents(t, ".golden")}
	for _, page := range pages(t) {
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		for _, block := range codeBlock.FindAllStringSubmatch(string(text), -1) {
			found := strings.Contains(sources[block[1]], squeeze(block[2]))
			assert.True(t, found, "%s shows this, which no Go or golden file has:\n%s", page, block[2])
		}
	}
}
