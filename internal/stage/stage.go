package stage

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/corbel-sdk/corbel/internal/order"
)

// A Stage is a release, a manifest, or objects that do not wait for each other.
//
// Objects are grouped by namespace and kind, and never by their place in the order
// or their block: an engine deletes an object that moves from one stage to another.
type Stage struct {
	// Sort is "releases", "manifests" or "objects". With Name, it is unique.
	Sort, Name string
	Items      []*Item
	// After are the stages that it waits for, without those that others imply.
	After []*Stage

	index int
	// ancestors has a bit set for the index of every stage that comes before it.
	ancestors big.Int
}

// The sorts of stage.
const (
	Releases  = "releases"
	Manifests = "manifests"
	Objects   = "objects"
)

// Follows reports whether another stage comes before this one, however far.
func (s *Stage) Follows(other *Stage) bool { return s.ancestors.Bit(other.index) == 1 }

// Stages returns the stages by sort and name. An object that alone picks has a stage
// to itself, and so has each of a group that could not otherwise be put in order.
func (p *Plan) Stages(alone func(*Item) bool) []*Stage {
	split := map[*Item]bool{}
	for {
		stages, stageOf := p.group(func(item *Item) bool { return split[item] || alone != nil && alone(item) })
		p.link(stages, stageOf)
		cycles := reduce(stages)
		if len(cycles) == 0 {
			return stages
		}
		for _, s := range cycles {
			for _, item := range s.Items {
				split[item] = true
			}
		}
	}
}

func (p *Plan) group(alone func(*Item) bool) (stages, stageOf []*Stage) {
	byName := map[[2]string]*Stage{}
	for _, item := range p.Items {
		ref, kind := item.Ref, strings.ToLower(item.Ref.Kind)
		var key [2]string
		switch {
		case item.Release != nil:
			key = [2]string{Releases, Name(ref.Namespace, ref.Name)}
		case item.Manifest != nil:
			key = [2]string{Manifests, Name(ref.Name)}
		case alone(item):
			key = [2]string{Objects, Name(ref.Namespace, kind, ref.Name)}
			if byName[key] != nil { // Two groups have kinds of one name.
				key[1] = Name(ref.Namespace, kind, ref.Name, ref.Group, "again")
			}
		case item.Restricts: // Each waits for everything else, which is said once.
			key = [2]string{Objects, "restrictions"}
		default:
			key = [2]string{Objects, Name(ref.Namespace, kind)}
		}
		if byName[key] == nil {
			byName[key] = &Stage{Sort: key[0], Name: key[1]}
		}
		byName[key].Items, stageOf = append(byName[key].Items, item), append(stageOf, byName[key])
	}
	stages = slices.SortedFunc(maps.Values(byName), func(a, b *Stage) int { return cmp.Or(cmp.Compare(a.Sort, b.Sort), cmp.Compare(a.Name, b.Name)) })
	for i, s := range stages {
		s.index = i
	}
	return stages, stageOf
}

// link fills in After with every stage that has an item right before one of its own.
func (p *Plan) link(stages, stageOf []*Stage) {
	behindJunction := map[order.Node]*big.Int{}
	var before func(order.Node, *big.Int)
	before = func(n order.Node, found *big.Int) {
		for _, first := range p.order.Before(n) {
			if int(first) < len(stageOf) {
				found.SetBit(found, stageOf[first].index, 1)
				continue
			}
			if behindJunction[first] == nil {
				behindJunction[first] = new(big.Int)
				before(first, behindJunction[first])
			}
			found.Or(found, behindJunction[first])
		}
	}
	firsts := make([]big.Int, len(stages))
	for n, s := range stageOf {
		before(order.Node(n), &firsts[s.index])
	}
	for _, s := range stages {
		for i := range firsts[s.index].BitLen() {
			if firsts[s.index].Bit(i) == 1 {
				s.After = append(s.After, stages[i])
			}
		}
	}
}

// reduce works out each stage's ancestors and drops the edges that they imply. It returns the stages on cycles.
func reduce(stages []*Stage) (cycles []*Stage) {
	done := make([]bool, len(stages))
	var visit func(s *Stage, path []*Stage)
	visit = func(s *Stage, path []*Stage) {
		if done[s.index] {
			return
		}
		if start := slices.Index(path, s); start >= 0 {
			cycles = append(cycles, path[start:]...)
			return
		}
		for _, first := range s.After {
			visit(first, append(path, s))
			s.ancestors.Or(&s.ancestors, &first.ancestors)
		}
		s.After = slices.DeleteFunc(s.After, s.Follows)
		for _, first := range s.After {
			s.ancestors.SetBit(&s.ancestors, first.index, 1)
		}
		done[s.index] = true
	}
	for _, s := range stages {
		visit(s, nil)
	}
	return cycles
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// Name joins the parts that are not empty with dots. The result can be an object's
// name, a label's value and a file's name. Where that takes a change, it ends in a hash.
func Name(parts ...string) string {
	name := strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), ".")
	if len(name) <= validation.LabelValueMaxLength && len(validation.IsDNS1123Subdomain(name)) == 0 {
		return name
	}
	readable := strings.Trim(fmt.Sprintf("%.52s", notInName.ReplaceAllString(strings.ToLower(name), "-")), "-")
	return strings.TrimPrefix(fmt.Sprintf("%s-%.5x", readable, sha256.Sum256([]byte(name))), "-")
}
