package fleet

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check/rule"
	"github.com/corbel-sdk/corbel/internal/gvk"
	"github.com/corbel-sdk/corbel/internal/model/secret"
	"github.com/corbel-sdk/corbel/internal/tree"
	"github.com/corbel-sdk/corbel/internal/yamldoc"
)

var fluxKubeConfig = rule.Rule{
	ID:       "fleet/flux-kubeconfig",
	Severity: rule.Error,
	Doc: `Flux cannot use the kubeconfig that a HelmRelease or Kustomization names.

The Secret must be in the object's own namespace, and have the key: "value" or "value.yaml" unless another is named. Its certificates and token must be inline.`,
	Run: func(p *rule.Pass) {
		byName := map[string][]corbel.Object{}
		for _, s := range p.Objects(gvk.Secret) {
			byName[s.GetName()] = append(byName[s.GetName()], s)
		}
		for _, o := range fluxReconcilers(p) {
			name, key := specText(o, "kubeConfig", "secretRef", "name"), specText(o, "kubeConfig", "secretRef", "key")
			namesakes := byName[name]
			if name == "" || len(namesakes) == 0 || fillsIn(name, key) {
				continue
			}
			finding := rule.Finding{At: rule.At(o, "spec.kubeConfig.secretRef.name"), Why: "Flux cannot reach the cluster, and applies nothing"}
			beside := slices.DeleteFunc(slices.Clone(namesakes), func(s corbel.Object) bool { return !mayShare(s.GetNamespace(), o.GetNamespace()) })
			switch {
			case len(beside) == 0 && !secret.MayBeMade(p.Input, o.GetNamespace()):
				finding.Message = fmt.Sprintf("Secret %s is in namespace %s, and Flux looks only in %s", name, namesakes[0].GetNamespace(), o.GetNamespace())
				finding.Fix, finding.Related = "put the two in one namespace", []rule.Related{rule.At(namesakes[0], "metadata.namespace").Note("the Secret")}
				certainOnlyIfComplete(p, finding)
			case len(beside) == 1:
				checkKubeConfig(p, finding, beside[0], key)
			}
		}
	},
}

func checkKubeConfig(p *rule.Pass, finding rule.Finding, s corbel.Object, key string) {
	data := dataOf(s)
	// Something else fills in an empty Secret.
	if len(data) == 0 || p.Partial(s.Ref(), "data") || p.Partial(s.Ref(), "stringData") {
		return
	}
	if _, found := data["value.yaml"]; found && key == "" && data["value"] == "" {
		key = "value.yaml"
	}
	key = cmp.Or(key, "value")
	text, found := data[key]
	switch file := fileReference(text); {
	case !found:
		finding.Message = fmt.Sprintf("Secret %s has no key %q", s.GetName(), key)
		finding.Fix = "set secretRef.key to one of its keys: " + strings.Join(tree.Keys(data), ", ")
	case file != "":
		finding.Message = fmt.Sprintf("the kubeconfig in Secret %s has %s in a file, which Flux's pod lacks", s.GetName(), file)
		finding.Fix = "put it inline; kubectl config view --minify --flatten does so for certificates"
	default:
		return
	}
	finding.Related = []rule.Related{rule.At(s, "metadata.name").Note("the Secret")}
	p.Report(finding)
}

// dataOf returns a ConfigMap's or Secret's texts. One that is encrypted reads as nothing.
func dataOf(o corbel.Object) map[string]string {
	data := map[string]string{}
	for key, value := range tree.As[tree.Map](o.Object, "data") {
		if data[key] = tree.As[string](value); o.Ref().GroupKind() == gvk.Secret {
			decoded, _ := base64.StdEncoding.DecodeString(data[key])
			data[key] = string(decoded)
		}
	}
	for key, value := range tree.As[tree.Map](o.Object, "stringData") {
		data[key] = tree.As[string](value)
	}
	return data
}

// fileReference returns the first field by which a kubeconfig's current context names a file.
func fileReference(kubeconfig string) string {
	documents, err := yamldoc.Parse("kubeconfig", []byte(kubeconfig))
	if err != nil || len(documents) != 1 {
		return ""
	}
	entry := func(kind, name string) tree.Map {
		for _, item := range tree.As[[]any](documents[0].Value, kind+"s") {
			if tree.As[string](item, "name") == name {
				return tree.As[tree.Map](item, kind)
			}
		}
		return nil
	}
	context := entry("context", tree.As[string](documents[0].Value, "current-context"))
	for _, file := range [][3]string{
		{"cluster", "certificate-authority", "certificate-authority-data"},
		{"user", "client-certificate", "client-certificate-data"}, {"user", "client-key", "client-key-data"}, {"user", "tokenFile", "token"},
	} {
		fields := entry(file[0], tree.As[string](context, file[0]))
		// Flux's pod does have its own ServiceAccount's files.
		if path := tree.As[string](fields, file[1]); path != "" && fields[file[2]] == nil && !strings.HasPrefix(path, "/var/run/secrets/") {
			return file[1]
		}
	}
	return ""
}
