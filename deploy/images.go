package deploy

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/images"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// An Image is one that a bundle has its cluster pull.
type Image struct {
	// Name is what the cluster pulls.
	Name string `json:"name"`
	// Upstream is what to copy to Name, if that is in the bundle's mirror.
	Upstream string `json:"upstream,omitempty"`
	// For are the releases and objects that name it.
	For []corbel.Ref `json:"for"`
}

// Images lists, by name, the images in a bundle's objects, manifests and rendered charts, their hooks too.
// It cannot see one that only a controller's own code names. It needs no cluster, and with Options.Vendor no network.
func Images(ctx context.Context, b *corbel.Bundle, options Options) ([]Image, error) {
	if err := validate(b); err != nil {
		return nil, err
	}
	items, err := openAll(ctx, b, options.Vendor, true)
	if err != nil {
		return nil, secrets{}.hideInError(err)
	}
	users := map[string][]corbel.Ref{}
	for _, it := range items {
		if it.Opaque {
			return nil, badInput(failure(it.Ref, errUnrendered))
		}
		for _, content := range it.Objects {
			for _, name := range images.InPods(content) {
				if it.Release != nil { // Hooks are rendered as they stand, and redirected as they run.
					name = b.Mirror.Image(name)
				}
				users[name] = append(users[name], it.Ref)
			}
			for _, name := range images.InSettings(content) {
				users[name] = append(users[name], it.Ref)
			}
		}
	}
	found := []Image{}
	for _, name := range tree.Keys(users) {
		slices.SortFunc(users[name], corbel.Ref.Compare)
		found = append(found, Image{Name: name, Upstream: upstreamOf(name, b.Mirror), For: slices.Compact(users[name])})
	}
	return found, nil
}

var errUnrendered = errors.New("its chart cannot be rendered without its deferred values, so its images are unknown; give them stand-ins")

// upstreamOf undoes [corbel.Mirror.Image], which puts the upstream host first in the path.
func upstreamOf(name string, mirror corbel.Mirror) string {
	upstream, _ := strings.CutPrefix(name, strings.TrimSuffix(mirror.Registry, "/")+"/")
	if upstream == name || mirror.Image(upstream) != name {
		return ""
	}
	return upstream
}
