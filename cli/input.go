package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/fleet"
	"github.com/corbel-sdk/corbel/manifest"
)

// An input is the clusters that a command works on.
type input struct {
	clusters []manifest.Cluster
	// others are the program's clusters that were not chosen.
	others     []*corbel.Bundle
	passedOver int
}

func (in input) bundles() []*corbel.Bundle {
	bundles := make([]*corbel.Bundle, len(in.clusters))
	for i, cluster := range in.clusters {
		bundles[i] = cluster.Bundle
	}
	return bundles
}

func (in input) names() string {
	names := make([]string, len(in.clusters))
	for i, cluster := range in.clusters {
		names[i] = cluster.Name
	}
	return listed(names, 20)
}

// one returns the only cluster, or nil if there is none.
func (in input) one() (*corbel.Bundle, error) {
	switch len(in.clusters) {
	case 0:
		return nil, nil //nolint:nilnil // Whatever made the input has said why.
	case 1:
		return in.clusters[0].Bundle, nil
	}
	return nil, fmt.Errorf("choose a cluster with --cluster: %s", in.names())
}

func (s *session) hasFleet() bool     { return len(s.Fleet.Members) > 0 }
func (s *session) describesOwn() bool { return s.hasFleet() || len(s.Clusters) > 0 }

// load is loadAll for a command that works on one cluster.
func (s *session) load(paths []string) (*corbel.Bundle, error) {
	in, err := s.loadAll(paths)
	bundle, several := in.one()
	return bundle, errors.Join(err, several)
}

// loadAll renders the program's clusters, or reads the paths. If only some files
// are broken, it returns the rest along with the error.
func (s *session) loadAll(paths []string) (input, error) {
	switch {
	case s.describesOwn() && len(paths) > 0:
		return input{}, fmt.Errorf("this program describes its own cluster, and takes no path such as %q", paths[0])
	case s.hasFleet():
		return s.renderFleet()
	case len(s.Clusters) > 0:
		return s.renderChosen()
	case len(paths) == 0:
		return input{}, errors.New("name a file or a folder, or - for standard input")
	}
	in, err := s.read(paths)
	if s.cluster == "" || len(in.clusters) == 0 {
		return in, err
	}
	i := slices.IndexFunc(in.clusters, func(c manifest.Cluster) bool { return c.Name == s.cluster || c.Bundle.Facts.Name == s.cluster })
	if i < 0 && len(in.clusters) == 1 {
		return input{}, errors.Join(err, fmt.Errorf("--cluster %s: the input is one cluster, and not of that name; leave the flag out", s.cluster))
	}
	if i < 0 {
		return input{}, errors.Join(err, fmt.Errorf("--cluster %s: there is none of that name; choose one of %s", s.cluster, in.names()))
	}
	in.clusters = in.clusters[i : i+1]
	return in, err
}

func (s *session) read(paths []string) (input, error) {
	var in input
	clusters, err := manifest.Reader{Stdin: s.Stdin, Exclude: s.exclude, PassedOver: func(string) { in.passedOver++ }}.ReadClusters(paths...)
	in.clusters = slices.DeleteFunc(clusters, func(c manifest.Cluster) bool {
		b := c.Bundle
		return len(b.Objects)+len(b.Releases)+len(b.Manifests)+len(b.Existing.Objects)+len(b.Existing.Releases) == 0 && b.Facts.Name == ""
	})
	if len(in.clusters) == 0 && err == nil {
		err = fmt.Errorf("%s: no Kubernetes objects are there; each needs an apiVersion and a kind", strings.Join(paths, ", "))
	}
	return in, err
}

// readOptional reads the paths of a flag, if it was given.
func (s *session) readOptional(flag string, paths []string) (input, error) {
	if len(paths) == 0 {
		return input{}, nil
	}
	in, err := s.read(paths)
	if err != nil {
		return input{}, fmt.Errorf("--%s: %w", flag, err)
	}
	return in, nil
}

// renderChosen leaves out a cluster that is not chosen and does not render, so that it never holds another up.
func (s *session) renderChosen() (in input, err error) {
	var names []string
	for _, cluster := range s.Clusters {
		names = append(names, cluster.Name)
	}
	if s.cluster != "" && !slices.Contains(names, s.cluster) {
		return in, fmt.Errorf("choose a cluster with --cluster: %s", listed(names, 20))
	}
	all, chosen := s.cluster == "" && len(names) > 1, max(slices.Index(names, s.cluster), 0)
	for i, cluster := range s.Clusters {
		switch bundle, failure := cluster.Render(); {
		case all && slices.Index(names, cluster.Name) < i:
			return input{}, fmt.Errorf("two clusters are named %q; give each a name of its own", cluster.Name)
		case all && failure != nil:
			err = errors.Join(err, fmt.Errorf("cluster %s: %w", cluster.Name, failure))
		case all:
			in.clusters = append(in.clusters, manifest.Cluster{Name: cluster.Name, Bundle: bundle})
		case i == chosen && failure != nil:
			return input{}, failure
		case i == chosen:
			in.clusters = []manifest.Cluster{{Bundle: bundle}}
		case failure == nil:
			in.others = append(in.others, bundle)
		}
	}
	return in, err
}

func (s *session) renderFleet() (in input, err error) {
	only, err := s.only()
	if err != nil {
		return in, err
	}
	bundles, err := s.Fleet.Render()
	chosen := map[string]bool{}
	for _, member := range s.Fleet.Select(only) {
		chosen[member.Cluster.Name] = true
	}
	for _, bundle := range bundles {
		if chosen[bundle.Facts.Name] {
			in.clusters = append(in.clusters, manifest.Cluster{Name: bundle.Facts.Name, Bundle: bundle})
		} else {
			in.others = append(in.others, bundle)
		}
	}
	return in, err
}

// only returns the members of the fleet that the flags choose.
func (s *session) only() (corbel.Selector, error) {
	parsed, err := metav1.ParseToLabelSelector(s.selector)
	if err != nil {
		return corbel.Selector{}, fmt.Errorf("--selector: %w; write it like env=prod or 'env notin (prod)'", err)
	}
	only := corbel.Selector{All: true, Labels: parsed.MatchLabels, Expressions: parsed.MatchExpressions}
	if s.cluster != "" {
		only = only.And(fleet.Named(s.cluster))
	}
	if len(s.Fleet.Select(only)) == 0 {
		var names []string
		for _, member := range s.Fleet.Members {
			names = append(names, member.Cluster.Name)
		}
		return only, fmt.Errorf("--cluster and --selector choose none of %s", listed(names, 20))
	}
	return only, nil
}
