package cli

import (
	"cmp"
	"context"
	"errors"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/internal/files"
	"github.com/corbel-sdk/corbel/internal/format"
	"github.com/corbel-sdk/corbel/manifest"
)

type exportFlags struct {
	path, repository, revision, source, namespace, vendor, sopsKeys string
	hub                                                             bool
}

func (f *exportFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.path, "path", "", "flux, argo: the `PATH` of --out from the repository's root; by default as Git has it")
	flags.StringVar(&f.source, "source", "", "flux: the `NAME` of the GitRepository; by default flux-system")
	flags.StringVar(&f.sopsKeys, "sops-keys", "", "flux: the `SECRET` with the keys for what you encrypt with SOPS")
	flags.StringVar(&f.repository, "repository", "", "argo: the `URL` of the Git repository")
	flags.StringVar(&f.revision, "revision", "", "argo: its `BRANCH` or tag; by default HEAD")
	flags.StringVar(&f.namespace, "engine-namespace", "", "the `NAMESPACE` of the engine's objects; by default the engine's usual one")
	flags.BoolVar(&f.hub, "hub", false, "flux, argo: the engine is on a hub, and knows the cluster by its name, or by a Secret NAME-kubeconfig")
	flags.StringVar(&f.vendor, "vendor", "", "write out the manifests in this vendor `DIR`, and order by what its charts define")
}

func (f exportFlags) layout(engine, cluster, folder string) (manifest.Layout, error) {
	switch {
	case engine == "sveltos":
		return manifest.Sveltos{Namespace: f.namespace}, nil
	case !f.hub:
		cluster = ""
	case cluster == "":
		return nil, errors.New("--hub needs the cluster's name, and the input gives none; render it from a program or a bundle")
	}
	if engine == "argo" {
		return manifest.Argo{Repository: f.repository, Revision: f.revision, Path: folder, Namespace: f.namespace, Destination: cluster}, nil
	}
	layout := manifest.Flux{Path: folder, Source: f.source, Namespace: f.namespace, SOPSKeys: f.sopsKeys}
	if f.hub {
		layout.KubeconfigSecret = cluster + "-kubeconfig"
	}
	return layout, nil
}

// pathInRepository takes the working folder for the root, outside a checkout.
func pathInRepository(dir string) string {
	existing, rest := dir, ""
	for !files.Exists(existing) && existing != filepath.Dir(existing) {
		existing, rest = filepath.Dir(existing), filepath.Join(filepath.Base(existing), rest)
	}
	inside, err := filepath.Rel(cmp.Or(files.Checkout(existing), files.RealPath(".")), filepath.Join(files.RealPath(existing), rest))
	if dir == "" || err != nil || !filepath.IsLocal(inside) {
		return ""
	}
	return filepath.ToSlash(inside)
}

func (s *session) asExport(ctx context.Context, cluster manifest.Cluster, flags renderFlags, subfolder string) (write func() error, err error) {
	inRepository := path.Join(cmp.Or(flags.export.path, pathInRepository(flags.out)), subfolder)
	layout, errLayout := flags.export.layout(flags.format.value, cmp.Or(cluster.Bundle.Facts.Name, cluster.Name), inRepository)
	bundle, errInline := deploy.Inline(ctx, cluster.Bundle, deploy.Options{Vendor: flags.export.vendor})
	if err := errors.Join(errLayout, errInline); err != nil {
		return nil, err
	}
	folder, err := manifest.Exporter{WithKeys: flags.withKeys}.Export(bundle, layout)
	return func() error {
		if flags.out != "" && cmp.Or(flags.export.path, pathInRepository(flags.out)) == "" && (flags.format.value == "flux" || flags.export.repository != "") {
			folder.Notes = append(folder.Notes, flags.out+" is taken for the repository's root; if it is not, give its --path")
		}
		for _, note := range folder.Notes {
			s.progress.line(s.progress.paint(blue, "note:") + " " + safe(strings.TrimPrefix(subfolder+": "+note, ": ")))
		}
		if flags.out == "" {
			s.showFolder(folder)
			return nil
		}
		dir := filepath.Join(flags.out, subfolder)
		saved, err := folder.Save(dir)
		for _, name := range saved.Written {
			s.progress.line("wrote " + safe(filepath.Join(dir, name)))
		}
		for _, name := range saved.Removed {
			s.progress.line("removed " + safe(filepath.Join(dir, name)))
		}
		for _, ref := range saved.Moved {
			s.progress.linef("%s %s is now in another stage, so the engine may delete it and make it again; before you commit, tell the engine not to prune it",
				s.progress.paint(yellow, "warning:"), safe(ref))
		}
		return err
	}, err
}

// showFolder prints an export as one stream, to be looked at.
func (s *session) showFolder(folder *manifest.Folder) {
	for _, file := range folder.Files {
		if _, content, _ := strings.Cut(string(file.Content), "\n"); !strings.HasPrefix(file.Path, format.NodesFolder+"/") && file.Path != "kustomization.yaml" {
			s.out.write("---\n# " + file.Path + "\n" + content)
		}
	}
}
