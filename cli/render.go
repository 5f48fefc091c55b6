package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/atomicfile"
	"github.com/corbel-sdk/corbel/internal/files"
	"github.com/corbel-sdk/corbel/internal/format"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/redact"
	"github.com/corbel-sdk/corbel/internal/stage"
	"github.com/corbel-sdk/corbel/manifest"
)

type renderFlags struct {
	format   *choice
	out      string
	withKeys bool
	export   exportFlags
}

func (s *session) render() *cobra.Command {
	flags := renderFlags{format: choiceOf("yaml", "flux", "argo", "sveltos")}
	command := &cobra.Command{
		Use:   s.use("render", "PATH..."),
		Short: "Write the bundle as YAML, which every command can read, or for a GitOps engine",
		RunE: func(command *cobra.Command, paths []string) error {
			if flags.out != "" && !slices.ContainsFunc(paths, func(path string) bool { return files.Within(files.RealPath(path), files.RealPath(flags.out)) }) {
				s.exclude = append(s.exclude, flags.out) // It has the last run's output.
			}
			in, err := s.loadAll(paths)
			if err != nil {
				return err
			}
			if len(in.clusters) > 1 && flags.out == "" {
				return fmt.Errorf("each cluster needs a folder; add --out, or choose one with --cluster: %s", in.names())
			}
			// Nothing is written until every cluster is known to render.
			var writes []func() error
			var errs []error
			for _, cluster := range in.clusters {
				folder := ""
				if cluster.Name != "" {
					folder = stage.Name(strings.Trim(cluster.Name, "()"))
				}
				var write func() error
				if flags.format.value == "yaml" {
					write, err = s.asYAML(cluster.Bundle, flags, folder, len(paths) > 0)
				} else {
					write, err = s.asExport(command.Context(), cluster, flags, folder)
				}
				writes, errs = append(writes, write), append(errs, inCluster(folder, err))
			}
			for i := 0; errors.Join(errs...) == nil && i < len(writes); i++ {
				errs = []error{writes[i]()}
			}
			return errors.Join(errs...)
		},
	}
	command.Flags().Var(flags.format, "format", "the layout to write")
	command.Flags().StringVar(&flags.out, "out", "", "write to `DIR`, instead of to standard output; several clusters each get a folder there")
	command.Flags().BoolVar(&flags.withKeys, "with-keys", false, "write private keys too, such as a mesh's certificate authority")
	flags.export.register(command.Flags())
	return command
}

func inCluster(name string, err error) error {
	if err == nil || name == "" {
		return err
	}
	return fmt.Errorf("cluster %s: %w", name, err)
}

// asYAML lets a key through if the bundle was read from files, where it is already.
func (s *session) asYAML(b *corbel.Bundle, flags renderFlags, folder string, fromFiles bool) (write func() error, err error) {
	if holder, holds := privateKeyIn(b); holds && !fromFiles && !flags.withKeys {
		return nil, fmt.Errorf("%s holds a private key; to write it all the same, add --with-keys", holder)
	}
	var text bytes.Buffer
	return func() error {
		if flags.out == "" {
			s.out.write(text.String())
			return nil
		}
		mode := fs.FileMode(0o644)
		if flags.withKeys || slices.ContainsFunc(slices.Concat(b.Objects, b.Existing.Objects), func(o corbel.Object) bool { return o.Ref().GroupKind() == gvk.Secret }) {
			mode = 0o600
		}
		if err := s.writeNodeFiles(filepath.Join(flags.out, folder), b.NodeFiles); err != nil {
			return err
		}
		file := filepath.Join(flags.out, folder, format.BundleFile)
		if err := atomicfile.Write(file, text.Bytes(), mode); err != nil {
			return err
		}
		s.progress.line("wrote " + safe(file))
		return nil
	}, manifest.Write(&text, b)
}

func privateKeyIn(b *corbel.Bundle) (corbel.Ref, bool) {
	for _, object := range slices.Concat(b.Objects, b.Existing.Objects) {
		if redact.HoldsPrivateKey(object.Object) {
			return object.Ref(), true
		}
	}
	for _, release := range slices.Concat(b.Releases, b.Existing.Releases) {
		if redact.HoldsPrivateKey(release.Values) {
			return release.Ref(), true
		}
	}
	return corbel.Ref{}, false
}
