package cli

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/atomicfile"
	"github.com/corbel-sdk/corbel/internal/format"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/manifest"
)

func (s *session) render() *cobra.Command {
	var out string
	var withKeys bool
	command := &cobra.Command{
		Use:   s.use("render", "PATH..."),
		Short: "Write the bundle as YAML, which every command can read",
		RunE: func(_ *cobra.Command, paths []string) error {
			in, err := s.load(paths)
			if err != nil {
				return err
			}
			// What was read from files is on disk already.
			if holder, holds := privateKeyIn(in.Bundle); holds && len(paths) == 0 && !withKeys {
				return fmt.Errorf("%s holds a private key; to write it all the same, add --with-keys", holder)
			}
			if out == "" {
				return manifest.Write(s.Stdout, in.Bundle)
			}
			var text bytes.Buffer
			if err := manifest.Write(&text, in.Bundle); err != nil {
				return err
			}
			mode := fs.FileMode(0o644)
			if withKeys || slices.ContainsFunc(slices.Concat(in.Objects, in.Existing.Objects), func(o corbel.Object) bool { return o.Ref().GroupKind() == gvk.Secret }) {
				mode = 0o600
			}
			if err := s.writeNodeFiles(out, in.NodeFiles); err != nil {
				return err
			}
			file := filepath.Join(out, format.BundleFile)
			if err := atomicfile.Write(file, text.Bytes(), mode); err != nil {
				return err
			}
			s.progress.line("wrote " + safe(file))
			return nil
		},
	}
	command.Flags().Var(choiceOf("yaml"), "format", "the layout to write")
	command.Flags().StringVar(&out, "out", "", "write bundle.yaml and the nodes' files in `DIR`, instead of to standard output")
	command.Flags().BoolVar(&withKeys, "with-keys", false, "write the private keys of the program's cluster too, such as a mesh's certificate authority")
	return command
}

func privateKeyIn(b *corbel.Bundle) (corbel.Ref, bool) {
	holds := func(content tree.Map) (found bool) {
		tree.Walk(content, func(_ []string, value any) {
			text := tree.As[string](value)
			decoded, _ := base64.StdEncoding.DecodeString(text) // Most text is not base64.
			found = found || strings.Contains(text+string(decoded), "PRIVATE KEY-----")
		})
		return found
	}
	for _, object := range slices.Concat(b.Objects, b.Existing.Objects) {
		if holds(object.Object) {
			return object.Ref(), true
		}
	}
	for _, release := range slices.Concat(b.Releases, b.Existing.Releases) {
		if holds(release.Values) {
			return release.Ref(), true
		}
	}
	return corbel.Ref{}, false
}
