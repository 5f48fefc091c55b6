// Package amend carries out a [corbel.Amendment] on the text of one field.
package amend

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/corefile"
	"github.com/corbel-sdk/corbel/internal/podspec"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/version"
)

// Field returns the way to the field that a valid amendment changes, and its text.
func Field(a corbel.Amendment, object *unstructured.Unstructured) (steps []string, text string, err error) {
	inData := func(key, what string) ([]string, string, error) {
		if text := tree.As[string](object.Object, "data", key); text != "" {
			return []string{"data", key}, text, nil
		}
		return nil, "", fmt.Errorf("%s has no key %q; name the one that holds the %s", a.Of, key, what)
	}
	if a.MultiClusterZone != nil {
		return inData(a.MultiClusterZone.Key, "Corefile")
	}
	if a.ConfigValues != nil {
		return inData(a.ConfigValues.Key, "configuration")
	}
	for _, container := range podspec.Containers(object) {
		if tree.As[string](container.Fields, "name") == a.MinimumImage.Container {
			return tree.Child(container.Steps, "image"), tree.As[string](container.Fields, "image"), nil
		}
	}
	return nil, "", fmt.Errorf("%s has no container %q; correct its name", a.Of, a.MinimumImage.Container)
}

// Do returns the text with the change made. That is the same text if it has been.
func Do(a corbel.Amendment, text string) (string, error) {
	if a.MinimumImage != nil {
		return upgrade(*a.MinimumImage, text)
	}
	if config := a.ConfigValues; config != nil {
		return inKey(a, config.Key)(setValues(text, config.Values))
	}
	return inKey(a, a.MultiClusterZone.Key)(corefile.AddZone(text, a.MultiClusterZone.Zone))
}

// Undo takes back what [Do] did to the original, and keeps what others have done since.
func Undo(a corbel.Amendment, text, original string) (string, error) {
	if zone := a.MultiClusterZone; zone != nil {
		return inKey(a, zone.Key)(corefile.RemoveZone(text, zone.Zone, original))
	}
	if config := a.ConfigValues; config != nil {
		return inKey(a, config.Key)(restoreValues(text, original, config.Values))
	}
	if upgraded, err := upgrade(*a.MinimumImage, original); err == nil && upgraded == text {
		return original, nil
	}
	return text, nil
}

func inKey(a corbel.Amendment, key string) func(string, error) (string, error) {
	return func(text string, err error) (string, error) {
		if err != nil {
			err = fmt.Errorf("%s of %s: %w", key, a.Of, err)
		}
		return text, err
	}
}

// tagged splits an image into what comes before its version, the version, and any suffix or digest.
var tagged = regexp.MustCompile(`^([^@]*:v?)(\d+\.\d+\.\d+)([^/]*)$`)

// ImageVersion returns the version in an image's tag, or "".
func ImageVersion(image string) string {
	if parts := tagged.FindStringSubmatch(image); parts != nil {
		return parts[2]
	}
	return ""
}

func upgrade(minimum corbel.MinimumImage, image string) (string, error) {
	parts := tagged.FindStringSubmatch(image)
	switch {
	case version.AtLeast(ImageVersion(image), minimum.Version):
		return image, nil
	case minimum.Image != "":
		return minimum.Image, nil
	case parts == nil || parts[3] != "":
		why := "is of no version that can be told"
		if parts != nil {
			why = "is too old, and its suffix or digest has no known counterpart"
		}
		return image, fmt.Errorf("image %s %s; upgrade it to %s or later, or name the Image to use", cmp.Or(image, `""`), why, minimum.Version)
	}
	return parts[1] + strings.TrimPrefix(minimum.Version, "v"), nil
}
