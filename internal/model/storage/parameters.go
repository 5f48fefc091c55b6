package storage

import (
	"strconv"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/volume"
)

// Settings are what a StorageClass and a VolumeAttributesClass have in common.
type Settings struct {
	Place
	Name, Provisioner string
	Parameters        tree.Map
}

// A Parameter is one setting of a driver.
type Parameter struct {
	Text string
	Set  bool
	// At is where it is written, or would be.
	At rule.Location
}

// Get returns a parameter. EBS's keys ignore case.
func (s Settings) Get(key string) Parameter {
	if volume.IsEBS(s.Provisioner) {
		for _, written := range tree.Keys(s.Parameters) {
			if strings.EqualFold(written, key) {
				key = written
			}
		}
	}
	p := Parameter{At: s.At(corbel.Path(tree.Join("parameters", key)))}
	if value := s.Parameters[key]; value != nil && value != "" {
		p.Text, p.Set = tree.Format(value), true
	}
	return p
}

// Known is false of a placeholder.
func (p Parameter) Known() bool { return !IsPlaceholder(p.Text) }

// Number returns the value, or zero if it is no number.
func (p Parameter) Number() int {
	number, err := strconv.ParseInt(p.Text, 10, 32)
	if err != nil {
		return 0
	}
	return int(number)
}

// Is reports whether the value reads as a truth value.
func (p Parameter) Is(want bool) bool {
	have, err := strconv.ParseBool(p.Text)
	return err == nil && have == want
}
