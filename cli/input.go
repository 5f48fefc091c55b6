package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/manifest"
)

// An input is the bundle that a command works on.
type input struct {
	*corbel.Bundle
	passedOver int
}

// load renders the program's cluster, or reads the paths. If only some files
// are broken, it returns the rest along with the error.
func (s *session) load(paths []string) (input, error) {
	switch {
	case len(s.Clusters) > 0 && len(paths) > 0:
		return input{}, fmt.Errorf("this program describes its own cluster, and takes no path such as %q", paths[0])
	case len(s.Clusters) > 0:
		cluster, err := s.chosenCluster()
		if err != nil {
			return input{}, err
		}
		bundle, err := cluster.Render()
		return input{Bundle: bundle}, err
	case len(paths) == 0:
		return input{}, errors.New("name a file or a folder, or - for standard input")
	}
	return s.read(paths)
}

func (s *session) read(paths []string) (input, error) {
	var in input
	bundle, err := manifest.Reader{Stdin: s.Stdin, PassedOver: func(string) { in.passedOver++ }}.Read(paths...)
	found := len(bundle.Objects) + len(bundle.Releases) + len(bundle.Manifests) + len(bundle.Existing.Objects) + len(bundle.Existing.Releases)
	if found > 0 || bundle.Facts.Name != "" {
		in.Bundle = bundle
	} else if err == nil {
		err = fmt.Errorf("%s: no Kubernetes objects are there; each needs an apiVersion and a kind", strings.Join(paths, ", "))
	}
	return in, err
}

// readOptional reads the paths of a flag, if it was given.
func (s *session) readOptional(flag string, paths []string) (*corbel.Bundle, error) {
	if len(paths) == 0 {
		return nil, nil //nolint:nilnil // The flag is optional.
	}
	in, err := s.read(paths)
	if err != nil {
		return nil, fmt.Errorf("--%s: %w", flag, err)
	}
	return in.Bundle, nil
}

// peers reads each path as a cluster, and renders the program's others. One of those
// that does not render is left out, so that it never holds this one up.
func (s *session) peers(paths []string) ([]*corbel.Bundle, error) {
	var peers []*corbel.Bundle
	var errs []error
	for _, path := range paths {
		peer, err := s.readOptional("peer", []string{path})
		peers, errs = append(peers, peer), append(errs, err)
	}
	for _, cluster := range s.Clusters {
		if s.cluster == "" || cluster.Name == s.cluster {
			continue
		}
		if peer, err := cluster.Render(); err == nil {
			peers = append(peers, peer)
		}
	}
	return peers, errors.Join(errs...)
}

func (s *session) chosenCluster() (corbel.Cluster, error) {
	var names []string
	for _, cluster := range s.Clusters {
		if cluster.Name == s.cluster || s.cluster == "" && len(s.Clusters) == 1 {
			return cluster, nil
		}
		names = append(names, cluster.Name)
	}
	return corbel.Cluster{}, fmt.Errorf("choose a cluster with --cluster: %s", strings.Join(names, ", "))
}

// A choice is a flag that takes one of a few words. The first is the default.
type choice struct {
	value   string
	allowed []string
}

func choiceOf(allowed ...string) *choice { return &choice{allowed[0], allowed} }

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("use one of %s", strings.Join(c.allowed, ", "))
	}
	c.value = value
	return nil
}

// refs is a repeatable flag of objects, written Kind/name or Kind/namespace/name.
type refs []corbel.Ref

func (r *refs) String() string { return "" }
func (r *refs) Type() string   { return "KIND/[NAMESPACE/]NAME" }

func (r *refs) Set(text string) error {
	if !strings.Contains(text, " ") {
		text = strings.Replace(text, "/", " ", 1)
	}
	var ref corbel.Ref
	if err := ref.UnmarshalText([]byte(text)); err != nil || ref.Name == "" || ref.Kind == strings.ToLower(ref.Kind) {
		return errors.New("write it as the plan does, like Namespace/shop or Gateway/edge/public")
	}
	*r = append(*r, ref)
	return nil
}
