package corefile_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/coredns/caddy/caddyfile"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel/internal/corefile"
)

const zone = "clusterset.local"

// edits mark what is to be added as «this».
var edits = map[string]string{
	"comments stay":      "# a\n.:53 {\n  kubernetes cluster.local« clusterset.local» ip6.arpa { # b«\n     multicluster clusterset.local»\n     pods insecure\n  }\n}\n",
	"no block":           ".:53 {\n\tkubernetes cluster.local« clusterset.local {» # b«\n\t\tmulticluster clusterset.local\n\t}»\n\terrors\n}",
	"an empty block":     ". {\n kubernetes k8s.example« clusterset.local» {«\n     multicluster clusterset.local\n » }\n}\n",
	"Windows":            "\uFEFF.:53 {\r\n kubernetes cluster.local« clusterset.local» {«\r\n  multicluster clusterset.local»\r\n  ttl 5\r\n }\r\n}\r\n",
	"mixed line ends":    ". {\r\n kubernetes a.local« clusterset.local» {«\n  multicluster clusterset.local»\n  ttl 5\r\n }\n}\n",
	"reverse zone first": ". {\n kubernetes in-addr.arpa 10.0.0.0/8 cluster.local« clusterset.local» {«\n  multicluster clusterset.local»\n  ttl 5\n }\n}\n",
	"zones implied":      "dns://.:1053 {\n kubernetes« . clusterset.local» {«\n  multicluster clusterset.local»\n  ttl 5\n }\n}\n",
	"zone only":          ". {\n kubernetes cluster.local \"ClusterSet.Local.\" {«\n  multicluster clusterset.local»\n  ttl 5\n }\n}\n",
	"option only":        ". {\n kubernetes cluster.local« clusterset.local» {\n  multicluster clusterset.local\n }\n}\n",
	"another zone":       ". {\n kubernetes cluster.local« clusterset.local» fleet.local {\n  multicluster fleet.local« clusterset.local» # c\n }\n}\n",
	"already there":      ". {\n kubernetes cluster.local clusterset.local {\n  multicluster clusterset.local\n }\n}\n",
	"commented out":      ". {\n # kubernetes old.local\n kubernetes a.local« clusterset.local» {«\n  multicluster clusterset.local»\n  ttl 5\n  # multicluster clusterset.local\n }\n}\n",
	"no braces":          ".:53\nkubernetes cluster.local« clusterset.local {\n    multicluster clusterset.local\n}»\nerrors\n",
	"keys on two lines":  "cluster.local,\nclusterset.local\n{\n kubernetes {«\n  multicluster clusterset.local»\n  ttl 5\n }\n}\n",
	"another's server":   "east.local {\n kubernetes east.local\n}\n. {\n kubernetes cluster.local« clusterset.local {\n     multicluster clusterset.local\n }»\n}\n",
	"two listeners": ".:53 {\n kubernetes a.local« clusterset.local {\n     multicluster clusterset.local\n }»\n}\n" +
		"tls://.:853 {\n kubernetes a.local« clusterset.local {\n     multicluster clusterset.local\n }»\n}\n",
	"a snippet": "(k) {\n kubernetes a.local« clusterset.local {\n     multicluster clusterset.local\n }»\n}\n.:53 {\n import k\n}\n.:54 {\n import k\n}\n",
}

func sides(marked string) (before, after string) {
	for part := range strings.SplitSeq(marked, "»") {
		kept, added, _ := strings.Cut(part, "«")
		before, after = before+kept, after+kept+added
	}
	return before, after
}

// assertServed reads the file with CoreDNS's own parser, and the stanza as its plugin does.
func assertServed(t *testing.T, text string) {
	t.Helper()
	servers, err := caddyfile.Parse("Corefile", strings.NewReader(text), nil)
	require.NoError(t, err)
	assert.True(t, slices.ContainsFunc(servers, func(server caddyfile.ServerBlock) bool {
		stanza := caddyfile.NewDispenserTokens("Corefile", server.Tokens["kubernetes"])
		stanza.Next()
		zones, listed := stanza.RemainingArgs(), false
		if len(zones) == 0 {
			zones = server.Keys
		}
		for stanza.NextBlock() {
			if name, args := stanza.Val(), stanza.RemainingArgs(); name == "multicluster" {
				listed = slices.Contains(args, zone)
			}
		}
		return listed && slices.ContainsFunc(zones, func(z string) bool { return strings.EqualFold(strings.TrimSuffix(z, "."), zone) })
	}), text)
}

func TestAddZone(t *testing.T) {
	for name, marked := range edits {
		t.Run(name, func(t *testing.T) {
			before, after := sides(marked)
			got, err := corefile.AddZone(before, zone)
			require.NoError(t, err)
			assert.Equal(t, after, got)
			assertServed(t, got)

			again, err := corefile.AddZone(got, zone)
			require.NoError(t, err)
			assert.Equal(t, got, again)
			undone, err := corefile.RemoveZone(got, zone, before)
			require.NoError(t, err)
			assert.Equal(t, before, undone)
		})
	}
}

func TestRemoveZoneKeepsLaterChanges(t *testing.T) {
	sample, err := os.ReadFile("testdata/Corefile")
	require.NoError(t, err)
	zoneOnly, _ := sides(edits["zone only"])
	another, _ := sides(edits["another zone"])
	windows, _ := sides(edits["Windows"])
	since := strings.NewReplacer("insecure", "verified", "ttl 5", "ttl 9", "# c", "# d")
	for _, original := range []string{string(sample), zoneOnly, another, windows} {
		added, err := corefile.AddZone(original, zone)
		require.NoError(t, err)
		for _, text := range []string{added, original} { // An upgrade may have put the original back.
			undone, err := corefile.RemoveZone(since.Replace(text), zone, original)
			require.NoError(t, err)
			assert.Equal(t, since.Replace(original), undone)
		}
	}
}

func TestWhatCannotBeEdited(t *testing.T) {
	for text, want := range map[string]string{
		"":                              "no server has the kubernetes plugin",
		". {\n import custom/*.conf\n}": "no server has the kubernetes plugin",
		". {\n kubernetes a {\n}":       "line 1: this block does not end",
		". {\n kubernetes a\n}\n}":      "line 4: this brace closes nothing",
		"{\n}":                          "line 1: this block belongs to nothing",
		". {\n log \"a\n}":              "line 2: a quotation does not end",
		strings.Repeat("a { ", 1000):    "this block belongs to nothing",

		"cluster.local {\n kubernetes\n}\n. {\n forward . a\n}":         "line 1: the server with the kubernetes plugin gets no query for clusterset.local",
		". {\n kubernetes a\n}\nclusterset.local:53 {\n forward . a\n}": "line 4: this server takes clusterset.local",
		". {\n kubernetes a\n multicluster clusterset.local\n}":         "line 3: the separate multicluster plugin",
	} {
		got, err := corefile.AddZone(text, zone)
		require.ErrorContains(t, err, want)
		assert.Equal(t, text, got)
	}
}

func FuzzAddZone(f *testing.F) {
	for _, marked := range edits {
		before, _ := sides(marked)
		f.Add(before)
	}
	f.Fuzz(func(t *testing.T, text string) {
		added, err := corefile.AddZone(text, zone)
		if err != nil {
			return
		}
		again, _ := corefile.AddZone(added, zone)
		require.Equal(t, added, again)
		_, _ = corefile.RemoveZone(added+"\n", zone, text)
	})
}
