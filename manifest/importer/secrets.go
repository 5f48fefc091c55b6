package importer

import (
	"encoding/base64"
	"reflect"
	"slices"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/redact"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

const orAsk = "or import with --with-secrets"

func (j *job) withholdSecrets() {
	for _, it := range j.items {
		if it.is(gvk.Secret) && len(secretData(it.object)) > 0 {
			it.state = omitted
			j.notes = slices.DeleteFunc(j.notes, func(n Note) bool { return n.Of == it.ref })
			j.toDo(it, "", "it is left out, as its data is secret; create it by other means, "+orAsk)
			continue
		}
		if it.release != nil {
			j.withholdValuesFrom(it)
		}
		var paths [][]string
		tree.Walk(it.content(), func(steps []string, value any) {
			if isSecret(value) {
				paths = append(paths, slices.Clone(steps))
			}
		})
		for _, steps := range paths {
			j.withhold(it, steps, "a private key or a Secret")
		}
	}
}

// isSecret finds a private key, and a Secret inside something else, such as a chart's extraObjects.
func isSecret(value any) bool {
	if text, ok := value.(string); ok {
		return holdsKey(text)
	}
	return tree.As[string](value, "kind") == gvk.Secret.Kind && len(secretData(value)) > 0
}

func holdsKey(text string) bool { return redact.HoldsPrivateKey(tree.Map{"text": text}) }

// withholdValuesFrom takes out the values that the reader merged in from a Secret that the release's carrier names.
func (j *job) withholdValuesFrom(it *item) {
	var secrets []*item
	for _, o := range j.in.Existing.Objects {
		if ref := o.Ref(); isEngines(ref) && ref.Name == it.origin.Carrier.Name && ref.Namespace == it.origin.Carrier.Namespace {
			tree.Walk(o.Object["spec"], func(_ []string, value any) {
				if secret := j.byRef[corbel.Ref{Kind: gvk.Secret.Kind, Namespace: ref.Namespace, Name: tree.As[string](value, "name")}]; secret != nil {
					secrets = append(secrets, secret)
				}
			})
		}
	}
	for _, secret := range secrets {
		for _, data := range secretData(secret.object) {
			documents, _ := yamldoc.Parse("", []byte(data)) // What is not YAML gave no values.
			for _, document := range documents {
				tree.EachField(copyOf(tree.As[tree.Map](document.Value)), func(steps []string, value any) {
					if merged, found := tree.Get(it.content(), steps...); found && reflect.DeepEqual(merged, value) {
						j.withhold(it, steps, "from "+secret.ref.String())
					}
				})
			}
		}
	}
}

func (j *job) withhold(it *item, steps []string, what string) {
	if _, found := tree.Get(it.content(), steps...); !found {
		return // It went with its parent.
	}
	if parent, isMap := tree.Get(it.content(), steps[:len(steps)-1]...); isMap && tree.As[tree.Map](parent) != nil {
		delete(tree.As[tree.Map](parent), steps[len(steps)-1])
	} else {
		tree.Set(it.content(), steps, redact.Mask) // The items after it keep their places.
	}
	path := corbel.Path(tree.Join(steps...))
	if it.state == external {
		j.note(it, "%s is left out, as it is %s", path, what)
		return
	}
	it.state = incomplete
	j.toDo(it, path, "%s is left out, as it is %s; %s, %s", path, what, it.remedy(), orAsk)
}

// secretData returns a Secret's values, decoded where they can be.
func secretData(secret any) (values []string) {
	for _, field := range []string{"data", "stringData"} {
		data := tree.As[tree.Map](secret, field)
		if value, _ := tree.Get(secret, field); data == nil && value != nil {
			values = append(values, tree.Format(value))
		}
		for _, key := range tree.Keys(data) {
			value := tree.Format(data[key])
			if decoded, err := base64.StdEncoding.DecodeString(value); err == nil && field == "data" {
				value = string(decoded)
			}
			values = append(values, value)
		}
	}
	return values
}
