//go:build linux

package bench

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"text/template"

	"github.com/stretchr/testify/require"
)

// An app is what the templates in testdata/check are filled with. Its numbers
// differ from the next one's, so that a tool gains little by remembering results.
type app struct {
	Team, Name, Caller   string
	Number, Port, Weight int
	Faulty               bool
}

func (a app) Rest() int { return 100 - a.Weight }

const appsInTeam = 8

// writePlatform writes a repository of so many objects: the platform's own, and then a folder for each team
// with a file for each app. With faulty, one of the last apps has one fault of each kind that the tools should find.
func writePlatform(tb testing.TB, dir string, objects int, faulty bool) {
	tb.Helper()
	templates := template.Must(template.ParseGlob("testdata/check/*.tmpl"))
	write := func(path, name string, values app) {
		var text strings.Builder
		require.NoError(tb, templates.ExecuteTemplate(&text, name, values))
		documents := strings.Split(text.String(), "---\n")
		if documents = documents[:min(len(documents), objects)]; len(documents) > 0 {
			objects -= len(documents)
			require.NoError(tb, os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o750))
			require.NoError(tb, os.WriteFile(filepath.Join(dir, path), []byte(strings.Join(documents, "---\n")), 0o600))
		}
	}
	write("platform/releases.yaml", "platform.tmpl", app{})
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // The seed makes it repeatable.
	for number := 0; objects > 0; number++ {
		a := app{
			Team: fmt.Sprint("team-", number/appsInTeam), Name: fmt.Sprint("app-", number), Caller: fmt.Sprint("app-", number^1),
			Number: number, Port: 3000 + random.IntN(6000), Weight: 50 + random.IntN(50),
		}
		if number%appsInTeam == 0 {
			write(filepath.Join("teams", a.Team, "namespace.yaml"), "team.tmpl", a)
		}
		if a.Faulty = faulty && objects < 24; a.Faulty {
			faulty = false
		}
		write(filepath.Join("teams", a.Team, a.Name+".yaml"), "app.tmpl", a)
	}
}
